import { syscall, trySyscall, words } from "./syscalls.ts";

const [PR_CAPBSET_DROP, PR_SET_NO_NEW_PRIVS] = [24, 38];
const CAPABILITY_VERSION = 0x20080522;

export function dropCapabilities(): void {
  syscall("capset", words(CAPABILITY_VERSION), new Uint32Array(6));
}

export function dropPrivileges(): void {
  for (let capability = 0; capability < 64; capability++) trySyscall("prctl", PR_CAPBSET_DROP, capability);
  dropCapabilities();
  syscall("prctl", PR_SET_NO_NEW_PRIVS, 1);
}
