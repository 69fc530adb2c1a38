import { existsSync, lstatSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import { listTree, rawInput, rawOf, type TreeEntry, withEntries } from "../repo/entries.ts";
import { type Git, gitText, probe } from "../repo/git.ts";
import { SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { fetchFiles } from "../repo/partial.ts";
import { makePrivateFolder } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";
import { below, remove } from "../system/remove.ts";
import { captureFolder } from "./capture.ts";
import { isFolder } from "./folder-state.ts";
import { findContent, type LfsFile, lfsFilesIn, putContent } from "./lfs.ts";
import { initRepository } from "./own-repository.ts";

export interface Worktree {
  dir: string;
  /** LFS files that were left without their content. */
  pointers: string[];
  /** What the folder holds now, as a tree of `repo.own`. The ignore rules are those that it started with. */
  capture(): Promise<string>;
  /** Puts back `.git` as it was made, whatever a command has written there. The files stay. */
  resetGit(): Promise<void>;
  /** Takes files out of the folder and of its git objects. Call it before any command has run there. */
  withhold(isChosen: (path: string, inSubmodule: boolean) => boolean): Promise<Withheld>;
}

export interface Withheld {
  paths: string[];
  /** Puts back each file whose folder is still there and whose place is free, and resets git. */
  putBack(): Promise<void>;
}

/** Says whether a file may be put in place of its LFS pointer. */
type Admits = (file: string) => Promise<boolean>;

/** Makes `dir` a repository of its own, whose one commit holds `tree`. Whatever was at `dir` goes. */
export async function createWorktree(repo: Repo, tree: string, dir: string, admits?: Admits): Promise<Worktree> {
  const [excludes, entries, commit] = await Promise.all([
    userExcludes(repo),
    listTree(repo.own, tree),
    startingCommits(repo)(tree),
  ]);
  await fetchFiles(repo, entries);
  remove(dir);
  const top = { dir: makePrivateFolder(dir), objects: join(repo.ownDir, "objects"), commit, excludes };
  const repositories = await checkOut(repo, top, repo.root, admits, entries);
  async function resetGit(): Promise<void> {
    for (const one of repositories.filter(({ dir }) => isFolder(dir) && realpathSync(dir) === dir)) {
      remove(join(one.dir, ".git"));
      await hideFromStatus(await createRepository(repo, one, false), one.lfsFiles);
    }
  }
  return {
    dir,
    pointers: repositories.flatMap((one) => one.pointers.map((path) => relative(dir, join(one.dir, path)))),
    capture: () => captureFolder(repo, dir, { entries, excludes, lfsFiles: repositories[0]?.lfsFiles ?? [] }),
    resetGit,
    async withhold(isChosen) {
      const files = repositories.flatMap((one) =>
        one.entries
          .map((entry) => ({ entry, path: relative(dir, join(one.dir, entry.path)) }))
          .filter(({ entry, path }) => entry.mode.startsWith("100") && isChosen(path, one.dir !== dir))
          .filter(({ entry }) => !one.withheld?.has(entry))
          .map(({ entry, path }) => ({ path, putBack: takeOut(one, entry) })),
      );
      if (files.length > 0) await resetGit();
      return {
        paths: files.map(({ path }) => path),
        async putBack() {
          for (const file of files) file.putBack();
          if (files.length > 0) await resetGit();
        },
      };
    },
  };
}

/** Removes a file, and returns the step that writes it again. That step follows no link. */
function takeOut(one: OneCommit, entry: TreeEntry): () => void {
  const [file, folder] = [below(one.dir, entry.raw), below(one.dir, dirname(entry.raw))];
  const [content, { mode }, realFolder] = [readFileSync(file), lstatSync(file), realpathSync(folder)];
  remove(file);
  one.withheld = (one.withheld ?? new Set<TreeEntry>()).add(entry);
  return () => {
    one.withheld?.delete(entry);
    const isInPlace = existsSync(folder) && realpathSync(folder) === realFolder && lstatSync(folder).isDirectory();
    if (isInPlace && !lstatSync(file, { throwIfNoEntry: false })) writeFileSync(file, content, { mode });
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
  /** Files whose blobs the repository is to lack. */
  withheld?: Set<TreeEntry>;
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
  const lacking = [...(one.withheld ?? [])].map(({ oid }) => `^${oid}\n`).join("");
  await Promise.all([
    git(["-c", "core.fsync=none", ...pack], { env, stdin: `HEAD\n${lacking}` }),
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

interface CheckedOut extends OneCommit {
  entries: TreeEntry[];
  /** Those that have their content. */
  lfsFiles: LfsFile[];
  pointers: string[];
}

/** Checks out a commit with its LFS files, and then the recorded commit of each submodule that the user has. */
async function checkOut(
  repo: Repo,
  one: OneCommit,
  userDir: string,
  admits: Admits | undefined,
  listed?: TreeEntry[],
): Promise<CheckedOut[]> {
  const git = await createRepository(repo, one, true);
  const entries = listed ?? (await listTree(git, one.commit));
  const own: CheckedOut = { ...one, entries, lfsFiles: [], pointers: [] };
  for (const file of await lfsFilesIn(repo, one.dir, entries)) {
    const source = await findContent(repo, userDir, file.path, file);
    if (source && (!admits || (await admits(source)))) {
      putContent(source, one.dir, file);
      own.lfsFiles.push(file);
    } else own.pointers.push(file.path);
  }
  await hideFromStatus(git, own.lfsFiles);

  const all = [own];
  for (const { oid, path } of entries.filter(({ mode }) => mode === SUBMODULE_MODE)) {
    const source = join(userDir, path);
    if (!existsSync(join(source, ".git"))) continue;
    const objects = await gitPath(repo, source, "objects");
    const submodule = { dir: join(one.dir, path), objects, commit: oid, hasParents: true, excludes: "" } as const;
    all.push(...(await checkOut(repo, submodule, source, admits)));
  }
  return all;
}

/** The commit holds pointers, so git would call these files modified. */
async function hideFromStatus(git: Git, files: LfsFile[]): Promise<void> {
  if (files.length === 0) return;
  await git(["update-index", "--skip-worktree", "-z", "--stdin"], { stdin: rawInput(files.map(({ raw }) => raw)) });
}
