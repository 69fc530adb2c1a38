import { readdirSync, readFileSync } from "node:fs";

/**
 * Agents start children in sessions of their own, which no signal to a group reaches and which lose
 * their parent. What they keep is their environment, so each tree carries a mark in this variable.
 */
export const MARK_VARIABLE = "GODMODE_PROCESS";

/** Every mark of this godmode process starts with this, so that a later run can clean up after a crash. */
export const OWN_MARK = crypto.randomUUID();

interface Process {
  pid: number;
  parent: number;
  group: number;
  marked: boolean;
}

function readProc(pid: string, file: string): string {
  try {
    return readFileSync(`/proc/${pid}/${file}`, "latin1");
  } catch {
    return ""; // It has ended, or is another user's.
  }
}

/** From the state on: then come the parent and the group. */
export function statFields(pid: string): string[] {
  const stat = readProc(pid, "stat");
  return stat.slice(stat.lastIndexOf(")") + 2).split(" ");
}

export function processIds(): string[] {
  return readdirSync("/proc").filter((name) => /^\d+$/.test(name));
}

function listLinux(needle: string, olderToo: boolean): Process[] {
  const startedAt = (fields: string[]): number => Number(fields[19]);
  const since = olderToo ? 0 : startedAt(statFields("self"));
  return processIds().flatMap((pid) => {
    const fields = statFields(pid);
    if (!(startedAt(fields) >= since) || fields[0] === "Z") return [];
    const marked = readProc(pid, "environ").includes(needle);
    return [{ pid: Number(pid), parent: Number(fields[1]), group: Number(fields[2]), marked }];
  });
}

function listMac(needle: string): Process[] {
  const listing = Bun.spawnSync(["/bin/ps", "-xEww", "-o", "pid=,ppid=,pgid=,command="], { env: {} }).stdout.toString();
  return [...listing.matchAll(/^ *(\d+) +(\d+) +(\d+) (.*)$/gm)].map(([, pid, parent, group, rest = ""]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    marked: rest.includes(needle),
  }));
}

/** The live processes whose mark starts with `mark`, and `leader`, with their children and the groups that they lead. */
export function findMarked(mark: string, leader?: number): number[] {
  const needle = `${MARK_VARIABLE}=${mark}`;
  const all = process.platform === "linux" ? listLinux(needle, !mark.startsWith(OWN_MARK)) : listMac(needle);
  const found = new Set(all.filter((entry) => entry.marked || entry.pid === leader).map((entry) => entry.pid));
  for (const pid of found) {
    for (const entry of all) if (entry.parent === pid || entry.group === pid) found.add(entry.pid);
  }
  found.delete(process.pid);
  return [...found];
}

/** The command lines of this process's parent, of its parent, and so on. macOS does not say where a word ends. */
export function* ancestorCommands(pid = process.ppid): Generator<string[]> {
  if (!(pid > 0)) return;
  if (process.platform === "linux") {
    yield Buffer.from(readProc(String(pid), "cmdline"), "latin1")
      .toString()
      .split("\0")
      .slice(0, -1);
    yield* ancestorCommands(Number(statFields(String(pid))[1]));
    return;
  }
  const { stdout } = Bun.spawnSync(["/bin/ps", "-ww", "-o", "ppid=,command=", "-p", String(pid)], { env: {} });
  const [parent, ...words] = stdout.toString().trim().split(/\s+/);
  yield words;
  yield* ancestorCommands(Number(parent));
}

/** A negative `pid` names a process group. */
export function sendSignal(pid: number, signal: NodeJS.Signals): void {
  try {
    process.kill(pid, signal);
  } catch {
    // It ended by itself.
  }
}

export function killMarked(mark: string): void {
  // One may fork between the listing and the kill.
  for (let pass = 0; pass < 5; pass++) {
    const pids = findMarked(mark);
    if (pids.length === 0) return;
    for (const pid of pids) sendSignal(pid, "SIGKILL");
  }
}

/**
 * Has a process group killed the moment that this process ends, however it ends. Returns the way to call that off.
 * For macOS, which hides the environment of its own programs, so that a later run would not find their mark.
 */
export function killGroupOnExit(group: number): () => void {
  const script = 'read -r _; kill -s KILL -- "-$1"';
  const watcher = Bun.spawn(["/bin/sh", "-c", script, "sh", String(group)], {
    env: {},
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  return () => watcher.kill("SIGKILL");
}
