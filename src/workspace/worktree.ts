import { existsSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { listTree, pathOf, type RawEntry, rawOf, withEntries } from "../repo/entries.ts";
import { type Git, gitText, probe } from "../repo/git.ts";
import { SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { availablePart } from "../repo/partial.ts";
import { makePrivateFolder } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";
import { remove } from "../system/remove.ts";
import { captureFolder } from "./capture.ts";
import { isFolder } from "./folder-state.ts";
import { initRepository } from "./own-repository.ts";

export interface Worktree {
  dir: string;
  /** What the folder holds now, as a tree of `repo.own`. The ignore rules are those that it started with. */
  capture(): Promise<string>;
  /** Puts back `.git` as it was made, whatever a command has written there. The files stay. */
  resetGit(): Promise<void>;
}

/** Makes `dir` a repository of its own, whose one commit holds `tree`. Whatever was at `dir` goes. */
export async function createWorktree(repo: Repo, whole: string, dir: string): Promise<Worktree> {
  const { tree, omitted } = await availablePart(repo, whole);
  const [excludes, entries, commit] = await Promise.all([
    userExcludes(repo),
    listTree(repo.own, tree),
    startingCommits(repo)(tree),
  ]);
  remove(dir);
  const top = { dir: makePrivateFolder(dir), objects: join(repo.ownDir, "objects"), commit, excludes };
  await createRepository(repo, top, true);
  const repositories = [top, ...(await fillSubmodules(repo, entries, repo.root, dir))];
  return {
    dir,
    async capture() {
      const captured = await captureFolder(repo, dir, { entries, excludes });
      // What a sparse clone never downloaded was not deleted.
      return omitted.length > 0
        ? withEntries(repo, repo.emptyTree, [...omitted, ...(await listTree(repo.own, captured))])
        : captured;
    },
    async resetGit() {
      for (const one of repositories.filter(({ dir }) => isFolder(dir) && realpathSync(dir) === dir)) {
        remove(join(one.dir, ".git"));
        await createRepository(repo, one, false);
      }
    },
  };
}

/** `tree`, with these files or folders as they are in `from`, and without those that `from` lacks. */
export async function withPaths(repo: Repo, tree: string, from: string, paths: string[]): Promise<string> {
  if (paths.length === 0) return tree;
  const chosen = new Set(paths.map((path) => rawOf(path).replace(/\/+$/, "")));
  const isChosen = (raw: string): boolean => chosen.has(raw) || (raw.includes("/") && isChosen(dirname(raw)));
  const [present, wanted] = await Promise.all([listTree(repo.own, tree), listTree(repo.own, from)]);
  return withEntries(repo, repo.emptyTree, [
    ...present.filter(({ raw }) => !isChosen(raw)),
    ...wanted.filter(({ raw }) => isChosen(raw)),
  ]);
}

/** One for each tree, which all its worktrees start from. */
const startingCommits = memoized((repo: Repo) =>
  memoized((tree: string) => {
    const env = { GIT_AUTHOR_NAME: "godmode", GIT_COMMITTER_NAME: "godmode", EMAIL: "godmode@localhost" };
    return gitText(repo.own, ["commit-tree", "-m", "Starting point", `${tree}^{tree}`], { env });
  }),
);

interface OneCommit {
  dir: string;
  /** The object folder that has the commit. */
  objects: string;
  commit: string;
  hasParents?: true;
  excludes: Uint8Array | string;
}

/**
 * The repository gets its own pack of that one commit. Borrowed objects would show a sandboxed command
 * the user's history and the other contestants' patches, and be out of sight once the copy is mounted.
 */
async function createRepository(repo: Repo, one: OneCommit, checksOut: boolean): Promise<Git> {
  const { dir, objects, commit, excludes } = one;
  const git = initRepository(repo, dir, { oid: commit, excludes });
  writeFileSync(join(dir, ".git/refs/heads/main"), `${commit}\n`);
  if (one.hasParents) writeFileSync(join(dir, ".git/shallow"), `${commit}\n`);
  const env = { GIT_ALTERNATE_OBJECT_DIRECTORIES: JSON.stringify(objects) };
  const pack = ["pack-objects", "--revs", "--quiet", "--window=0", "--compression=0", ".git/objects/pack/pack"];
  await Promise.all([
    git(["-c", "core.fsync=none", ...pack], { env, stdin: "HEAD\n" }),
    git(["read-tree", "--reset", ...(checksOut ? ["-u"] : []), "HEAD"], { env }),
  ]);
  return git;
}

function gitPath(repo: Repo, cwd: string, name: string): Promise<string> {
  return gitText(repo.user, ["rev-parse", "--path-format=absolute", "--git-path", name], { cwd });
}

/** The global rules and then `info/exclude`, because the later rule wins. */
const userExcludes = memoized(async (repo: Repo): Promise<Buffer> => {
  const [configured, local] = await Promise.all([
    probe(repo.user, ["config", "--path", "--get", "core.excludesFile"]),
    gitPath(repo, repo.root, "info/exclude"),
  ]);
  const { env, paths } = repo.machine;
  const global = configured ?? join(env.XDG_CONFIG_HOME || join(paths.home, ".config"), "git/ignore");
  const files = [resolve(repo.root, global), local].filter((file) => existsSync(file) && !isFolder(file));
  return Buffer.from(files.map((file) => `${readFileSync(file, "utf8").replace(/^\uFEFF/, "")}\n`).join(""));
});

/** Checks out the recorded commit of each submodule that the user has, from the user's objects. */
async function fillSubmodules(repo: Repo, entries: RawEntry[], userDir: string, dir: string): Promise<OneCommit[]> {
  const filled: OneCommit[] = [];
  for (const { oid, raw } of entries.filter(({ mode }) => mode === SUBMODULE_MODE)) {
    const [source, target] = [join(userDir, pathOf(raw)), join(dir, pathOf(raw))];
    if (!existsSync(join(source, ".git"))) continue;
    const one = {
      dir: target,
      objects: await gitPath(repo, source, "objects"),
      commit: oid,
      hasParents: true,
      excludes: "",
    } as const;
    const git = await createRepository(repo, one, true);
    filled.push(one, ...(await fillSubmodules(repo, await listTree(git, oid), source, target)));
  }
  return filled;
}
