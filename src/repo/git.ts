import { type Env, inheritable } from "../system/environment.ts";
import { codeOf, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { type RunningProcess, startProcess } from "../system/process.ts";

export interface GitOptions {
  stdin?: string | Uint8Array;
  env?: Env;
  cwd?: string;
  /** For a command that waits on the network. */
  seconds?: number;
  /** Stops git once it has printed more than `bytes`, and throws `error` or, without one, returns those bytes. */
  limit?: { bytes: number; error?: Error };
}

/** Runs git and returns its output. A failure is a `GitError`. */
export type Git = (args: string[], options?: GitOptions) => Promise<Buffer>;

export class GitError extends GodmodeError {
  constructor(
    args: string[],
    readonly status: number,
    readonly stdout: Buffer,
    readonly stderr: string,
  ) {
    const command = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith("-"));
    super(
      "git.failed",
      `git ${command} failed: ${stderr.trim().slice(-1000) || `exit ${status}`}`,
      "Fix what git reports, then run the command again. GODMODE_DEBUG=1 shows each git command.",
    );
  }
}

/** Settings under which git would run the user's programs, or write beside the index. */
const QUIET_CONFIG = [
  "core.hooksPath=/dev/null",
  "core.fsmonitor=false",
  "core.splitIndex=false",
  "core.untrackedCache=false",
  "core.ignoreStat=false",
  "core.safecrlf=false",
  "core.quotePath=false",
  "color.ui=false",
  "log.showSignature=false",
  "gc.auto=0",
  "maintenance.auto=false",
].flatMap((setting) => ["-c", setting]);

const QUIET_ENV: Env = {
  LC_ALL: "C",
  GIT_OPTIONAL_LOCKS: "0",
  GIT_TERMINAL_PROMPT: "0",
  GIT_NO_LAZY_FETCH: "1",
  GIT_NO_REPLACE_OBJECTS: "1",
};

/** Settings for one command, as variables: these stay out of `ps`, and a key may hold any character. */
export function configEnv(settings: [key: string, value: string][]): Env {
  const pairs = settings.flatMap(([key, value], index) => [
    [`GIT_CONFIG_KEY_${index}`, key],
    [`GIT_CONFIG_VALUE_${index}`, value],
  ]);
  return { GIT_CONFIG_COUNT: String(settings.length), ...Object.fromEntries(pairs) };
}

export function createGit(machine: Machine, folder: string, fixedEnv: Env = {}): Git {
  const baseEnv = { ...inheritable(machine.env), ...QUIET_ENV, ...fixedEnv };

  function start(args: string[], { stdin, env, seconds, cwd = folder }: GitOptions): RunningProcess {
    try {
      return startProcess(["git", ...QUIET_CONFIG, ...args], {
        cwd,
        env: { ...baseEnv, ...env },
        signal: seconds ? AbortSignal.any([machine.signal, AbortSignal.timeout(seconds * 1000)]) : machine.signal,
        tidy: true,
        ...(stdin !== undefined && { stdin: new Blob([stdin]) }),
      });
    } catch (error) {
      if (codeOf(error) !== "ENOENT" || Bun.which("git", { PATH: machine.env.PATH ?? "" })) throw error;
      throw new GodmodeError("git.missing", "git is not on PATH.", "Install git 2.34 or newer.");
    }
  }

  return async (args, options = {}) => {
    const child = start(args, options);
    const [stdout, stderr, status] = await Promise.all([
      readOutput(child, options.limit),
      Bun.readableStreamToText(child.stderr),
      child.exited,
    ]);
    machine.signal.throwIfAborted();
    const wasStopped = !options.limit?.error && stdout.length === options.limit?.bytes;
    if (status !== 0 && !wasStopped) throw new GitError(args, status, stdout, stderr);
    return stdout;
  };
}

async function readOutput(child: RunningProcess, limit: GitOptions["limit"]): Promise<Buffer> {
  if (!limit) return Buffer.from(await Bun.readableStreamToArrayBuffer(child.stdout));
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of child.stdout) {
    size += chunk.length;
    chunks.push(chunk);
    if (size <= limit.bytes) continue;
    await child.stop();
    if (limit.error) throw limit.error;
    return Buffer.concat(chunks, limit.bytes);
  }
  return Buffer.concat(chunks);
}

/** Output without its last line break. */
export async function gitText(git: Git, args: string[], options?: GitOptions): Promise<string> {
  return (await git(args, options)).toString().replace(/\n$/, "");
}

/** For a question that git answers "no" to with exit 1: null then. Any other failure still throws. */
export async function probe(git: Git, args: string[], options?: GitOptions): Promise<string | null> {
  try {
    return await gitText(git, args, options);
  } catch (error) {
    if (error instanceof GitError && error.status === 1) return null;
    throw error;
  }
}

/** The records of `-z` output. */
export function records(output: Buffer): string[] {
  return output.toString().split("\0").slice(0, -1);
}
