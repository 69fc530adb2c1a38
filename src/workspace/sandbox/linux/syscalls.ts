import { dlopen, type Pointer, ptr, read } from "bun:ffi";
import { getSystemErrorName } from "node:util";

/** Each is [x64, arm64], and -1 where there is no such call. */
const NUMBERS = {
  add_key: [248, 217],
  capset: [126, 91],
  chmod: [90, -1],
  chown: [92, -1],
  close: [3, 57],
  execve: [59, 221],
  fchmod: [91, 52],
  fchmodat: [268, 53],
  fchmodat2: [452, 452],
  fchown: [93, 55],
  fchownat: [260, 54],
  fcntl: [72, 25],
  fremovexattr: [199, 16],
  fsetxattr: [190, 7],
  futimesat: [261, -1],
  io_uring_setup: [425, 425],
  ioctl: [16, 29],
  keyctl: [250, 219],
  kill: [62, 129],
  landlock_add_rule: [445, 445],
  landlock_create_ruleset: [444, 444],
  landlock_restrict_self: [446, 446],
  lchown: [94, -1],
  lremovexattr: [198, 15],
  lsetxattr: [189, 6],
  mount: [165, 40],
  mount_setattr: [442, 442],
  move_mount: [429, 429],
  open_tree: [428, 428],
  openat: [257, 56],
  pidfd_open: [434, 434],
  pidfd_send_signal: [424, 424],
  pivot_root: [155, 41],
  ppoll: [271, 73],
  prctl: [157, 167],
  pread64: [17, 67],
  prlimit64: [302, 261],
  recvmsg: [47, 212],
  removexattr: [197, 14],
  request_key: [249, 218],
  rt_sigaction: [13, 134],
  rt_sigqueueinfo: [129, 138],
  rt_tgsigqueueinfo: [297, 240],
  seccomp: [317, 277],
  sendmsg: [46, 211],
  setpgid: [109, 154],
  setsid: [112, 157],
  setxattr: [188, 5],
  socket: [41, 198],
  socketpair: [53, 199],
  tgkill: [234, 131],
  tkill: [200, 130],
  umount2: [166, 39],
  utime: [132, -1],
  utimensat: [280, 88],
  utimes: [235, -1],
  wait4: [61, 260],
} as const;

export type Syscall = keyof typeof NUMBERS;

/** A call that seccomp holds until the supervisor answers. */
export interface HeldCall {
  name: Syscall;
  /** Of the calling thread. */
  pid: number;
  args: bigint[];
}

/** An argument of C's type `int`. */
export const intOf = (arg = 0n): number => Number(BigInt.asIntN(32, arg));

/** Text and buffers are passed by address. */
type Argument = number | string | NodeJS.TypedArray;

export const AT_FDCWD = -100;
export const O_CLOEXEC = 0o2000000;
export const O_PATH = 0o10000000;

// musl's loader answers to this name too.
const libc = dlopen("libc.so.6", {
  syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64"], returns: "i64" },
  posix_spawn: { args: ["ptr", "ptr", "ptr", "ptr", "ptr", "ptr"], returns: "i32" },
  __errno_location: { returns: "ptr" },
}).symbols;
const errno = libc.__errno_location() as Pointer;

/** Holds whatever the kernel has the address of, so that it is not collected. */
const pinned: NodeJS.TypedArray[] = [];

/** It holds until the next system call has returned. */
export function addressOf(value: string | NodeJS.TypedArray): bigint {
  const bytes = typeof value === "string" ? Buffer.from(`${value}\0`) : value;
  pinned.push(bytes);
  return BigInt(ptr(bytes));
}

export function numberOf(name: Syscall): number {
  return NUMBERS[name][process.arch === "arm64" ? 1 : 0];
}

/** The negated error number if the kernel refuses. */
export function trySyscall(name: Syscall, ...args: Argument[]): number {
  const [a = 0, b = 0, c = 0, d = 0, e = 0] = args.map((arg) => (typeof arg === "number" ? arg : addressOf(arg)));
  const result = Number(libc.syscall(numberOf(name), a, b, c, d, e));
  const failure = -read.i32(errno);
  pinned.length = 0;
  return result < 0 ? failure : result;
}

export function syscall(name: Syscall, ...args: Argument[]): number {
  const result = trySyscall(name, ...args);
  if (result >= 0) return result;
  const call = [name, ...args.filter((arg) => typeof arg === "string" && arg)].join(" ");
  throw Object.assign(new Error(`${call}: ${getSystemErrorName(result)}`), { errno: result });
}

/** An array of strings, as `execve` takes it. */
export function strings(texts: string[]): BigUint64Array {
  return words(...texts.map(addressOf), 0);
}

/** Starts a child that inherits open files, and that Bun does not wait for. Returns its id. */
export function spawn(argv: string[], env: string[]): number {
  const pid = new Int32Array(1);
  const failure = libc.posix_spawn(pid, Buffer.from(`${argv[0]}\0`), null, null, strings(argv), strings(env));
  if (failure !== 0) throw new Error(`${argv[0]}: ${getSystemErrorName(-failure)}`);
  return pid[0] ?? 0;
}

export function words(...values: (number | bigint)[]): BigUint64Array {
  return new BigUint64Array(values.map(BigInt));
}
