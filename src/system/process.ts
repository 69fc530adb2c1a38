import type { FileSink, Subprocess } from "bun";
import { findMarked, killGroupOnExit, killMarked, MARK_VARIABLE, OWN_MARK, sendSignal } from "./descendants.ts";
import type { Env } from "./environment.ts";

const TERM_GRACE_MS = 1000;
const SILENCE_AFTER_EXIT_MS = 500;

/** However godmode ends, a fault of its own included, what is still running ends with it. */
const unfinished = new Set<() => void>();
process.on("exit", () => {
  for (const kill of unfinished) kill();
});

export interface ProcessOptions {
  cwd: string;
  /** The whole environment: nothing else is inherited. */
  env: Env;
  /** Sent whole and then closed; `"pipe"` keeps it open for a protocol. Closed at once by default. */
  stdin?: Blob | "pipe";
  signal: AbortSignal;
  /** Who is asked to stop first. Some CLIs clean up only when the launcher alone is told. */
  terminate?: "group" | "leader";
  /** The program leaves nothing behind (git), so no search for strays follows its exit. */
  tidy?: boolean;
  /** It stays in godmode's session and group, so that it can ask the user for a password. */
  mayPrompt?: boolean;
}

export interface RunningProcess {
  pid: number;
  stdin: FileSink | undefined;
  stdout: ReadableStream<Uint8Array>;
  stderr: ReadableStream<Uint8Array>;
  /** The exit code (128 + n after signal n), once the program and all that it started are gone. */
  exited: Promise<number>;
  /** Ends the program and its descendants: SIGTERM, then SIGKILL a second later. */
  stop(): Promise<number>;
}

/** A stray that escaped could hold the pipe open for ever, so output also ends when it falls silent after the exit. */
function endingWith(exited: Promise<unknown>, output: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> {
  const reader = output.getReader();
  let ended = false;
  let reading = false;
  let timer: Timer | undefined;
  const watch = (): void => {
    clearTimeout(timer);
    if (ended && reading) timer = setTimeout(() => reader.cancel(), SILENCE_AFTER_EXIT_MS);
  };
  void exited.then(() => {
    ended = true;
    watch();
  });
  return new ReadableStream({
    async pull(controller) {
      reading = true;
      watch();
      const { done, value } = await reader.read();
      reading = false;
      watch();
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
}

/** Starts a program in its own process group. Throws `ENOENT` if there is none of that name. */
export function startProcess(argv: string[], options: ProcessOptions): RunningProcess {
  const { cwd, env, signal } = options;
  signal.throwIfAborted();
  if (env.GODMODE_DEBUG === "1") process.stderr.write(`[debug] ${JSON.stringify(argv)} in ${cwd}\n`);

  const mark = `${OWN_MARK}/${crypto.randomUUID()}`;
  const child: Subprocess<Blob | "pipe" | "ignore", "pipe", "pipe"> = Bun.spawn(argv, {
    cwd,
    env: { ...env, PWD: cwd, [MARK_VARIABLE]: mark },
    stdin: options.stdin ?? "ignore",
    stdout: "pipe",
    stderr: "pipe",
    detached: !options.mayPrompt,
  });

  let killTimer: Timer | undefined;
  let ended = false;
  // Listed before the signal: a child that cleared its environment is known only through its parent.
  let family: number[] = [];
  const kill = (): void => {
    if (!options.tidy) killMarked(mark);
    for (const pid of [-child.pid, ...family]) sendSignal(pid, "SIGKILL");
  };
  unfinished.add(kill);
  const stopWatching = process.platform === "darwin" && !options.tidy ? killGroupOnExit(child.pid) : undefined;
  const exited = child.exited.then((code) => {
    ended = true;
    clearTimeout(killTimer);
    signal.removeEventListener("abort", stop);
    unfinished.delete(kill);
    stopWatching?.();
    kill();
    return code;
  });

  function stop(): Promise<number> {
    if (ended || killTimer) return exited;
    family = findMarked(mark, child.pid).filter((pid) => pid !== child.pid);
    sendSignal(options.terminate === "leader" ? child.pid : -child.pid, "SIGTERM");
    killTimer = setTimeout(() => sendSignal(-child.pid, "SIGKILL"), TERM_GRACE_MS);
    return exited;
  }

  signal.addEventListener("abort", stop);
  const stdin = options.stdin === "pipe" ? (child.stdin as FileSink) : undefined;
  const output = (stream: ReadableStream<Uint8Array>): ReadableStream<Uint8Array> =>
    options.tidy ? stream : endingWith(exited, stream);
  return { pid: child.pid, stdin, stdout: output(child.stdout), stderr: output(child.stderr), exited, stop };
}

export interface ProcessResult {
  code: number;
  stdout: Buffer;
  stderr: string;
}

/** Runs a trusted program to its end. Rejects with the signal's reason if it was aborted. */
export async function runProcess(argv: string[], options: ProcessOptions): Promise<ProcessResult> {
  const child = startProcess(argv, options);
  const [stdout, stderr, code] = await Promise.all([
    Bun.readableStreamToArrayBuffer(child.stdout),
    Bun.readableStreamToText(child.stderr),
    child.exited,
  ]);
  options.signal.throwIfAborted();
  return { code, stdout: Buffer.from(stdout), stderr };
}
