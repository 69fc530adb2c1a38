import { isAbsolute, resolve } from "node:path";
import { type Env, inheritable } from "../system/environment.ts";
import type { Machine } from "../system/machine.ts";
import { startProcess } from "../system/process.ts";
import { type Move, movedPath } from "./relocate.ts";

export interface ShellOptions {
  cwd: string;
  /** 0 for no limit. */
  timeoutSeconds: number;
  /** Search paths that lie in this folder are aimed at `worktreeRoot`. */
  userRoot?: string;
  /** The top of the worktree, when `cwd` is a folder below it. */
  worktreeRoot?: string;
}

export interface ShellResult {
  /** Never 0 after a timeout. */
  code: number;
  timedOut: boolean;
  /** stdout and stderr in order, without colour. The middle of a long output is left out. */
  output: string;
  milliseconds: number;
}

const HEAD_BYTES = 250_000;
const TAIL_BYTES = 750_000;
const TIMEOUT_CODE = 124;
/** How long output is awaited after the exit: a daemon that hid from us may hold the pipe for ever. */
const DRAIN_MS = 1000;

const PATH_VARIABLES = [
  "PATH",
  "NODE_PATH",
  "PYTHONPATH",
  "VIRTUAL_ENV",
  "UV_PROJECT_ENVIRONMENT",
  "RUBYLIB",
  "BUNDLE_GEMFILE",
  "PERL5LIB",
  "CARGO_TARGET_DIR",
  "INIT_CWD",
];

/** Runs a command that the user chose, and leaves none of its processes. Rejects with the signal's reason if cancelled. */
export async function runShell(machine: Machine, command: string, options: ShellOptions): Promise<ShellResult> {
  const { cwd, timeoutSeconds, userRoot, worktreeRoot = cwd } = options;
  const moves = userRoot === undefined ? [] : [{ from: userRoot, to: worktreeRoot }];
  const env = withMovedPaths(inheritable(machine.env), moves);
  const started = performance.now();
  const child = startProcess(shellArgv(command, env), { cwd, env, signal: machine.signal });

  let timedOut = false;
  const expire = (): void => {
    timedOut = true;
    void child.stop();
  };
  const deadline = timeoutSeconds > 0 ? setTimeout(expire, timeoutSeconds * 1000) : undefined;
  const reader = child.stdout.getReader();
  const reading = readEnds(reader);
  const code = await child.exited;
  const milliseconds = Math.round(performance.now() - started);
  clearTimeout(deadline);
  const drain = setTimeout(() => void reader.cancel(), DRAIN_MS);
  const output = await reading;
  clearTimeout(drain);
  machine.signal.throwIfAborted();
  return { code: timedOut ? TIMEOUT_CODE : code, timedOut, output: Bun.stripANSI(output), milliseconds };
}

/** With `pipefail`, `npm test | tee log` fails when the tests do. bash has it; not every `sh` does. */
function shellArgv(command: string, env: Env): string[] {
  const bash = Bun.which("bash", { PATH: `${env.PATH ?? ""}:/bin` });
  const shell = bash
    ? [bash, "--norc", "-o", "pipefail", "-c", "--", command]
    : ["/bin/sh", "-c", `(set -o pipefail) 2>/dev/null && set -o pipefail; ${command}`];
  return ["/bin/sh", "-c", 'exec "$@" 2>&1', "sh", ...shell];
}

function withMovedPaths(env: Env, moves: Move[]): Env {
  const move = (entry: string): string => (isAbsolute(entry) && movedPath(resolve(entry), moves)) || entry;
  const names = PATH_VARIABLES.filter((name) => env[name] !== undefined);
  return { ...env, ...Object.fromEntries(names.map((name) => [name, env[name]?.split(":").map(move).join(":")])) };
}

async function readEnds(reader: { read(): Promise<{ value?: Uint8Array | undefined }> }): Promise<string> {
  const head: Uint8Array[] = [];
  const tail: Uint8Array[] = [];
  let total = 0;
  let tailSize = 0;
  for (let { value } = await reader.read(); value; { value } = await reader.read()) {
    const room = Math.max(0, HEAD_BYTES - total);
    if (room > 0) head.push(value.subarray(0, room));
    const rest = value.subarray(room);
    tail.push(rest);
    total += value.length;
    tailSize += rest.length;
    while (tailSize - (tail[0]?.length ?? 0) >= TAIL_BYTES) tailSize -= tail.shift()?.length ?? 0;
  }
  const cut = total - HEAD_BYTES - TAIL_BYTES;
  const gap = Buffer.from(cut > 0 ? `\n[${cut} bytes left out]\n` : "");
  return Buffer.concat([...head, gap, Buffer.concat(tail).subarray(-TAIL_BYTES)]).toString();
}
