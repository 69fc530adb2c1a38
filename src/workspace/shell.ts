import { type Env, inheritable } from "../system/environment.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { launch } from "./sandbox/launch.ts";
import type { Isolation } from "./sandbox/policy.ts";

export interface ShellOptions {
  /** As the command sees it. It is made if it is missing. */
  cwd: string;
  /** 0 for no limit. */
  timeoutSeconds: number;
  /** The user's by default. */
  env?: Env;
  isolation?: Isolation | undefined;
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

const STARTED = "godmode: started";
/** Only a back end's own errors come before STARTED. The folder is entered from inside, as it may be a link. */
const ENTER = `echo ${STARTED} >&2; exec 2>&1 </dev/null; { [ -d "$1" ] || mkdir -p "$1"; } && cd "$1" && shift && exec "$@"`;

/** Runs a shell command, and leaves none of its processes. Rejects with the signal's reason if cancelled. */
export async function runShell(machine: Machine, command: string, options: ShellOptions): Promise<ShellResult> {
  const { cwd, timeoutSeconds, env = inheritable(machine.env), isolation = null } = options;
  const started = performance.now();
  const child = launch(
    machine,
    { argv: ["/bin/sh", "-c", ENTER, "sh", cwd, ...shellArgv(command, env)], env },
    isolation,
  );

  let timedOut = false;
  const expire = (): void => {
    timedOut = true;
    void child.stop();
  };
  const deadline = timeoutSeconds > 0 ? setTimeout(expire, timeoutSeconds * 1000) : undefined;
  const reader = child.stdout.getReader();
  const reading = readEnds(reader);
  const errors = readEnds(child.stderr.getReader());
  const code = await child.exited;
  const milliseconds = Math.round(performance.now() - started);
  clearTimeout(deadline);
  const drain = setTimeout(() => void reader.cancel(), DRAIN_MS);
  const output = await reading;
  clearTimeout(drain);
  const said = await errors;
  machine.signal.throwIfAborted();
  if (!said.includes(STARTED) && !timedOut) {
    const message = `The sandbox did not start: ${said.trim().slice(-500) || `exit ${code}`}`;
    const hint = "See `godmode doctor`, and check `sandbox` in your config. --no-sandbox runs without it.";
    throw new GodmodeError("sandbox.failed", message, hint, Exit.noVerdict);
  }
  return { code: timedOut ? TIMEOUT_CODE : code, timedOut, output: Bun.stripANSI(output), milliseconds };
}

/** With `pipefail`, `npm test | tee log` fails when the tests do. bash has it; not every `sh` does. */
function shellArgv(command: string, env: Env): string[] {
  const bash = Bun.which("bash", { PATH: `${env.PATH ?? ""}:/bin` });
  return bash
    ? [bash, "--norc", "-o", "pipefail", "-c", "--", command]
    : ["/bin/sh", "-c", `(set -o pipefail) 2>/dev/null && set -o pipefail; ${command}`];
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
