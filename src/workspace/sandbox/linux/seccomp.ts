import { FILE_CALL_NAMES } from "./file-calls.ts";
import { SIGNAL_CALLS } from "./process-calls.ts";
import { addressOf, numberOf, type Syscall, syscall, words } from "./syscalls.ts";

export const AF_UNIX = 1;
export const AF_INTERNET = [2, 10];
/** Lists the network interfaces. With no capabilities it changes nothing. */
export const AF_NETLINK = 16;

/** io_uring opens sockets unseen by the filter, and the keyring holds the user's tickets and passwords. */
const REFUSED: Syscall[] = ["io_uring_setup", "keyctl", "add_key", "request_key"];

type Instruction = [code: number, ifTrue: number, ifFalse: number, value: number];

const [LOAD, AND, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x54, 0x15, 0x35, 0x06];
const [CALL, ARCH, FIRST_ARGUMENT, SECOND_ARGUMENT, THIRD_ARGUMENT] = [0, 4, 16, 24, 32];
const ALLOW: Instruction = [RETURN, 0, 0, 0x7fff0000];
const DENY: Instruction = [RETURN, 0, 0, 0x00050000 | 13]; // EACCES
const UNKNOWN: Instruction = [RETURN, 0, 0, 0x00050000 | 38]; // ENOSYS, so that the caller falls back
const ASK: Instruction = [RETURN, 0, 0, 0x7fc00000];
const SKIP: Instruction = [RETURN, 0, 0, 0x00050000]; // Reports success
const OWN_ARCH = process.arch === "arm64" ? 0xc00000b7 : 0xc000003e;
const X32_CALLS = 0x40000000;
const [SOCK_TYPE_MASK, SOCK_STREAM, SOCK_SEQPACKET] = [0xf, 1, 5];
const SET_MODE_FILTER = 1;
const [NEW_LISTENER, WAIT_KILLABLE_RECV] = [8, 32];
/** `setxattrat`. It and later calls have older ones that do the same. */
const FIRST_NEW_CALL = 463;
/** As `chattr` and `fsverity` use them. A file that is open for reading is enough. */
const SET_FILE_FLAGS = [0x40086602, 0x401c5820, 0x40806685];
/** These name the process that gets a socket's signals, in memory that a filter cannot read. */
const [SET_SOCKET_OWNER, F_SETOWN_EX] = [[0x8901, 0x8902], 15];
const [F_SETOWN, SIGURG] = [8, 23];

const load = (field: number): Instruction => [LOAD, 0, 0, field];
const when = (value: number, steps: Instruction[]): Instruction[] => [[IF_EQUAL, 0, steps.length, value], ...steps];
const allowOnly = (values: number[]): Instruction[] => [...values.flatMap((value) => when(value, [ALLOW])), DENY];

function addFilter(rules: Instruction[], flags = 0): number {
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
  return syscall("seccomp", SET_MODE_FILTER, flags, words(filter.length, addressOf(code)));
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

/** Holds the calls that Landlock does not cover for the supervisor. Returns the file on which they arrive. */
export function superviseCalls(signalsToo: boolean): number {
  const on = (name: Syscall, steps: Instruction[]): Instruction[] =>
    numberOf(name) < 0 ? [] : when(numberOf(name), steps);
  const ioctls = [...SET_FILE_FLAGS, ...(signalsToo ? SET_SOCKET_OWNER : [])];
  const signals = [
    // Go sends its own threads this one all the time, and it ends no process.
    ...on("tgkill", [load(THIRD_ARGUMENT), ...when(SIGURG, [ALLOW]), ASK]),
    ...SIGNAL_CALLS.flatMap((name) => on(name, [ASK])),
    ...on("pidfd_send_signal", [UNKNOWN]),
    ...on("fcntl", [load(SECOND_ARGUMENT), ...when(F_SETOWN, [ASK]), ...when(F_SETOWN_EX, [DENY]), ALLOW]),
  ];
  const rules: Instruction[] = [
    [IF_AT_LEAST, 0, 1, FIRST_NEW_CALL],
    UNKNOWN,
    ...FILE_CALL_NAMES.flatMap((name) => on(name, [ASK])),
    ...on("ioctl", [load(SECOND_ARGUMENT), ...ioctls.flatMap((request) => when(request, [DENY])), ALLOW]),
    // Were the supervisor to die, a listener of the command's own would answer in its place.
    ...on("seccomp", [load(SECOND_ARGUMENT), [AND, 0, 0, NEW_LISTENER], ...allowOnly([0])]),
    // A limit on processor time ends a process as a signal does.
    ...on("prlimit64", [load(FIRST_ARGUMENT), ...when(0, [ALLOW]), ASK]),
    ...(signalsToo ? signals : []),
  ];
  return addFilter(rules, NEW_LISTENER | WAIT_KILLABLE_RECV);
}

/** The calls are skipped and not refused, because build tools give up when one fails. */
export function keepInGroup(): void {
  addFilter([numberOf("setsid"), numberOf("setpgid")].flatMap((call) => when(call, [SKIP])));
}
