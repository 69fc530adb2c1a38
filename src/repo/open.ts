import { existsSync, readdirSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { Env } from "../system/environment.ts";
import { GodmodeError } from "../system/errors.ts";
import { makePrivateFolder, writePrivateFile } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { reposFolder } from "../system/paths.ts";
import { createGit, type Git, GitError, probe } from "./git.ts";

export interface Repo {
  machine: Machine;
  /** The top of this worktree. */
  root: string;
  /** The top of the main worktree; the repository's own folder when that is bare. */
  mainRoot: string;
  /** Shared by linked worktrees. */
  id: string;
  /** Null on a detached HEAD. */
  branch: string | null;
  /** Null before the first commit. */
  head: string | null;
  /** The empty tree before the first commit. */
  headTree: string;
  /** The user's repository, for reading. */
  user: Git;
  /** The private bare repository. It reads the user's objects and none of their config. */
  own: Git;
  /** The user's refs and settings over the objects of both. What it writes goes to the private repository. */
  combined: Git;
  ownDir: string;
  /** Made with `--filter`, so it may lack blobs. */
  isPartial: boolean;
  /** What is staged. It may not exist yet. */
  indexFile: string;
  emptyTree: string;
}

export const OWN_ENV: Env = { GIT_CONFIG_GLOBAL: "/dev/null", GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" };

const LOCATE = [
  ...["rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir"],
  ...["--show-object-format", "--revs-only", "HEAD", "HEAD^{tree}", "--symbolic-full-name", "HEAD"],
];

/** The top of the worktree, or null outside one. Unlike `findRepo`, it writes nothing. */
export async function workTreeRoot(machine: Machine): Promise<string | null> {
  return (await locate(createGit(machine, machine.cwd)))?.split("\n")[0] ?? null;
}

/** Null outside any repository. */
export async function findRepo(machine: Machine): Promise<Repo | null> {
  const here = createGit(machine, machine.cwd);
  const located = await locate(here);
  if (located === null) return null;

  const [root = "", gitDir = "", commonDir = "", format = "", head = null, headTree, named] = located
    .trimEnd()
    .split("\n");
  if (format !== "sha1" && format !== "sha256") {
    const message = "Cannot locate the repository: git is older than 2.34, or the folder's path holds a line break.";
    throw new GodmodeError("repo.unreadable", message, "Update git, or rename the folder.");
  }
  if (head && !headTree) {
    throw new GodmodeError("repo.unreadable", `git cannot read the current commit, ${head}.`, "Run `git fsck`.");
  }
  // rev-parse names no branch before its first commit, nor where a tag is called HEAD.
  const headRef = named ?? (await probe(here, ["symbolic-ref", "--quiet", "HEAD"])) ?? "HEAD";
  const emptyTree = new Bun.CryptoHasher(format).update("tree 0\0").digest("hex");
  const id = new Bun.CryptoHasher("sha256").update(`${format} ${commonDir}`).digest("hex").slice(0, 12);
  const ownDir = join(reposFolder(machine.paths), id);
  createOwnRepository(ownDir, join(commonDir, "objects"), format);

  // In the hooks of `git commit -a` and `git commit PATH`, what is about to be committed is in another index.
  const hookIndex = resolve(root, machine.env.GIT_INDEX_FILE ?? "");
  const packs = join(commonDir, "objects/pack");
  const commonRoot = basename(commonDir) === ".git" ? dirname(commonDir) : commonDir;
  return {
    machine,
    root,
    mainRoot: gitDir === commonDir ? root : commonRoot,
    id,
    branch: headRef === "HEAD" ? null : headRef.replace(/^refs\/heads\//, ""),
    head,
    headTree: headTree ?? emptyTree,
    user: createGit(machine, root),
    own: createGit(machine, ownDir, { ...OWN_ENV, GIT_DIR: ownDir }),
    combined: createGit(machine, root, { GIT_OBJECT_DIRECTORY: join(ownDir, "objects") }),
    ownDir,
    isPartial: existsSync(packs) && readdirSync(packs).some((name) => name.endsWith(".promisor")),
    indexFile: dirname(hookIndex) === gitDir && existsSync(hookIndex) ? hookIndex : join(gitDir, "index"),
    emptyTree,
  };
}

export async function openRepo(machine: Machine): Promise<Repo> {
  const repo = await findRepo(machine);
  if (repo) return repo;
  const hint = "Run godmode inside your project, or start a repository here with `git init`.";
  throw new GodmodeError("repo.none", `${machine.cwd} is not in a git repository.`, hint);
}

async function locate(git: Git): Promise<string | null> {
  try {
    return (await git(LOCATE)).toString();
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    if (error.stderr.includes("not a git repository (or any")) return null;
    if (/must be run in a work tree|cannot use bare repository/.test(error.stderr)) {
      const message = "This is a bare repository or a .git folder, which has no working files.";
      throw new GodmodeError("repo.bare", message, "Run godmode in a checkout; `git worktree add FOLDER` makes one.");
    }
    const trust = /git config --global --add safe\.directory .*/.exec(error.stderr);
    if (!trust) throw error;
    const message = "git refuses this repository because another user owns it.";
    throw new GodmodeError("repo.untrusted", message, `If you trust it, run: ${trust[0]}`);
  }
}

/** Written by hand: no template or hook gets in, and racing runs write the same bytes. What is lost or damaged is written again. */
function createOwnRepository(folder: string, userObjects: string, format: "sha1" | "sha256"): void {
  for (const part of ["objects/info", "objects/pack", "refs/heads"]) makePrivateFolder(join(folder, part));
  const config = [
    "[core]",
    "repositoryFormatVersion = 1",
    "bare = true",
    "attributesFile = /dev/null",
    "excludesFile = /dev/null",
    "[extensions]",
    `objectFormat = ${format}`,
    "[user]",
    "name = godmode",
    "email = godmode@localhost",
  ];
  const files = {
    config: `${config.join("\n")}\n`,
    "objects/info/alternates": `${userObjects}\n`,
    HEAD: "ref: refs/heads/main\n",
  };
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    if (!existsSync(path) || readFileSync(path, "utf8") !== content) writePrivateFile(path, content);
  }
}

/** What the work in hand is called, also on the detached HEAD of a pull request. */
export function branchName(repo: Repo): string {
  const { GITHUB_HEAD_REF, CI_MERGE_REQUEST_SOURCE_BRANCH_NAME } = repo.machine.env;
  return repo.branch ?? (GITHUB_HEAD_REF || CI_MERGE_REQUEST_SOURCE_BRANCH_NAME || "HEAD");
}

/** Where the user stands, and so where a command that they typed runs, from the top of the repository. */
export function currentSubfolder({ root, machine }: Repo): string {
  return relative(root, realpathSync(machine.cwd));
}
