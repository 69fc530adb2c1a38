import { existsSync, realpathSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../system/environment.ts";
import type { Machine } from "../system/machine.ts";
import { configEnv, createGit, type Git, records } from "./git.ts";
import { SUBMODULE_MODE } from "./objects.ts";

/** git follows no link to one. A file system may spell the same folder in another case. */
function isCheckedOut(folder: string): boolean {
  return (
    existsSync(join(folder, ".git")) &&
    realpathSync(folder).toLowerCase().normalize() === folder.toLowerCase().normalize()
  );
}

/** The submodules and nested repositories in the index of `root`, those with a conflict included. */
export async function checkedOutSubmodules(git: Git, root: string): Promise<string[]> {
  const listing = (await git(["ls-files", "-z", "--stage"])).toString();
  const entries = `\0${listing}`.matchAll(new RegExp(`\0${SUBMODULE_MODE} \\w+ \\d\t([^\0]+)`, "g"));
  return [...new Set(Array.from(entries, ([, path = ""]) => path))].filter((path) => isCheckedOut(join(root, path)));
}

/** Turns off the filters that the repository's own config defines. The user's global ones stay. */
async function withoutOwnFilters(git: Git): Promise<Env> {
  const listing = records(await git(["config", "-z", "--list", "--name-only", "--show-scope"]));
  const isOwn = (index: number): boolean => ["local", "worktree"].includes(listing[index - 1] ?? "");
  const keys = listing.filter((key, index) => key.startsWith("filter.") && isOwn(index));
  return configEnv(keys.map((key) => [key, ""]));
}

/**
 * Whether a submodule or nested repository holds uncommitted work. git itself would ask under that one's config, which
 * lies among the working files: a model in its host's sandbox could have a filter there run outside it.
 */
export async function isEdited(machine: Machine, folder: string): Promise<boolean> {
  if (!isCheckedOut(folder)) return false;
  const git = createGit(machine, folder, { GIT_DIR: ".git" });
  const env = await withoutOwnFilters(git);
  if ((await git(["status", "--porcelain", "--no-renames", "--ignore-submodules=dirty"], { env })).length > 0)
    return true;
  const nested = await checkedOutSubmodules(git, folder);
  return (await Promise.all(nested.map((path) => isEdited(machine, join(folder, path))))).includes(true);
}
