import { closeSync, existsSync, openSync, readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { isatty } from "node:tty";
import type { Subprocess } from "bun";
import { PROGRESS_FILE, type RunFolder, runsFolder, STARTING_PREFIX } from "../store/runs.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { App, Output } from "./command.ts";
import { parseOutput } from "./runs/stored.ts";

/** Marks the detached copy, and names the file that is its stderr. */
const LOG_VARIABLE = "GODMODE_DETACHED_LOG";

/** Stdin, and the descriptors of `<(command)`, only where an argument names them: any other could be the caller's terminal. */
function descriptors(argv: string[], log: number): (number | "ignore" | "pipe")[] {
  const named = argv.flatMap((word) => {
    const match = /^(?:--[\w-]+=)?(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/(\d{1,3}))$/.exec(word);
    return match && (!match[1] || existsSync(`/dev/fd/${match[1]}`)) ? [Number(match[1] ?? 0)] : [];
  });
  return Array.from({ length: Math.max(2, ...named) + 1 }, (_, fd) => {
    if (fd === 1) return "pipe";
    if (fd === 2) return log;
    return named.includes(fd) ? fd : "ignore";
  });
}

async function firstLine(stream: ReadableStream<Uint8Array>): Promise<string | null> {
  const chunks: Uint8Array[] = [];
  for await (const chunk of stream) {
    const end = chunk.indexOf(0x0a);
    if (end >= 0) return Buffer.concat([...chunks, chunk.subarray(0, end)]).toString();
    chunks.push(chunk);
  }
  return null;
}

/** The words that start this godmode. */
export function ownCommand(): string[] {
  return Bun.isStandaloneExecutable ? [process.execPath] : [process.execPath, ...process.execArgv, Bun.main, "--"];
}

/**
 * Runs a command line in a session of its own, and returns once its run has begun or it has ended. `stdin` says whether
 * it reads piped input that no argument names. Given as text, that is all its input, whatever the arguments name.
 */
export async function detach(app: App, argv: string[], stdin: boolean | string): Promise<Output> {
  const logPath = join(makePrivateFolder(runsFolder(app.paths)), `${STARTING_PREFIX}${crypto.randomUUID()}`);
  const log = openSync(logPath, "ax", 0o600);
  const stdio =
    typeof stdin === "string"
      ? [new Blob([stdin]), "pipe", log]
      : descriptors(stdin && !isatty(0) ? [...argv, "-"] : argv, log);
  try {
    const child: Subprocess = Bun.spawn([...ownCommand(), ...argv], {
      cwd: app.cwd,
      env: { ...app.env, [LOG_VARIABLE]: logPath },
      stdio: stdio as ["ignore", "pipe", number],
      detached: true,
    });
    const stop = (): void => child.kill("SIGTERM");
    app.signal.addEventListener("abort", stop);
    const answer = await firstLine(child.stdout as ReadableStream<Uint8Array>);
    app.signal.removeEventListener("abort", stop);
    // Once a run has begun, the log is in its folder.
    if (existsSync(logPath)) app.log(readFileSync(logPath, "utf8"));
    app.signal.throwIfAborted();
    if (answer) return parseOutput(JSON.parse(answer));
    const message = `The background process ended with status ${await child.exited} before its run began.`;
    throw new GodmodeError("run.not_started", message, "Run the command again without --async.", Exit.fault);
  } finally {
    closeSync(log);
    rmSync(logPath, { force: true });
  }
}

/** The id of the run that an output says is still going on. */
export function runningIn({ json }: Output): string | null {
  const { status, run } = json as { status?: string; run?: string };
  return (status === "running" && run) || null;
}

/** The detached copy's side of `detach`. The caller gets one answer, whichever comes first. */
export interface Caller {
  /** The app without the mark, which no descendant may inherit. */
  app: App;
  begun(run: RunFolder): Promise<void>;
  /** Returns what is left to print: nothing, since the caller or `runs wait` prints the result. */
  ended(output: Output): Promise<Output>;
}

export function callerOf(app: App): Caller | null {
  const { [LOG_VARIABLE]: logPath, ...env } = app.env;
  if (!logPath) return null;
  let answered = false;
  async function answer(output: Output): Promise<void> {
    if (answered) return;
    answered = true;
    // A caller that has gone does not stop the run.
    await Bun.write(Bun.stdout, `${JSON.stringify(output)}\n`).catch(() => {});
  }
  return {
    // Written at once: the log is read as soon as the caller has its answer, or the run has ended.
    app: { ...app, env, print: () => {}, log: (text) => writeFileSync(process.stderr.fd, text) },
    begun({ id, dir }) {
      if (existsSync(logPath)) renameSync(logPath, join(dir, PROGRESS_FILE));
      const wait = `godmode runs wait ${id}`;
      const text = `Started run ${id}. There is no verdict yet. Get it with:\n  ${wait}\nRun folder: ${dir}`;
      return answer({ exit: Exit.yes, json: { status: "running", run: id, dir, wait }, text });
    },
    async ended(output) {
      await answer(output);
      return { exit: output.exit, json: {}, text: "" };
    },
  };
}
