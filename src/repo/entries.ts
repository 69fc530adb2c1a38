import { memoized } from "../system/memoized.ts";
import { type Git, gitText } from "./git.ts";
import type { Repo } from "./open.ts";
import { withTreeIndex, writeTree } from "./scratch.ts";

/** A file, link or submodule. Its path has one character per byte, so that a name in any encoding can go back to git. */
export interface RawEntry {
  mode: string;
  oid: string;
  raw: string;
}

export interface TreeEntry extends RawEntry {
  path: string;
}

const NOT_ASCII = /[\x80-\xff]/;

export const rawOf = (path: string): string => Buffer.from(path).toString("latin1");
export const pathOf = (raw: string): string => (NOT_ASCII.test(raw) ? Buffer.from(raw, "latin1").toString() : raw);

/** A path for the git commands that read one to a line. */
export function quoted(path: string): string {
  return `"${path.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n")}"`;
}

export function rawInput(lines: string[]): Buffer {
  return Buffer.from(lines.map((line) => `${line}\0`).join(""), "latin1");
}

async function readListing(git: Git, tree: string): Promise<TreeEntry[]> {
  const listing = (await git(["ls-tree", "-r", "-z", "--full-tree", tree])).toString("latin1");
  return listing
    .split("\0")
    .slice(0, -1)
    .map((record) => {
      const tab = record.indexOf("\t");
      const raw = record.slice(tab + 1);
      return { path: pathOf(raw), raw, mode: record.slice(0, 6), oid: record.slice(tab - tree.length, tab) };
    });
}

const listings = memoized((git: Git) => memoized((tree: string) => readListing(git, tree)));

/** `tree` is the full id of a tree or a commit, so it is listed only once. */
export async function listTree(git: Git, tree: string): Promise<TreeEntry[]> {
  return [...(await listings(git)(tree))];
}

/** A later entry replaces an earlier one that is in its way. */
export async function stageEntries(git: Git, entries: RawEntry[]): Promise<void> {
  if (entries.length === 0) return;
  const stdin = rawInput(entries.map(({ mode, oid, raw }) => `${mode} ${oid}\t${raw}`));
  await git(["update-index", "-z", "--replace", "--index-info"], { stdin });
}

/** `tree` with these entries in it, where mode 0 takes one out. */
export async function withEntries(repo: Repo, tree: string, entries: RawEntry[]): Promise<string> {
  if (entries.length === 0) return tree;
  return withTreeIndex(repo, tree, async (git) => {
    await stageEntries(git, entries);
    return writeTree(git);
  });
}

export function writeBlob(repo: Repo, content: string | Uint8Array): Promise<string> {
  return gitText(repo.own, ["hash-object", "-w", "--stdin"], { stdin: content });
}
