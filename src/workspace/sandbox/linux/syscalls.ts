import { dlopen, type Pointer, ptr, read } from "bun:ffi";
import { getSystemErrorName } from "node:util";

/** Each is [x64, arm64]. */
const NUMBERS = {
  add_key: [248, 217],
  capset: [126, 91],
  close: [3, 57],
  execve: [59, 221],
  io_uring_setup: [425, 425],
  ioctl: [16, 29],
  keyctl: [250, 219],
  landlock_add_rule: [445, 445],
  landlock_create_ruleset: [444, 444],
  landlock_restrict_self: [446, 446],
  mount: [165, 40],
  mount_setattr: [442, 442],
  move_mount: [429, 429],
  open_tree: [428, 428],
  openat: [257, 56],
  pivot_root: [155, 41],
  prctl: [157, 167],
  request_key: [249, 218],
  rt_sigaction: [13, 134],
  setpgid: [109, 154],
  setsid: [112, 157],
  socket: [41, 198],
  socketpair: [53, 199],
  umount2: [166, 39],
} as const;

export type Syscall = keyof typeof NUMBERS;
/** Text and buffers are passed by address. */
type Argument = number | string | NodeJS.TypedArray;

export const AT_FDCWD = -100;
export const O_CLOEXEC = 0o2000000;

// musl's loader answers to this name too.
const libc = dlopen("libc.so.6", {
  syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64"], returns: "i64" },
  __errno_location: { returns: "ptr" },
}).symbols;
const errno = libc.__errno_location() as Pointer;

/** Holds whatever the kernel has the address of, so that it is not collected. */
const pinned: NodeJS.TypedArray[] = [];

export function addressOf(value: string | NodeJS.TypedArray): bigint {
  const bytes = typeof value === "string" ? Buffer.from(`${value}\0`) : value;
  pinned.push(bytes);
  return BigInt(ptr(bytes));
}

export function numberOf(name: Syscall): number {
  return NUMBERS[name][process.arch === "arm64" ? 1 : 0];
}

/** Negative if the kernel refuses. */
export function trySyscall(name: Syscall, ...args: Argument[]): number {
  const [a = 0, b = 0, c = 0, d = 0, e = 0] = args.map((arg) => (typeof arg === "number" ? arg : addressOf(arg)));
  return Number(libc.syscall(numberOf(name), a, b, c, d, e));
}

export function syscall(name: Syscall, ...args: Argument[]): number {
  const result = trySyscall(name, ...args);
  if (result >= 0) return result;
  const code = getSystemErrorName(-read.i32(errno));
  throw new Error(`${[name, ...args.filter((arg) => typeof arg === "string" && arg)].join(" ")}: ${code}`);
}

export function words(...values: (number | bigint)[]): BigUint64Array {
  return new BigUint64Array(values.map(BigInt));
}
