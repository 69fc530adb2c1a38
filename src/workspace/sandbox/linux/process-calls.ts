import { processIds, statFields } from "../../../system/descendants.ts";
import { type HeldCall, intOf, type Syscall } from "./syscalls.ts";

/** The first argument of each says who gets the signal. */
export const SIGNAL_CALLS: Syscall[] = ["kill", "tkill", "tgkill", "rt_sigqueueinfo", "rt_tgsigqueueinfo"];

function isDescendant(pid: string): boolean {
  const parent = Number(statFields(pid)[1]);
  return parent === process.pid || (parent > 0 && isDescendant(String(parent)));
}

/** For the supervisor: whether a call is aimed at the command's own processes. */
export function namesOwnProcess({ name, args }: HeldCall): boolean {
  const target = intOf(args[name === "fcntl" ? 2 : 0]);
  if (target >= 0) return target === 0 || isDescendant(String(target));
  // The command has a session of its own, so a group holds only its processes or none of them. -1 is everyone.
  return target !== -1 && processIds().some((pid) => Number(statFields(pid)[2]) === -target && isDescendant(pid));
}
