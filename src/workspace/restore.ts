import { chmodSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { listTree, pathOf } from "../repo/entries.ts";
import { GitError } from "../repo/git.ts";
import { SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { makePrivateFolder } from "../system/files.ts";
import { parseJson } from "../system/json.ts";
import { below, isFolder, isUntouched, remove, survey, writeSeal } from "./folder-state.ts";
import { VERBATIM } from "./own-repository.ts";

/** A checkout, and beside it the folder with its index and seal. */
export interface Place {
  dir: string;
  control: string;
}

/** Exists only while the checkout is complete. */
const Seal = v.object({ tree: v.string(), inode: v.string(), index: v.string() });

/** About 150 files. */
const SMALL_INDEX_BYTES = 14_000;

/** Makes the folder exactly `tree`, writing only what differs. */
export async function restore(repo: Repo, tree: string, place: Place): Promise<void> {
  const index = (await update(repo, tree, place)) ?? (await rebuild(repo, tree, place));
  writeEmptyRepository(join(place.dir, ".git"));
  await writeSeal(sealOf(place), JSON.stringify({ tree, inode: inodeOf(place.dir), index }));
}

/** The files that were written, added or deleted since `restore`; `.` if the whole folder or its seal is gone. */
export async function touchedPaths(repo: Repo, tree: string, place: Place): Promise<string[]> {
  const seal = readSeal(place);
  if (!seal) return ["."];
  if (await isAsSealed(repo, place, seal.index)) return [];
  if (repo.machine.signal.aborted) return [];
  const { present, touched } = survey(place.dir, sealOf(place));
  const written = touched.filter((entry) => !entry.isFolder);
  const deleted = (await listTree(repo.own, tree)).filter(
    ({ raw, mode }) => !present.has(mode === SUBMODULE_MODE ? `${raw}/` : raw),
  );
  return [...written, ...deleted].map(({ raw }) => pathOf(raw)).sort();
}

function isAsSealed(repo: Repo, place: Place, index: string): Promise<boolean> {
  const indexBytes = lstatSync(join(place.control, index), { throwIfNoEntry: false })?.size ?? Infinity;
  return isUntouched(repo.machine, place.dir, sealOf(place), indexBytes < SMALL_INDEX_BYTES);
}

/** Returns the index's name, or null if the checkout has to be built anew. */
async function update(repo: Repo, tree: string, place: Place): Promise<string | null> {
  const seal = readSeal(place);
  if (!seal) return null;
  const isClean = await isAsSealed(repo, place, seal.index);
  repo.machine.signal.throwIfAborted();
  const touched = isClean ? [] : survey(place.dir, sealOf(place)).touched;
  remove(sealOf(place));
  if (isClean && seal.tree === tree) return seal.index;
  if (!lstatSync(join(place.control, seal.index), { throwIfNoEntry: false })?.isFile()) return null;

  // A touched folder goes whole: if it was moved here, the files in it still look untouched.
  for (const { raw } of touched.toReversed()) remove(below(place.dir, raw));
  chmodSync(place.dir, 0o700);
  try {
    // `-m` looks only at the files that differ between the trees; `--reset` also brings back the missing ones.
    await readTree(repo, place, seal.index, [isClean ? "-m" : "--reset", tree]);
    return seal.index;
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}

async function rebuild(repo: Repo, tree: string, place: Place): Promise<string> {
  for (const folder of [place.control, place.dir]) {
    remove(folder);
    makePrivateFolder(folder);
  }
  // A new name, because the git of a killed run may still be about to write the old one.
  const index = `index-${crypto.randomUUID()}`;
  await readTree(repo, place, index, ["--reset", tree]);
  return index;
}

/** Runs in a repository of its own, so that no setting or attribute from anywhere else applies. */
async function readTree(repo: Repo, { dir, control }: Place, index: string, args: string[]): Promise<void> {
  const gitDir = join(control, "git");
  const format = repo.emptyTree.length === 64 ? "sha256" : "sha1";
  writeEmptyRepository(gitDir);
  writeFileSync(
    join(gitDir, "config"),
    `[core]\nrepositoryFormatVersion = 1\n[extensions]\nobjectFormat = ${format}\n`,
  );
  writeFileSync(join(makePrivateFolder(join(gitDir, "info")), "attributes"), VERBATIM);
  const env = {
    GIT_DIR: gitDir,
    GIT_WORK_TREE: dir,
    GIT_INDEX_FILE: join(control, index),
    GIT_OBJECT_DIRECTORY: join(repo.ownDir, "objects"),
  };
  await repo.own(["read-tree", "-u", ...args], { cwd: dir, env });
}

function writeEmptyRepository(gitDir: string): void {
  remove(gitDir);
  for (const part of ["", "objects", "refs"]) mkdirSync(join(gitDir, part));
  writeFileSync(join(gitDir, "HEAD"), "ref: refs/heads/main\n");
}

function sealOf(place: Place): string {
  return join(place.control, "seal");
}

function inodeOf(dir: string): string {
  return String(lstatSync(dir, { bigint: true }).ino);
}

/** Null unless the folder is still the one that was sealed. */
function readSeal(place: Place): v.InferOutput<typeof Seal> | null {
  if (!isFolder(place.dir) || !isFolder(place.control)) return null;
  if (!lstatSync(sealOf(place), { throwIfNoEntry: false })?.isFile()) return null;
  const seal = parseJson(Seal, readFileSync(sealOf(place), "utf8"));
  return seal?.inode === inodeOf(place.dir) ? seal : null;
}
