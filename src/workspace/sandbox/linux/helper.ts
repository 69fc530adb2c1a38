// A second godmode process runs this: it confines itself, and then becomes the command.
import { readFileSync } from "node:fs";
import { MARK_VARIABLE } from "../../../system/descendants.ts";
import { messageOf } from "../../../system/errors.ts";
import type { Isolation, Program } from "../policy.ts";
import { coversUnixSockets, restrictAbstractSockets, restrictFiles } from "./landlock.ts";
import { enterNewRoot, mountCopy, startLoopback } from "./mounts.ts";
import { AF_INTERNET, AF_NETLINK, AF_UNIX, keepInGroup, restrictSockets } from "./seccomp.ts";
import { addressOf, syscall, trySyscall, words } from "./syscalls.ts";

const [PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS] = [24, 38];
const CAPABILITY_VERSION = 0x20080522;
const [SIGPIPE, SIGXFSZ] = [13, 25];

/** Process 1 gets no signal that it does not handle, so a shell takes that place. */
const INIT = ["/bin/sh", "-c", '"$@"; exit $?', "sh"];

function dropCapabilities(): void {
  syscall("capset", words(CAPABILITY_VERSION), new Uint32Array(6));
}

function dropPrivileges(): void {
  for (let capability = 0; capability < 64; capability++) trySyscall("prctl", PR_CAPBSET_DROP, capability);
  dropCapabilities();
  syscall("prctl", PR_SET_NO_NEW_PRIVS, 1);
}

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
    if (policy.network) restrictAbstractSockets();
    restrictSockets([AF_UNIX, AF_NETLINK, ...AF_INTERNET]);
    return;
  }
  dropPrivileges();
  restrictFiles(policy);
  if (policy.staysInGroup) keepInGroup();
  // Landlock filters ports and not addresses, so it cannot leave only the loopback open.
  restrictSockets([AF_NETLINK, ...(coversUnixSockets() ? [AF_UNIX] : []), ...(policy.network ? AF_INTERNET : [])]);
}

/** It must never await: the restrictions hold for this thread alone. */
function becomeCommand(): void {
  const { isolation, program }: { isolation: Isolation; program: Program } = JSON.parse(readFileSync(0, "utf8"));
  const argv = isolation.kind === "full" ? [...INIT, ...program.argv] : program.argv;
  const env = Object.entries({ ...program.env, [MARK_VARIABLE]: process.env[MARK_VARIABLE] });
  const strings = (texts: string[]): BigUint64Array => words(...texts.map(addressOf), 0);
  isolate(isolation);
  // Bun ignores these, and the command would inherit that.
  for (const signal of [SIGPIPE, SIGXFSZ]) syscall("rt_sigaction", signal, words(0, 0, 0, 0), 0, 8);
  syscall("execve", argv[0] ?? "", strings(argv), strings(env.map(([name, value]) => `${name}=${value}`)));
}

export function runHelper(): never {
  try {
    becomeCommand();
  } catch (error) {
    process.stderr.write(`${messageOf(error)}\n`);
  }
  process.exit(1);
}
