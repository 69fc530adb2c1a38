import { addressOf, numberOf, type Syscall, syscall, words } from "./syscalls.ts";

export const AF_UNIX = 1;
export const AF_INTERNET = [2, 10];
/** Lists the network interfaces. With no capabilities it changes nothing. */
export const AF_NETLINK = 16;

/** io_uring opens sockets unseen by the filter, and the keyring holds the user's tickets and passwords. */
const REFUSED: Syscall[] = ["io_uring_setup", "keyctl", "add_key", "request_key"];

type Instruction = [code: number, ifTrue: number, ifFalse: number, value: number];

const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const [CALL, ARCH, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
const DENY: Instruction = [RETURN, 0, 0, 0x00050000 | 13]; // EACCES
const SKIP: Instruction = [RETURN, 0, 0, 0x00050000]; // Reports success
const OWN_ARCH = process.arch === "arm64" ? 0xc00000b7 : 0xc000003e;
const X32_CALLS = 0x40000000;
const [SOCK_TYPE_MASK, SOCK_STREAM, SOCK_SEQPACKET] = [0xf, 1, 5];
const [PR_SET_SECCOMP, SECCOMP_MODE_FILTER] = [22, 2];

const load = (field: number): Instruction => [LOAD, 0, 0, field];
const when = (value: number, steps: Instruction[]): Instruction[] => [[IF_EQUAL, 0, steps.length, value], ...steps];
const allowOnly = (values: number[]): Instruction[] => [...values.flatMap((value) => when(value, [ALLOW])), DENY];

function addFilter(rules: Instruction[]): void {
  const filter: Instruction[] = [
    load(ARCH),
    [IF_EQUAL, 1, 0, OWN_ARCH],
    DENY,
    load(CALL),
    [IF_AT_LEAST, 0, 1, X32_CALLS],
    DENY,
    ...rules,
    ALLOW,
  ];
  const code = new Uint32Array(filter.flatMap(([op, yes, no, value]) => [op | (yes << 16) | (no << 24), value]));
  syscall("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, words(filter.length, addressOf(code)));
}

/** Lets the command open sockets of these families only. */
export function restrictSockets(families: number[]): void {
  // One of a pair of datagram sockets could still send to any socket file.
  const pairs: Instruction[] = [load(SECOND_ARGUMENT), [AND, 0, 0, SOCK_TYPE_MASK]];
  addFilter([
    ...REFUSED.flatMap((name) => when(numberOf(name), [DENY])),
    ...when(numberOf("socket"), [load(FIRST_ARGUMENT), ...allowOnly(families)]),
    ...(families.includes(AF_UNIX)
      ? []
      : when(numberOf("socketpair"), [...pairs, ...allowOnly([SOCK_STREAM, SOCK_SEQPACKET])])),
  ]);
}

/** The calls are skipped and not refused, because build tools give up when one fails. */
export function keepInGroup(): void {
  addFilter([numberOf("setsid"), numberOf("setpgid")].flatMap((call) => when(call, [SKIP])));
}
