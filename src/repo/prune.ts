import { existsSync, lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { subfolders } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { reposFolder } from "../system/paths.ts";
import { createGit, gitText } from "./git.ts";
import { OWN_ENV } from "./open.ts";

/** The ids of the private repositories. */
export function ownRepositories({ paths }: Machine): string[] {
  const parent = reposFolder(paths);
  return subfolders(parent).filter((id) => /^[0-9a-f]{12}$/.test(id) && existsSync(join(parent, id, "HEAD")));
}

export function looseObjects(objects: string): { oid: string; file: string }[] {
  return subfolders(objects)
    .filter((fan) => /^[0-9a-f]{2}$/.test(fan))
    .flatMap((fan) =>
      readdirSync(join(objects, fan)).map((rest) => ({ oid: fan + rest, file: join(objects, fan, rest) })),
    );
}

/**
 * The object files of a private repository, last written before `time`, that neither `trees` nor a ref leads to.
 * `git prune` would fail here whenever the user's repository has dropped an object that was borrowed from it.
 */
export async function unusedObjects(machine: Machine, id: string, trees: string[], time: number): Promise<string[]> {
  const ownDir = join(reposFolder(machine.paths), id);
  if (!subfolders(ownDir).includes("objects")) return [];
  const loose = looseObjects(join(ownDir, "objects"));
  const isOld = ({ file }: { file: string }): boolean =>
    (lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? time) < time;
  if (!loose.some(isOld)) return [];

  const git = createGit(machine, ownDir, { ...OWN_ENV, GIT_DIR: ownDir });
  const walk = ["rev-list", "--objects", "--no-object-names", "--ignore-missing", "--missing=allow-any", "--all"];
  const stdin = trees.map((tree) => `${tree}\n`).join("");
  const used = new Set((await gitText(git, [...walk, "--stdin"], { stdin })).split("\n"));
  // Dated last: git renews an object that a run has written again in the meantime.
  return loose.filter((object) => !used.has(object.oid) && isOld(object)).map(({ file }) => file);
}
