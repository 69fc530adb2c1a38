import { mkdtempSync, readdirSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../system/files.ts";
import { DAY_MS } from "../system/time.ts";
import { type Git, gitText } from "./git.ts";
import type { Repo } from "./open.ts";

const ABANDONED_AFTER_MS = DAY_MS;

/** Lends an empty private folder, and removes those that crashed runs left. */
export async function withScratch<T>(repo: Repo, use: (folder: string) => Promise<T>): Promise<T> {
  const parent = makePrivateFolder(join(repo.ownDir, "scratch"));
  for (const old of readdirSync(parent).map((name) => join(parent, name))) {
    const touched = statSync(old, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - touched > ABANDONED_AFTER_MS) rmSync(old, { recursive: true, force: true });
  }
  const folder = mkdtempSync(join(parent, "index-"));
  try {
    return await use(folder);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/** Lends the private repository with `tree` in a temporary index. */
export function withTreeIndex<T>(repo: Repo, tree: string, use: (git: Git, folder: string) => Promise<T>): Promise<T> {
  return withScratch(repo, async (folder) => {
    const env = { GIT_INDEX_FILE: join(folder, "index") };
    const git: Git = (args, options) => repo.own(args, { ...options, env: { ...env, ...options?.env } });
    await git(["read-tree", tree]);
    return use(git, folder);
  });
}

/** A partial clone lacks blobs that its trees name. */
export function writeTree(git: Git): Promise<string> {
  return gitText(git, ["write-tree", "--missing-ok"]);
}
