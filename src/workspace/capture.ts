import { chmodSync, lstatSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type RawEntry, rawInput, rawOf, stageEntries } from "../repo/entries.ts";
import { type Git, GitError } from "../repo/git.ts";
import { readBlobs, SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { withScratch, writeTree } from "../repo/scratch.ts";
import { below } from "../system/remove.ts";
import { findIgnored } from "./dependencies.ts";
import { isFolder } from "./folder-state.ts";
import { holdsContent, type LfsFile } from "./lfs.ts";
import { initRepository } from "./own-repository.ts";

/** What a worktree started with. Kept in memory, where no agent can change it. */
interface Start {
  entries: RawEntry[];
  excludes: Uint8Array;
  /** Those whose content was put in place of the pointer. */
  lfsFiles: LfsFile[];
}

const TOOL_FOLDER = /(^|\/)(node_modules|__pycache__)$/;
/** Caches and virtual environments hide behind an ignore file of their own, and a new one of those is not obeyed. */
const TOOL_MARKS = ["CACHEDIR.TAG", "pyvenv.cfg"];

/** Reads nothing of the folder's `.git`, and hashes every file: a date or an index there proves nothing. */
export async function captureFolder(repo: Repo, dir: string, { entries, excludes, lfsFiles }: Start): Promise<string> {
  if (!isFolder(dir)) return repo.emptyTree;
  const tracked = new Set(entries.map(({ raw }) => raw));
  const submodules = entries.filter(({ mode }) => mode === SUBMODULE_MODE);
  const dependencies = (await findIgnored(repo, "dependencies")).map(rawOf);
  const files = listFiles(dir, foldersOf(tracked), new Set([...submodules.map(({ raw }) => raw), ...dependencies]));
  const pointers = await untouched(dir, lfsFiles, new Set(files));

  return withScratch(repo, async (scratch) => {
    const objects = join(repo.ownDir, "objects");
    const rules = initRepository(repo, scratch, { oid: repo.emptyTree, excludes });
    const added = files.filter((raw) => !tracked.has(raw));
    if (added.length > 0) await writeIgnoreFiles(repo, entries, scratch);
    const ignored = await ignoredAmong(rules, added);

    const env = { GIT_WORK_TREE: dir, GIT_OBJECT_DIRECTORY: objects };
    const git: Git = (args, options) => rules(args, { ...options, cwd: dir, env });
    await stageEntries(git, [...submodules, ...pointers.values()]);
    const stdin = rawInput(files.filter((raw) => !ignored.has(raw) && !pointers.has(raw)));
    await git(["update-index", "--add", "--replace", "-z", "--stdin"], { stdin });
    return writeTree(git);
  });
}

/** An LFS file that still has its content is recorded as the pointer that it was. */
async function untouched(dir: string, lfsFiles: LfsFile[], present: Set<string>): Promise<Map<string, RawEntry>> {
  const pointers = new Map<string, RawEntry>();
  for (const file of lfsFiles.filter(({ raw }) => present.has(raw))) {
    const path = join(dir, file.path);
    const mode = lstatSync(path).mode & 0o100 ? "100755" : "100644";
    if (await holdsContent(path, file)) pointers.set(file.raw, { ...file, mode });
  }
  return pointers;
}

function foldersOf(files: Set<string>): Set<string> {
  const folders = new Set(["."]);
  for (const file of files) for (let up = dirname(file); !folders.has(up); up = dirname(up)) folders.add(up);
  return folders;
}

/** Files and links, those of a nested repository included. Takes back any access that was removed. */
function listFiles(dir: string, trackedFolders: Set<string>, skipped: Set<string>): string[] {
  const files: string[] = [];
  const visit = (raw: string): void => {
    // `dir/.` cannot be looked at once access to `dir` is gone.
    const path = raw === "." ? dir : below(dir, raw);
    const stats = lstatSync(path);
    const needed = stats.isDirectory() ? 0o700 : 0o400;
    if (!stats.isSymbolicLink() && (stats.mode & needed) !== needed) chmodSync(path, stats.mode | needed);
    if (stats.isFile() || stats.isSymbolicLink()) files.push(raw);
    if (!stats.isDirectory()) return;
    const names = readdirSync(path, "latin1");
    const isTools = TOOL_FOLDER.test(raw) || TOOL_MARKS.some((mark) => names.includes(mark));
    if (isTools && !trackedFolders.has(raw)) return;
    for (const name of names.filter((name) => name !== ".git")) {
      const child = raw === "." ? name : `${raw}/${name}`;
      if (!skipped.has(child) || trackedFolders.has(child)) visit(child);
    }
  };
  visit(".");
  return files;
}

async function writeIgnoreFiles(repo: Repo, entries: RawEntry[], folder: string): Promise<void> {
  const lists = entries.filter(({ raw, mode }) => mode.startsWith("100") && /(^|\/)\.gitignore$/.test(raw));
  const blobs = await readBlobs(
    repo,
    lists.map(({ oid }) => oid),
  );
  for (const [at, { raw }] of lists.entries()) {
    mkdirSync(below(folder, dirname(raw)), { recursive: true });
    writeFileSync(below(folder, raw), blobs[at] ?? "");
  }
}

async function ignoredAmong(git: Git, files: string[]): Promise<Set<string>> {
  if (files.length === 0) return new Set();
  try {
    // `./` keeps a name that starts with a colon from being read as a pathspec.
    const stdin = rawInput(files.map((raw) => `./${raw}`));
    const output = await git(["check-ignore", "--no-index", "-z", "--stdin"], { stdin });
    const lines = output.toString("latin1").split("\0");
    return new Set(lines.map((line) => line.slice("./".length)));
  } catch (error) {
    if (error instanceof GitError && error.status === 1) return new Set();
    throw error;
  }
}
