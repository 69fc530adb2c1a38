import { chmodSync, existsSync, lstatSync, readFileSync, realpathSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_FILE_BYTES } from "../repo/objects.ts";
import { inheritable } from "../system/environment.ts";
import type { Machine } from "../system/machine.ts";
import { isInside } from "../system/paths.ts";
import { runProcess } from "../system/process.ts";
import { below, openFolder } from "../system/remove.ts";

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

export function isFolder(path: string): boolean {
  return lstatSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
}

/** A file of a copy in which code may have run. Empty if it is missing, large, no plain file or behind a link that leads out. */
export function textIn(dir: string, path: string): string {
  const file = existsSync(join(dir, path)) && realpathSync(join(dir, path));
  if (!file || !isInside(dir, file)) return "";
  const stats = lstatSync(file);
  return stats.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(file, "utf8") : "";
}
