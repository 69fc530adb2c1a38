// Landlock has no rule for a file's mode, owner, dates or attributes, and before ABI 6 none for signals. So seccomp
// holds those calls, and this process, which is outside the sandbox, answers them. If it dies, they fail.
import { constants } from "node:os";
import { changeFile, FILE_CALL_NAMES } from "./file-calls.ts";
import { dropPrivileges } from "./privileges.ts";
import { namesOwnProcess, SIGNAL_CALLS } from "./process-calls.ts";
import { addressOf, type HeldCall, numberOf, type Syscall, spawn, syscall, trySyscall, words } from "./syscalls.ts";

const SOCKET_VARIABLE = "GODMODE_SUPERVISOR";
const PR_SET_CHILD_SUBREAPER = 36;
const [AF_UNIX, SOCK_STREAM, SOL_SOCKET, SCM_RIGHTS] = [1, 1, 1, 1];
const [NOTIF_RECV, NOTIF_SEND, FLAG_CONTINUE] = [0xc0502100, 0xc0182101, 1];
const [POLLIN, WNOHANG, SIG_IGN, F_SETFD, FD_CLOEXEC] = [1, 1, 1, 2, 1];
/** How soon an orphan that has ended is reaped. */
const REAP_NANOSECONDS = 20e6;

const HELD: Syscall[] = [...FILE_CALL_NAMES, ...SIGNAL_CALLS, "fcntl", "prlimit64"];
const NAMES = new Map(HELD.map((name) => [numberOf(name), name]));

/** Sends or receives one open file. Returns it, or -1 if none came. */
function passFile(direction: "sendmsg" | "recvmsg", socket: number, file: number): number {
  const control = Int32Array.of(20, 0, SOL_SOCKET, SCM_RIGHTS, file, 0);
  const data = words(addressOf(new Uint8Array(1)), 1);
  syscall(direction, socket, words(0, 0, addressOf(data), 1, addressOf(control), control.byteLength, 0));
  syscall("close", socket);
  return control[4] ?? -1;
}

/** For the helper. The command must not keep the file, or it could answer its own calls. */
export function handOver(listener: number): void {
  passFile("sendmsg", Number(process.env[SOCKET_VARIABLE]), listener);
  syscall("close", listener);
}

/** 0 or a negated error number. Null lets the kernel make the call, which is safe only if it reads no path. */
function resultOf(call: HeldCall, writable: string[]): number | null {
  try {
    if (FILE_CALL_NAMES.includes(call.name)) return changeFile(call, writable);
    return namesOwnProcess(call) ? null : -constants.errno.ESRCH;
  } catch (error) {
    return (error as NodeJS.ErrnoException).errno ?? -constants.errno.EPERM;
  }
}

function answer(listener: number, writable: string[]): void {
  const request = new BigUint64Array(10);
  const fields = new Int32Array(request.buffer);
  // The caller may have been killed since.
  if (trySyscall("ioctl", listener, NOTIF_RECV, request) < 0) return;
  const [pid = 0, name] = [fields[2], NAMES.get(fields[4] ?? 0)];
  const result = name ? resultOf({ name, pid, args: [...request.subarray(4)] }, writable) : -constants.errno.ENOSYS;
  const response = words(request[0] ?? 0, 0, 0);
  new Int32Array(response.buffer).set(result === null ? [0, FLAG_CONTINUE] : [result, 0], 4);
  trySyscall("ioctl", listener, NOTIF_SEND, response);
}

/** Reaps every child that has ended. Returns the exit code of `child`, if it is one of them. */
function reap(child: number): number | null {
  const status = new Int32Array(1);
  for (;;) {
    const pid = trySyscall("wait4", -1, status, WNOHANG);
    const [bits = 0] = status;
    if (pid <= 0) return null;
    if (pid === child) return bits & 0x7f ? 128 + (bits & 0x7f) : bits >> 8;
  }
}

/** Runs the helper, answers the calls of all that it starts, and returns its exit code. */
export function supervise(writable: string[], helper: string[]): number {
  // Orphans stay descendants, and Ubuntu lets a process read the memory of no others.
  syscall("prctl", PR_SET_CHILD_SUBREAPER, 1);
  const pair = new Int32Array(2);
  syscall("socketpair", AF_UNIX, SOCK_STREAM, 0, pair);
  const [ours = 0, theirs = 0] = pair;
  syscall("fcntl", ours, F_SETFD, FD_CLOEXEC);
  const env = Object.entries({ ...process.env, [SOCKET_VARIABLE]: theirs });
  const child = spawn(
    helper,
    env.map(([name, value]) => `${name}=${value}`),
  );
  syscall("close", theirs);
  // It acts for the command, so it may do no more than the command.
  dropPrivileges();
  // What is sent to the whole group is meant for the command.
  for (const name of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM", "SIGUSR1", "SIGUSR2"] as const) {
    syscall("rt_sigaction", constants.signals[name], words(SIG_IGN, 0, 0, 0), 0, 8);
  }
  const listener = passFile("recvmsg", ours, -1);
  const ended = trySyscall("pidfd_open", child, 0);
  for (;;) {
    const waits = Int32Array.of(listener, POLLIN, ended, POLLIN);
    trySyscall("ppoll", waits, 2, words(0, REAP_NANOSECONDS));
    if (((waits[1] ?? 0) >> 16) & POLLIN) answer(listener, writable);
    const code = reap(child);
    if (code !== null) return code;
  }
}
