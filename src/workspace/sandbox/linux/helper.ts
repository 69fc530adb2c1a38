// A second godmode process runs this: it confines itself, and then becomes the command.
import { readFileSync } from "node:fs";
import { MARK_VARIABLE } from "../../../system/descendants.ts";
import { messageOf } from "../../../system/errors.ts";
import type { Isolation, Program } from "../policy.ts";
import { coversUnixSockets, hasScopes, restrictAbstractSockets, restrictFiles } from "./landlock.ts";
import { enterNewRoot, mountCopy, startLoopback } from "./mounts.ts";
import { dropCapabilities, dropPrivileges } from "./privileges.ts";
import { AF_INTERNET, AF_NETLINK, AF_UNIX, keepInGroup, restrictSockets, superviseCalls } from "./seccomp.ts";
import { handOver, supervise } from "./supervisor.ts";
import { strings, syscall, words } from "./syscalls.ts";

const [SIGPIPE, SIGXFSZ] = [13, 25];

/** Process 1 gets no signal that it does not handle, so a shell takes that place. */
const INIT = ["/bin/sh", "-c", '"$@"; exit $?', "sh"];

function isolate(isolation: Isolation): void {
  if (isolation.kind === "mount") {
    mountCopy(isolation.copy);
    // Root gets its own back when the command starts.
    dropCapabilities();
    return;
  }
  const { kind, policy } = isolation;
  if (kind === "full") {
    if (!policy.network) startLoopback();
    enterNewRoot(policy);
    dropPrivileges();
    if (policy.network) restrictAbstractSockets(policy);
    restrictSockets([AF_UNIX, AF_NETLINK, ...AF_INTERNET]);
    return;
  }
  dropPrivileges();
  restrictFiles(policy);
  handOver(superviseCalls(!hasScopes(policy)));
  if (policy.staysInGroup) keepInGroup();
  // Landlock filters ports and not addresses, so it cannot leave only the loopback open.
  restrictSockets([
    AF_NETLINK,
    ...(coversUnixSockets(policy) ? [AF_UNIX] : []),
    ...(policy.network ? AF_INTERNET : []),
  ]);
}

/** It must never await: the restrictions hold for this thread alone. */
function becomeCommand(): void {
  const { isolation, program }: { isolation: Isolation; program: Program } = JSON.parse(readFileSync(0, "utf8"));
  const argv = isolation.kind === "full" ? [...INIT, ...program.argv] : program.argv;
  const env = Object.entries({ ...program.env, [MARK_VARIABLE]: process.env[MARK_VARIABLE] });
  isolate(isolation);
  // Bun ignores these, and the command would inherit that.
  for (const signal of [SIGPIPE, SIGXFSZ]) syscall("rt_sigaction", signal, words(0, 0, 0, 0), 0, 8);
  syscall("execve", argv[0] ?? "", strings(argv), strings(env.map(([name, value]) => `${name}=${value}`)));
}

/** With arguments, which are the writable paths, `--` and a helper's argv, it is that helper's supervisor. */
export function runHelper(args: string[]): never {
  try {
    const split = args.indexOf("--");
    if (split >= 0) process.exit(supervise(args.slice(0, split), args.slice(split + 1)));
    becomeCommand();
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
  }
  process.exit(1);
}
