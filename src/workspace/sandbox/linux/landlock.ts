import { lstatSync } from "node:fs";
import type { Policy } from "../policy.ts";
import { AT_FDCWD, O_CLOEXEC, O_PATH, syscall, trySyscall, words } from "./syscalls.ts";

const EXECUTE = 1n;
const WRITE_FILE = 1n << 1n;
const READ_FILE = 1n << 2n;
const READ_DIR = 1n << 3n;
const REMOVE_FILE = 1n << 5n;
const MAKE_REG = 1n << 8n;
const TRUNCATE = 1n << 14n;
const IOCTL_DEV = 1n << 15n;
const RESOLVE_UNIX = 1n << 16n;
const FOR_FILES = EXECUTE | WRITE_FILE | READ_FILE | TRUNCATE | IOCTL_DEV | RESOLVE_UNIX;
const SCOPE_SOCKETS_AND_SIGNALS = 3;

/** How many rights each ABI knows, the newest first. Before ABI 3 any file could be truncated. */
const RIGHTS_BY_ABI = [
  [9, 17n],
  [5, 16n],
  [3, 15n],
] as const;

/** Negative without Landlock. */
function abi({ newestLandlock = Infinity }: Policy): number {
  return Math.min(newestLandlock, trySyscall("landlock_create_ruleset", 0, 0, 1));
}

/** Whether Landlock can tell the command's own Unix sockets from those of Docker or an ssh agent. */
export function coversUnixSockets(policy: Policy): boolean {
  return abi(policy) >= 9;
}

/** Whether Landlock keeps signals and abstract sockets among the command's own processes. */
export function hasScopes(policy: Policy): boolean {
  return abi(policy) >= 6;
}

function createRuleset(policy: Policy, rights: bigint): number {
  return syscall("landlock_create_ruleset", words(rights, 0, hasScopes(policy) ? SCOPE_SOCKETS_AND_SIGNALS : 0), 24, 0);
}

/** Abstract Unix sockets come with the host's network, and no mount hides them. */
export function restrictAbstractSockets(policy: Policy): void {
  if (hasScopes(policy)) syscall("landlock_restrict_self", createRuleset(policy, 0n), 0);
}

export function restrictFiles(policy: Policy): void {
  const [, count] = RIGHTS_BY_ABI.find(([since]) => abi(policy) >= since) ?? [];
  if (!count) throw new Error("the kernel lacks the Landlock of Linux 6.2");
  const all = (1n << count) - 1n;
  const ruleset = createRuleset(policy, all);
  const allow = (path: string, rights: bigint): void => {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isSymbolicLink()) return;
    const file = syscall("openat", AT_FDCWD, path, O_PATH | O_CLOEXEC);
    syscall("landlock_add_rule", ruleset, 1, words(rights & all & (stats.isDirectory() ? all : FOR_FILES), file), 0);
    syscall("close", file);
  };
  for (const path of [...policy.read, "/proc"]) allow(path, EXECUTE | READ_FILE | READ_DIR);
  for (const path of [...policy.write, ...policy.devices, policy.copy.from]) allow(path, all);
  // POSIX semaphores live here. It cannot be listed, so other programs' entries are not found.
  allow("/dev/shm", MAKE_REG | READ_FILE | WRITE_FILE | TRUNCATE | REMOVE_FILE);
  syscall("landlock_restrict_self", ruleset, 0);
}
