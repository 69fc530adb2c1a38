// The supervisor opens the file, checks where it is, and changes that very file. Had it only checked the path and let
// the call go on, the command could swap the path or a link in between.
import { constants as flags, fstatSync, readlinkSync } from "node:fs";
import { constants } from "node:os";
import { isInside } from "../../../system/paths.ts";
import { AT_FDCWD, type HeldCall, intOf, O_PATH, type Syscall, syscall, trySyscall } from "./syscalls.ts";

const [AT_SYMLINK_NOFOLLOW, AT_EMPTY_PATH] = [0x100, 0x1000];
const [PATH_MAX, XATTR_SIZE_MAX] = [4096, 65_536];

/** Makes the change to `file`. `args` are those of the call that do not name the file. */
type Change = (file: string, args: bigint[], pid: number) => number;

/** A `path`, one whose last `link` is not followed, an open file, or a path `at` an open folder. */
type Naming = "path" | "link" | "fd" | "at";

function fail(code: keyof typeof constants.errno): never {
  throw Object.assign(new Error(code), { errno: -constants.errno[code] });
}

/** Less than `length` where the memory ends. */
function readMemory(pid: number, address: bigint, length: number): Buffer {
  const bytes = Buffer.alloc(length + 1);
  const memory = syscall("openat", AT_FDCWD, `/proc/${pid}/mem`, flags.O_RDONLY);
  const count = trySyscall("pread64", memory, bytes, length, Number(address));
  syscall("close", memory);
  return bytes.subarray(0, Math.max(0, count));
}

/** A null pointer stays one. */
function bytesAt(pid: number, address = 0n, length: number): Buffer | 0 {
  if (address === 0n || length === 0) return 0;
  const bytes = readMemory(pid, address, length);
  return bytes.length === length ? bytes : fail("EFAULT");
}

/** With one character for each byte. */
function textAt(pid: number, address = 0n): string {
  const bytes = readMemory(pid, address, PATH_MAX);
  const end = bytes.indexOf(0);
  return end >= 0 ? bytes.toString("latin1", 0, end) : fail(bytes.length < PATH_MAX ? "EFAULT" : "ENAMETOOLONG");
}

const cString = (text: string): Buffer => Buffer.from(`${text}\0`, "latin1");

const mode: Change = (file, [bits]) => syscall("fchmodat", AT_FDCWD, file, intOf(bits));
const owner: Change = (file, [user, group]) => syscall("fchownat", AT_FDCWD, file, intOf(user), intOf(group));
const seconds: Change = (file, [times], pid) => syscall("utime", file, bytesAt(pid, times, 16));
const microseconds: Change = (file, [times], pid) => syscall("utimes", file, bytesAt(pid, times, 32));
const nanoseconds: Change = (file, [times], pid) => syscall("utimensat", AT_FDCWD, file, bytesAt(pid, times, 32));
const removeAttribute: Change = (file, [name], pid) => syscall("removexattr", file, cString(textAt(pid, name)));
const setAttribute: Change = (file, [name, value, size, how], pid) => {
  const length = Number(size);
  if (length > XATTR_SIZE_MAX) fail("E2BIG");
  return syscall("setxattr", file, cString(textAt(pid, name)), bytesAt(pid, value, length), length, intOf(how));
};

const FILE_CALLS: Partial<Record<Syscall, [Naming, Change, flagsAt?: number]>> = {
  chmod: ["path", mode],
  fchmod: ["fd", mode],
  fchmodat: ["at", mode],
  fchmodat2: ["at", mode, 3],
  chown: ["path", owner],
  lchown: ["link", owner],
  fchown: ["fd", owner],
  fchownat: ["at", owner, 4],
  utime: ["path", seconds],
  utimes: ["path", microseconds],
  futimesat: ["at", microseconds],
  utimensat: ["at", nanoseconds, 3],
  setxattr: ["path", setAttribute],
  lsetxattr: ["link", setAttribute],
  fsetxattr: ["fd", setAttribute],
  removexattr: ["path", removeAttribute],
  lremovexattr: ["link", removeAttribute],
  fremovexattr: ["fd", removeAttribute],
};

export const FILE_CALL_NAMES = Object.keys(FILE_CALLS) as Syscall[];

/** Opens what the caller means by `path`, or with no path its open file `from`. */
function openAs(pid: number, from: number, path: string | null, follows: boolean): number {
  const start = `/proc/${pid}/${from === AT_FDCWD ? "cwd" : `fd/${from}`}`;
  if (path === null) return syscall("openat", AT_FDCWD, start, O_PATH);
  if (path === "") fail("ENOENT");
  const whole = path.startsWith("/")
    ? path.replace(/^\/(?:proc\/(?:thread-)?self\/|dev\/(?=fd\/))/, `/proc/${pid}/`)
    : `${start}/${path}`;
  return syscall("openat", AT_FDCWD, cString(whole), O_PATH | (follows ? 0 : flags.O_NOFOLLOW));
}

/** For the supervisor: makes the call if its file is in one of the `writable` paths. Throws with `errno` otherwise. */
export function changeFile({ name, pid, args }: HeldCall, writable: string[]): number {
  const [naming, change, flagsAt] = FILE_CALLS[name] ?? fail("ENOSYS");
  const how = flagsAt ? intOf(args[flagsAt]) : 0;
  const from = naming === "fd" || naming === "at" ? intOf(args[0]) : AT_FDCWD;
  const hasPath = naming !== "fd" && !(naming === "at" && args[1] === 0n && from !== AT_FDCWD);
  const given = hasPath ? textAt(pid, args[naming === "at" ? 1 : 0]) : null;
  const path = given === "" && how & AT_EMPTY_PATH ? null : given;

  const opened = openAs(pid, from, path, naming !== "link" && !(how & AT_SYMLINK_NOFOLLOW));
  try {
    const file = `/proc/self/fd/${opened}`;
    const place = readlinkSync(file);
    // A pipe, a socket or a file in memory that the caller has open is in no folder.
    const isAllowed = place.startsWith("/")
      ? writable.some((folder) => isInside(folder, place)) || (path === null && fstatSync(opened).nlink === 0)
      : path === null;
    return isAllowed ? change(file, args.slice(naming === "at" ? 2 : 1), pid) : fail("EPERM");
  } finally {
    syscall("close", opened);
  }
}
