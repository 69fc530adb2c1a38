import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Git } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";
import { memoized } from "../system/memoized.ts";

export interface Borrowed {
  /** The object folder to read from. */
  objects: string;
  /** Any object id, whose length tells the hash. */
  oid: string;
  excludes: Uint8Array | string;
}

/** Makes `dir` the working tree of an empty repository that converts no file, and returns git for it. */
export function initRepository(repo: Repo, dir: string, { objects, oid, excludes }: Borrowed): Git {
  const gitDir = join(dir, ".git");
  const config = [
    ...["[core]", `repositoryFormatVersion = ${oid.length === 64 ? 1 : 0}`, "bare = false", "fileMode = true"],
    ...["excludesFile = /dev/null", "fsmonitor = false"],
    ...(oid.length === 64 ? ["[extensions]", "objectFormat = sha256"] : []),
    ...["[user]", "name = godmode", "email = godmode@localhost", "[commit]", "gpgSign = false", "[gc]", "auto = 0"],
  ];
  const files = {
    HEAD: "ref: refs/heads/main\n",
    config: `${config.join("\n")}\n`,
    "objects/info/alternates": `${objects}\n`,
    "info/exclude": excludes,
    "info/attributes": "* -text -eol -filter -ident -working-tree-encoding\n",
  };
  mkdirSync(join(gitDir, "refs/heads"), { recursive: true });
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(gitDir, name)), { recursive: true });
    writeFileSync(join(gitDir, name), content);
  }
  const env = { GIT_DIR: gitDir, GIT_WORK_TREE: dir };
  return (args, options) => repo.own(args, { cwd: dir, ...options, env: { ...env, ...options?.env } });
}

/** Its path has one character per byte, so that a name in any encoding survives. */
export interface RawEntry {
  mode: string;
  oid: string;
  raw: string;
}

export const rawOf = (path: string): string => Buffer.from(path).toString("latin1");
export const pathOf = (raw: string): string => Buffer.from(raw, "latin1").toString();

export function rawInput(lines: string[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1");
}

const listings = memoized((git: Git) => memoized((tree: string) => readListing(git, tree)));

/** `tree` is an object id, so it is listed only once. */
export async function listRaw(git: Git, tree: string): Promise<RawEntry[]> {
  return [...(await listings(git)(tree))];
}

async function readListing(git: Git, tree: string): Promise<RawEntry[]> {
  const listing = (await git(["ls-tree", "-r", "-z", "--full-tree", tree])).toString("latin1");
  return [...listing.matchAll(/(\d+) \w+ (\w+)\t([^\0]+)\0/g)].map(([, mode = "", oid = "", raw = ""]) => ({
    mode,
    oid,
    raw,
  }));
}

/** A later entry replaces an earlier one that is in its way. */
export async function stageEntries(git: Git, entries: RawEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const stdin = rawInput(entries.map(({ mode, oid, raw }) => `${mode} ${oid}\t${raw}`));
  await git(["update-index", "-z", "--replace", "--index-info"], { stdin });
}
