import { chmodSync, lstatSync, readdirSync, rmdirSync, rmSync, unlinkSync } from "node:fs";

/** `raw` has one character per byte. */
export function below(dir: string | Buffer, raw: string): Buffer {
  return Buffer.concat([Buffer.from(dir), Buffer.from(`/${raw}`, "latin1")]);
}

/** Lists a folder, first taking back the access that an agent may have removed. */
export function openFolder(folder: string | Buffer): string[] {
  if ((lstatSync(folder).mode & 0o700) !== 0o700) chmodSync(folder, 0o700);
  return readdirSync(folder, "latin1");
}

function removeByHand(path: string | Buffer): void {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) {
    for (const name of openFolder(path)) removeByHand(below(path, name));
    rmdirSync(path);
  } else if (stats) unlinkSync(path);
}

/** Removes a file, a link (never its target) or a folder, read-only parts included. */
export function remove(path: string | Buffer): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    // Slower, but it takes back any access that was removed.
    removeByHand(path);
  }
}
