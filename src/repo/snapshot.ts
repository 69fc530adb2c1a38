import { copyFileSync, existsSync, lstatSync, realpathSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { GodmodeError } from "../system/errors.ts";
import { isInside } from "../system/paths.ts";
import { quoted, type TreeEntry } from "./entries.ts";
import { type Git, GitError, gitText, records } from "./git.ts";
import { SUBMODULE_MODE } from "./objects.ts";
import type { Repo } from "./open.ts";
import { withScratch, writeTree } from "./scratch.ts";
import { checkedOutSubmodules, isEdited } from "./submodules.ts";

export interface Snapshot {
  tree: string;
  /** See `Change.leftOut`. */
  leftOut: string[];
}

type IndexEntry = Omit<TreeEntry, "raw">;

/** The tree that `git add -A && git commit` would record. */
export function snapshotWorktree(repo: Repo): Promise<Snapshot> {
  return withIndexCopy(repo, async (git) => {
    await addSubmodules(repo, git);
    const unborn = await addAll(git);
    const [tree, hidden] = await Promise.all([writeTree(git), findHiddenEdits(repo, git)]);
    return { tree, leftOut: [...unborn, ...hidden].sort() };
  });
}

/** The tree that `git commit` would record. */
export function snapshotIndex(repo: Repo): Promise<string> {
  return withIndexCopy(repo, writeTree).catch((error: unknown) => {
    if (!(error instanceof GitError && error.stderr.includes(": unmerged ("))) throw error;
    const hint = "Resolve them and `git add` the files, or use the target `uncommitted`.";
    throw new GodmodeError("repo.conflicts", "The index holds unresolved conflicts.", hint);
  });
}

/** Lends the user's repository, with their filters and ignore rules, but with every write sent to the private one. */
function withIndexCopy<T>(repo: Repo, use: (git: Git) => Promise<T>): Promise<T> {
  return withScratch(repo, async (folder) => {
    const index = join(folder, "index");
    const original = statSync(repo.indexFile, { throwIfNoEntry: false });
    if (original) {
      copyFileSync(repo.indexFile, index);
      // git rereads files that are as new as the index. A fresh date would hide a same-size edit of that second.
      const seconds = Math.floor(original.mtimeMs / 1000);
      utimesSync(index, seconds, seconds);
    }
    const env = { GIT_INDEX_FILE: index, GIT_OBJECT_DIRECTORY: join(repo.ownDir, "objects") };
    const lfs = ["-c", `lfs.storage=${join(folder, "lfs")}`];
    const git: Git = (args, options) => repo.user([...lfs, ...args], { ...options, env });
    await leaveOutOwnFolders(repo, git);
    return use(git);
  });
}

/** The state and the cache may lie in the repository, as in CI or where the home folder is one. */
async function leaveOutOwnFolders({ machine, root }: Repo, git: Git): Promise<void> {
  const own = [machine.paths.state, machine.paths.cache].filter(existsSync).map((folder) => realpathSync(folder));
  const inside = own.filter((folder) => folder !== root && isInside(root, folder));
  if (inside.length === 0) return;
  const lists = inside.map((folder) => join(folder, ".gitignore"));
  for (const list of lists) if (!existsSync(list)) writeFileSync(list, "*\n");
  // They may have been staged before they were ignored.
  await git(["--literal-pathspecs", "reset", "-q", "--", ...inside.map((folder) => relative(root, folder))]);
}

/** Records their commits, and marks them so that `git add` runs no git inside them: see `isEdited`. */
async function addSubmodules({ root }: Repo, git: Git): Promise<void> {
  const stdin = (await checkedOutSubmodules(git, root)).map((path) => `${path}\0`).join("");
  if (!stdin) return;
  for (const flag of ["--ignore-skip-worktree-entries", "--assume-unchanged"])
    await git(["update-index", flag, "-z", "--stdin"], { stdin });
}

/** Returns the nested repositories that have no commit, which git cannot record. */
async function addAll(git: Git): Promise<string[]> {
  try {
    await git(["add", "--all", "--sparse", "--ignore-errors"]);
    return [];
  } catch (error) {
    if (!(error instanceof GitError) || error.status !== 1) throw error;
    const remaining = records(await git(["ls-files", "-z", "--others", "--exclude-standard"]));
    const complaints = error.stderr.split("\n").filter((line) => /^(error|fatal):/.test(line));
    const onlyNested = complaints.every((line) => /\/'( does not have a commit checked out)?$/.test(line));
    if (!onlyNested || remaining.length === 0) throw error;
    return remaining.map((path) => path.replace(/\/$/, ""));
  }
}

async function findHiddenEdits(repo: Repo, git: Git): Promise<string[]> {
  const listing = (await git(["ls-files", "-z", "-v", "--stage"])).toString();
  // The tag is H unless the entry is marked assume-unchanged or skip-worktree.
  const unusual = [...`\0${listing}`.matchAll(/\0(?!H 1[02])\S (\d+) (\w+) 0\t([^\0]+)/g)];
  const entries = unusual.map(([, mode = "", oid = "", path = ""]) => ({ mode, oid, path }));
  const submodules = entries.filter((entry) => entry.mode === SUBMODULE_MODE);
  const marked = entries.filter((entry) => entry.mode.startsWith("100") && isFile(join(repo.root, entry.path)));
  return (await Promise.all([editedFiles(git, marked), editedSubmodules(repo, submodules)])).flat();
}

function isFile(path: string): boolean {
  try {
    return lstatSync(path).isFile();
  } catch {
    return false; // Outside a sparse checkout.
  }
}

async function editedFiles(git: Git, files: IndexEntry[]): Promise<string[]> {
  if (files.length === 0) return [];
  const stdin = files.map(({ path }) => `${quoted(path)}\n`).join("");
  const oids = (await gitText(git, ["hash-object", "--stdin-paths"], { stdin })).split("\n");
  return files.filter((file, index) => file.oid !== oids[index]).map((file) => file.path);
}

async function editedSubmodules({ machine, root }: Repo, submodules: IndexEntry[]): Promise<string[]> {
  const edited: string[] = [];
  for (const { path } of submodules) if (await isEdited(machine, join(root, path))) edited.push(path);
  return edited;
}
