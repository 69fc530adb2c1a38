import { chmodSync, constants, copyFileSync, existsSync, lstatSync, readFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { TreeEntry } from "../repo/entries.ts";
import { gitText, probe, records } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";
import { memoized } from "../system/memoized.ts";

// git-lfs is never run: it would write to the user's store, and reach for the network.

const MAX_POINTER_BYTES = 1024;
const POINTER_START = /^version https:\/\/(?:git-lfs|hawser)\.github\.com\/spec\/v1\r?\n/;

export interface Pointer {
  hash: string;
  size: number;
}

export type LfsFile = TreeEntry & Pointer;

export function pointerIn(bytes: Buffer): Pointer | null {
  const text = bytes.length < MAX_POINTER_BYTES ? bytes.toString("latin1") : "";
  const [, hash, size] = /^oid sha256:([0-9a-f]{64})\r?\nsize (\d+)/m.exec(text) ?? [];
  return hash && POINTER_START.test(text) ? { hash, size: Number(size) } : null;
}

export async function holdsContent(file: string, { hash, size }: Pointer): Promise<boolean> {
  if (!existsSync(file) || !lstatSync(file).isFile() || Bun.file(file).size !== size) return false;
  const hasher = new Bun.CryptoHasher("sha256");
  for await (const chunk of Bun.file(file).stream()) hasher.update(chunk);
  return hasher.digest("hex") === hash;
}

const storeOf = memoized((repo: Repo) =>
  memoized(async (cwd: string) => {
    const [gitFolder, configured] = await Promise.all([
      gitText(repo.user, ["rev-parse", "--path-format=absolute", "--git-common-dir"], { cwd }),
      probe(repo.user, ["config", "lfs.storage"], { cwd }),
    ]);
    return resolve(gitFolder, configured || "lfs", "objects");
  }),
);

/** The file in the LFS store, or else the working file, that has what the pointer names. `userDir` may be a submodule. */
export async function findContent(repo: Repo, userDir: string, path: string, pointer: Pointer): Promise<string | null> {
  const { hash } = pointer;
  const stored = join(await storeOf(repo)(userDir), hash.slice(0, 2), hash.slice(2, 4), hash);
  for (const file of [stored, join(userDir, path)]) if (await holdsContent(file, pointer)) return file;
  return null;
}

/** The pointers in a new checkout of `entries` that git would replace. */
export async function lfsFilesIn(repo: Repo, dir: string, entries: TreeEntry[]): Promise<LfsFile[]> {
  const files = entries.filter(({ mode }) => mode.startsWith("100"));
  const read = (path: string, limit = Infinity): Buffer => {
    const stats = lstatSync(join(dir, path), { throwIfNoEntry: false });
    return stats?.isFile() && stats.size < limit ? readFileSync(join(dir, path)) : Buffer.alloc(0);
  };
  if (!files.some(({ path }) => basename(path) === ".gitattributes" && read(path).includes("filter=lfs"))) return [];

  // The checkout's own repository turns every filter off, so the private one is asked.
  const stdin = files.map(({ path }) => `./${path}\0`).join("");
  const options = { stdin, cwd: dir, env: { GIT_WORK_TREE: dir } };
  const fields = records(await repo.own(["check-attr", "--stdin", "-z", "filter"], options));
  return files.flatMap((file, at) => {
    const pointer = fields[3 * at + 2] === "lfs" && pointerIn(read(file.path, MAX_POINTER_BYTES));
    return pointer ? [{ ...file, ...pointer }] : [];
  });
}

export function putContent(source: string, dir: string, { path, mode }: LfsFile): void {
  copyFileSync(source, join(dir, path), constants.COPYFILE_FICLONE);
  chmodSync(join(dir, path), mode === "100755" ? 0o755 : 0o644);
}
