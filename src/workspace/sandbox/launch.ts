import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Machine } from "../../system/machine.ts";
import { type RunningProcess, startProcess } from "../../system/process.ts";
import type { Isolation, Policy, Program } from "./policy.ts";
import { seatbeltArgv } from "./seatbelt.ts";

const CAP_SYS_ADMIN = 1n << 21n;

function helperArgv(): string[] {
  const source = Bun.isStandaloneExecutable ? [] : [join(import.meta.dir, "../../main.ts")];
  return [process.execPath, ...source, "__sandbox"];
}

function canMount(): boolean {
  const effective = /^CapEff:\s*(\w+)/m.exec(readFileSync("/proc/self/status", "utf8"))?.[1] ?? "0";
  return (BigInt(`0x${effective}`) & CAP_SYS_ADMIN) !== 0n;
}

/** Bun cannot make namespaces itself: that needs a process with one thread. */
function unshareArgv({ env }: Machine, isolation: Isolation): string[] {
  const unshare = Bun.which("unshare", { PATH: `${env.PATH ?? ""}:/usr/bin:/bin` }) ?? "unshare";
  const mounts = [unshare, "--mount", ...(canMount() ? [] : ["--map-current-user", "--keep-caps"])];
  if (isolation.kind === "mount") return mounts;
  const network = isolation.policy.network ? [] : ["--net"];
  return [...mounts, ...network, "--ipc", "--pid", "--fork", "--kill-child", "--mount-proc"];
}

function supervisorArgv({ copy, write }: Policy): string[] {
  return [...helperArgv(), copy.from, ...write, "--"];
}

/** Starts a program at `/`, under the back end that the isolation calls for. */
export function launch(machine: Machine, program: Program, isolation: Isolation | null): RunningProcess {
  const options = { cwd: "/", env: program.env, signal: machine.signal };
  if (!isolation) return startProcess(program.argv, options);
  if (isolation.kind === "files" && process.platform === "darwin") {
    return startProcess([...seatbeltArgv(isolation.policy), ...program.argv], options);
  }
  // The program's environment goes by stdin, so that none of it acts on the helper.
  const stdin = new Blob([JSON.stringify({ isolation, program })]);
  const env = machine.env.GODMODE_DEBUG === "1" ? { GODMODE_DEBUG: "1" } : {};
  const outer = isolation.kind === "files" ? supervisorArgv(isolation.policy) : unshareArgv(machine, isolation);
  return startProcess([...outer, ...helperArgv()], { ...options, env, stdin });
}
