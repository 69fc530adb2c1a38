import { chmodSync, lstatSync, readdirSync, rmdirSync, statSync, unlinkSync, writeFileSync } from "node:fs";
import { inheritable } from "../system/environment.ts";
import type { Machine } from "../system/machine.ts";
import { runProcess } from "../system/process.ts";

// A file's change time moves with every write, rename and chmod, and no program can set it back.
// So whatever is newer than the seal was touched, whether git would ignore it or not.

/** Returns once the file system's clock has moved on, so that no later write shares the seal's time. */
export async function writeSeal(seal: string, content: string): Promise<void> {
  writeFileSync(seal, content, { mode: 0o600 });
  const { mtimeNs } = statSync(seal, { bigint: true });
  for (;;) {
    chmodSync(seal, 0o600);
    if (statSync(seal, { bigint: true }).ctimeNs !== mtimeNs) return;
    await Bun.sleep(1);
  }
}

/**
 * False means: look closely. Large checkouts are searched side by side, in other processes;
 * a small one takes less time to search than a process takes to start.
 */
export async function isUntouched(machine: Machine, dir: string, seal: string, isSmall: boolean): Promise<boolean> {
  if (isSmall) {
    const isTopUntouched = lstatSync(dir, { bigint: true }).ctimeNs <= statSync(seal, { bigint: true }).mtimeNs;
    return isTopUntouched && survey(dir, seal).touched.length === 0;
  }
  const argv = ["find", ".", "-path", "./.git", "-prune", "-o", "-cnewer", seal, "-print"];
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

export interface Survey {
  /** Paths, with one character per byte, of all that is there. A folder's ends in a slash. */
  present: Set<string>;
  touched: { raw: string; isFolder: boolean }[];
}

/** Looks at everything but the top `.git`, and follows no link. */
export function survey(dir: string, seal: string): Survey {
  const sealed = statSync(seal, { bigint: true }).mtimeNs;
  const found: Survey = { present: new Set(), touched: [] };
  const visit = (prefix: string): void => {
    for (const name of openFolder(below(dir, prefix))) {
      const raw = prefix + name;
      const stats = raw === ".git" ? undefined : lstatSync(below(dir, raw), { bigint: true, throwIfNoEntry: false });
      if (!stats) continue;
      found.present.add(stats.isDirectory() ? `${raw}/` : raw);
      if (stats.ctimeNs > sealed) found.touched.push({ raw, isFolder: stats.isDirectory() });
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
