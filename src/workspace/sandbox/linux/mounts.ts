import { existsSync, lstatSync, mkdirSync, readlinkSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import type { Mount, Overlay, Policy } from "../policy.ts";
import { AT_FDCWD, O_CLOEXEC, syscall, trySyscall, words } from "./syscalls.ts";

const MS_NOSUID_NODEV = 6;
const MS_BIND_REC = 0x5000;
const MNT_DETACH = 2;
const AT_EMPTY_PATH = 0x1000;
const AT_RECURSIVE = 0x8000;
const OPEN_TREE_CLONE = 1;
const MOVE_MOUNT_F_EMPTY_PATH = 4;
const MOUNT_ATTR_RDONLY = 1;
const SIOCSIFFLAGS = 0x8914;
const IFF_UP_RUNNING = 0x41;

const LINKS = {
  "/dev/fd": "/proc/self/fd",
  "/dev/stdin": "/proc/self/fd/0",
  "/dev/stdout": "/proc/self/fd/1",
  "/dev/stderr": "/proc/self/fd/2",
  "/dev/ptmx": "pts/ptmx",
};

export function mountCopy({ from, at }: Mount): void {
  syscall("mount", from, at, 0, MS_BIND_REC, 0);
}

export function startLoopback(): void {
  const request = Buffer.alloc(40);
  request.write("lo");
  request.writeUInt16LE(IFF_UP_RUNNING, 16);
  syscall("ioctl", syscall("socket", 2, 2 | O_CLOEXEC, 0), SIOCSIFFLAGS, request);
}

/** Where the kernel or the file system has no overlays, the cache just starts empty. */
function overlay({ from, at, layers }: Overlay): void {
  const [lower, own] = [from, layers].map((path) => path.replace(/[\\,:]/g, "\\$&"));
  trySyscall(
    "mount",
    "overlay",
    at,
    "overlay",
    0,
    `userxattr,lowerdir=${lower},upperdir=${own}/up,workdir=${own}/work`,
  );
}

function link(target: string, path: string): void {
  mkdirSync(dirname(path), { recursive: true });
  if (!lstatSync(path, { throwIfNoEntry: false })) symlinkSync(target, path);
}

/** Takes hold of a path now, and returns the step that puts it in the new root. */
function take({ from, at }: Mount, isWritable: boolean): () => void {
  const stats = lstatSync(from, { throwIfNoEntry: false });
  if (!stats) return () => {};
  if (stats.isSymbolicLink()) return link.bind(null, readlinkSync(from), at);
  const tree = syscall("open_tree", AT_FDCWD, from, OPEN_TREE_CLONE | AT_RECURSIVE | O_CLOEXEC);
  if (!isWritable)
    syscall("mount_setattr", tree, "", AT_EMPTY_PATH | AT_RECURSIVE, words(MOUNT_ATTR_RDONLY, 0, 0, 0), 32);
  return () => {
    mkdirSync(stats.isDirectory() ? at : dirname(at), { recursive: true });
    if (!existsSync(at)) writeFileSync(at, "");
    syscall("move_mount", tree, "", AT_FDCWD, at, MOVE_MOUNT_F_EMPTY_PATH);
  };
}

/** Moves into a new root that holds what the policy grants, and nothing else. */
export function enterNewRoot(policy: Policy): void {
  for (const cache of policy.overlays) overlay(cache);
  const inPlace = (path: string): Mount => ({ from: path, at: path });
  const grants: [Mount, isWritable: boolean][] = [
    // A device on a read-only mount can be written to, but not chmod-ed.
    ...[...policy.read, ...policy.devices].map((path): [Mount, boolean] => [inPlace(path), false]),
    ...[...policy.write.map(inPlace), policy.copy].map((mount): [Mount, boolean] => [mount, true]),
    // Even with no capabilities, root could change the kernel's settings through /proc.
    [inPlace("/proc"), process.getuid?.() !== 0],
  ];
  const steps = grants.sort(([a], [b]) => a.at.length - b.at.length).map((grant) => take(...grant));

  // The old root goes first, so that no link left in the copy can lead a later step into it.
  syscall("mount", "tmpfs", "/dev", "tmpfs", MS_NOSUID_NODEV, "mode=755");
  process.chdir("/dev");
  syscall("pivot_root", ".", ".");
  syscall("umount2", ".", MNT_DETACH);
  process.chdir("/");

  for (const folder of ["/tmp", "/var/tmp", "/dev/shm"]) {
    mkdirSync(folder, { recursive: true });
    syscall("mount", "tmpfs", folder, "tmpfs", MS_NOSUID_NODEV, 0);
  }
  mkdirSync("/dev/pts");
  syscall("mount", "devpts", "/dev/pts", "devpts", 0, "newinstance,ptmxmode=0666");
  for (const [path, target] of Object.entries(LINKS)) link(target, path);
  for (const step of steps) step();
  // A write outside then fails, and is not silently lost.
  syscall("mount_setattr", AT_FDCWD, "/", 0, words(MOUNT_ATTR_RDONLY, 0, 0, 0), 32);
}
