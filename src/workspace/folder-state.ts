import { chmodSync, lstatSync, readdirSync, rmdirSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { inheritable } from "../system/environment.ts";
import type { Machine } from "../system/machine.ts";
import { runProcess } from "../system/process.ts";

// A file's change time moves with every write, rename and chmod, and no program can set it back.
// So whatever is newer than the stamp was touched, whether git would ignore it or not.

/** Returns once the file system's clock has moved on, so that no later write shares the stamp's time. */
export async function writeStamp(stamp: string, content: string): Promise<void> {
  writeFileSync(stamp, content, { mode: 0o600 });
  const { mtimeNs } = statSync(stamp, { bigint: true });
  for (;;) {
    chmodSync(stamp, 0o600);
    if (statSync(stamp, { bigint: true }).ctimeNs !== mtimeNs) return;
    await Bun.sleep(1);
  }
}

/**
 * False means: look closely. Large checkouts are searched side by side, in other processes;
 * a small one takes less time to search than a process takes to start.
 */
export async function isUntouched(machine: Machine, dir: string, stamp: string, isSmall: boolean): Promise<boolean> {
  if (isSmall) {
    const isTopUntouched = lstatSync(dir, { bigint: true }).ctimeNs <= statSync(stamp, { bigint: true }).mtimeNs;
    return isTopUntouched && scanFolder(dir, stamp).touched.length === 0;
  }
  const argv = ["find", ".", "-path", "./.git", "-prune", "-o", "-cnewer", stamp, "-print"];
  try {
    const found = await runProcess(argv, {
      cwd: dir,
      env: inheritable(machine.env),
      signal: machine.signal,
      tidy: true,
    });
    return found.code === 0 && found.stdout.length === 0;
  } catch {
    return false;
  }
}

export interface FolderScan {
  /** Paths, with one character per byte, of all that is there. A folder's ends in a slash. */
  present: Set<string>;
  touched: { raw: string; isFolder: boolean }[];
}

/** Looks at everything but the top `.git`, and follows no link. */
export function scanFolder(dir: string, stamp: string): FolderScan {
  const stamped = statSync(stamp, { bigint: true }).mtimeNs;
  const found: FolderScan = { present: new Set(), touched: [] };
  const visit = (prefix: string): void => {
    for (const name of openFolder(below(dir, prefix))) {
      const raw = prefix + name;
      const stats = raw === ".git" ? undefined : lstatSync(below(dir, raw), { bigint: true, throwIfNoEntry: false });
      if (!stats) continue;
      found.present.add(stats.isDirectory() ? `${raw}/` : raw);
      if (stats.ctimeNs > stamped) found.touched.push({ raw, isFolder: stats.isDirectory() });
      if (stats.isDirectory()) visit(`${raw}/`);
    }
  };
  visit("");
  return found;
}

export function below(dir: string | Buffer, raw: string): Buffer {
  return Buffer.concat([Buffer.from(dir), Buffer.from(`/${raw}`, "latin1")]);
}

/** Lists a folder, first taking back the access that an agent may have removed. */
function openFolder(folder: string | Buffer): string[] {
  if ((lstatSync(folder).mode & 0o700) !== 0o700) chmodSync(folder, 0o700);
  return readdirSync(folder, "latin1");
}

/** Removes a file, a link (never its target) or a folder, read-only parts included. */
export function remove(path: string | Buffer): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    for (const name of openFolder(path)) remove(below(path, name));
    rmdirSync(path);
  } else if (stats) unlinkSync(path);
}

export function isFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}
