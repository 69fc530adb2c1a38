import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_FILE_BYTES } from "../../repo/objects.ts";
import type { ShellResult } from "../../workspace/shell.ts";
import { removeWorktree } from "../../workspace/worktree.ts";
import { type Arena, checkIn, openSite, type Site } from "../arena.ts";

export async function withSite<T>(arena: Arena, tree: string, use: (site: Site) => Promise<T>): Promise<T> {
  const site = await openSite(arena, tree);
  try {
    return await use(site);
  } finally {
    removeWorktree(site.dir);
  }
}

/** A failed set-up stands in for the command, which then never runs. */
export async function runAt(arena: Arena, site: Site, command: string): Promise<ShellResult> {
  return site.setupFailure ?? checkIn(arena, site.dir, command);
}

/** Runs a command where nothing has run before. */
export function runOn(arena: Arena, tree: string, command: string): Promise<ShellResult> {
  return withSite(arena, tree, (site) => runAt(arena, site, command));
}

/** Empty for what is missing, large or no plain file. */
export function textAt(dir: string, path: string): string {
  const stats = lstatSync(join(dir, path), { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(join(dir, path), "utf8") : "";
}
