import { accessSync, constants, existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { isInside } from "../../system/paths.ts";

// Back ends follow no link and know no exception. These functions turn a wish into such a plain list.

/** The paths in a folder. None if it is missing, or closed to the user. */
export function entriesOf(folder: string): string[] {
  try {
    accessSync(folder, constants.X_OK);
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return [];
  }
}

/** The links on the way to a path, and last what it really is. Nothing for a path that does not exist. */
export function withLinks(path: string): string[] {
  if (!existsSync(path)) return [];
  if (path === "/") return [path];
  const above = withLinks(dirname(path));
  const here = join(above.pop() ?? "/", basename(path));
  if (!lstatSync(here).isSymbolicLink()) return [...above, here];
  const onward = withLinks(resolve(dirname(here), readlinkSync(here)));
  return [...above, here, ...onward.slice(0, -1), realpathSync(here)];
}

/** Leaves out the hidden paths, by granting their siblings in place of each folder above them. */
export function without(grants: string[], hidden: string[]): string[] {
  return grants.flatMap((path) => {
    const below = hidden.filter((one) => `${one}/`.startsWith(join(path, "/")));
    if (below.length === 0) return [path];
    return below.includes(path) ? [] : without(entriesOf(path), below);
  });
}

/** Those that no other one covers. */
export function outermost(paths: string[]): string[] {
  const all = new Set(paths);
  const isCovered = (path: string): boolean => path !== "/" && (all.has(dirname(path)) || isCovered(dirname(path)));
  return [...all].filter((path) => !isCovered(path));
}

export function outside(paths: string[], folders: string[]): string[] {
  return paths.filter((path) => !folders.some((folder) => isInside(folder, path)));
}

/** What only its owner or group may read, such as `/etc/shadow`. */
export function privateFilesIn(folder: string): string[] {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink()) return [];
    if ((lstatSync(path).mode & 0o004) === 0) return [path];
    return entry.isDirectory() ? privateFilesIn(path) : [];
  });
}
