import { chmodSync, lstatSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { listTree, pathOf } from "../repo/entries.ts";
import { GitError } from "../repo/git.ts";
import { SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { makePrivateFolder } from "../system/files.ts";
import { parseJson } from "../system/json.ts";
import { below, remove } from "../system/remove.ts";
import { isFolder, isUntouched, scanFolder, writeStamp } from "./folder-state.ts";
import { VERBATIM } from "./own-repository.ts";

/** A checkout, and beside it the folder with its index and stamp. */
export interface CheckoutFolders {
  dir: string;
  control: string;
}

/** Exists only while the checkout is complete. */
const Stamp = v.object({ tree: v.string(), inode: v.string(), index: v.string() });

/** About 150 files. */
const SMALL_INDEX_BYTES = 14_000;

/** Makes the folder exactly `tree`, writing only what differs. */
export async function restore(repo: Repo, tree: string, folders: CheckoutFolders): Promise<void> {
  const index = (await update(repo, tree, folders)) ?? (await rebuild(repo, tree, folders));
  writeEmptyRepository(join(folders.dir, ".git"));
  await writeStamp(stampOf(folders), JSON.stringify({ tree, inode: inodeOf(folders.dir), index }));
}

/** The files that were written, added or deleted since `restore`; `.` if the whole folder or its stamp is gone. */
export async function touchedPaths(repo: Repo, tree: string, folders: CheckoutFolders): Promise<string[]> {
  const stamp = readStamp(folders);
  if (!stamp) return ["."];
  if (await isAsStamped(repo, folders, stamp.index)) return [];
  if (repo.machine.signal.aborted) return [];
  const { present, touched } = scanFolder(folders.dir, stampOf(folders));
  const written = touched.filter((entry) => !entry.isFolder);
  const deleted = (await listTree(repo.own, tree)).filter(
    ({ raw, mode }) => !present.has(mode === SUBMODULE_MODE ? `${raw}/` : raw),
  );
  return [...written, ...deleted].map(({ raw }) => pathOf(raw)).sort();
}

function isAsStamped(repo: Repo, folders: CheckoutFolders, index: string): Promise<boolean> {
  const indexBytes = lstatSync(join(folders.control, index), { throwIfNoEntry: false })?.size ?? Infinity;
  return isUntouched(repo.machine, folders.dir, stampOf(folders), indexBytes < SMALL_INDEX_BYTES);
}

/** Returns the index's name, or null if the checkout has to be built anew. */
async function update(repo: Repo, tree: string, folders: CheckoutFolders): Promise<string | null> {
  const stamp = readStamp(folders);
  if (!stamp) return null;
  const isClean = await isAsStamped(repo, folders, stamp.index);
  repo.machine.signal.throwIfAborted();
  const touched = isClean ? [] : scanFolder(folders.dir, stampOf(folders)).touched;
  remove(stampOf(folders));
  if (isClean && stamp.tree === tree) return stamp.index;
  if (!lstatSync(join(folders.control, stamp.index), { throwIfNoEntry: false })?.isFile()) return null;

  // A touched folder goes whole: if it was moved here, the files in it still look untouched.
  for (const { raw } of touched.toReversed()) remove(below(folders.dir, raw));
  chmodSync(folders.dir, 0o700);
  try {
    // `-m` looks only at the files that differ between the trees; `--reset` also brings back the missing ones.
    await readTree(repo, folders, stamp.index, [isClean ? "-m" : "--reset", tree]);
    return stamp.index;
  } catch (error) {
    if (error instanceof GitError) return null;
    throw error;
  }
}

async function rebuild(repo: Repo, tree: string, folders: CheckoutFolders): Promise<string> {
  for (const folder of [folders.control, folders.dir]) {
    remove(folder);
    makePrivateFolder(folder);
  }
  // A new name, because the git of a killed run may still be about to write the old one.
  const index = `index-${crypto.randomUUID()}`;
  await readTree(repo, folders, index, ["--reset", tree]);
  return index;
}

/** Runs in a repository of its own, so that no setting or attribute from anywhere else applies. */
async function readTree(repo: Repo, { dir, control }: CheckoutFolders, index: string, args: string[]): Promise<void> {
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

function stampOf(folders: CheckoutFolders): string {
  return join(folders.control, "seal");
}

function inodeOf(dir: string): string {
  return String(lstatSync(dir, { bigint: true }).ino);
}

/** Null unless the folder is still the one that was stamped. */
function readStamp(folders: CheckoutFolders): v.InferOutput<typeof Stamp> | null {
  if (!isFolder(folders.dir) || !isFolder(folders.control)) return null;
  if (!lstatSync(stampOf(folders), { throwIfNoEntry: false })?.isFile()) return null;
  const stamp = parseJson(Stamp, readFileSync(stampOf(folders), "utf8"));
  return stamp?.inode === inodeOf(folders.dir) ? stamp : null;
}
