import type { Change, FileChange } from "../repo/change.ts";
import { listTree } from "../repo/entries.ts";
import { MAX_FILE_BYTES, readBlobs, SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { GodmodeError } from "../system/errors.ts";
import { memoized } from "../system/memoized.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { createMasker } from "./credentials.ts";
import { excludedBy } from "./exclusions.ts";
import { type NumberedLine, removedLines } from "./patch.ts";
import { LINK_MODE, writeReaderTree } from "./reader-tree.ts";
import { type AddedCredential, type Shown, type ShownFile, showFile } from "./shown-file.ts";

export type { AddedCredential, ShownFile };

/** A change and its snapshot, as a reader may see them. */
export interface View {
  files: ShownFile[];
  /** Those that the change adds. */
  credentials: AddedCredential[];
  /** Every path that can be cited, deleted files included. */
  paths(): Promise<string[]>;
  /** Null for what is secret, binary, too large, no regular file, or not in the snapshot. */
  text(path: string): Promise<string | null>;
  /** The masked lines that the change removed, numbered as in the old file. */
  removed(path: string): NumberedLine[];
  /** The tree for `leaseCheckout`. */
  readerTree(): Promise<string>;
}

/** `exclude` holds `.gitignore` patterns, on top of the well-known lockfiles. */
export async function viewChange(repo: Repo, change: Change, changes: FileChange[], exclude: string[]): Promise<View> {
  const [shown, entries] = await Promise.all([showFiles(repo, changes, exclude), listTree(repo.own, change.tree)]);
  const files = shown.map(({ file }) => file);
  const changed = new Map(files.map((file) => [file.path, file]));
  const secret = new Set(files.filter((file) => file.hidden === "secret").map((file) => file.path));
  const replaced = new Map(
    shown.flatMap(({ file, replacement }) => (replacement && file.newOid ? [[file.newOid, replacement] as const] : [])),
  );

  async function readText(path: string): Promise<string | null> {
    const file = changed.get(path);
    if (file && (file.hidden !== "excluded" || file.opaque)) return file.text;
    const entry = entries.find((candidate) => candidate.path === path);
    if (!entry || entry.mode === LINK_MODE || entry.mode === SUBMODULE_MODE || isSecretFile(path)) return null;
    const content = replaced.get(entry.oid) ?? (await readBlobs(repo, [entry.oid]))[0];
    return content && content.length <= MAX_FILE_BYTES && !content.includes(0) ? content.toString() : null;
  }

  return {
    files,
    credentials: shown.flatMap(({ credentials }) => credentials),
    paths: memoized(async () => [
      ...new Set([...entries.map(({ path }) => path), ...files.map((file) => file.oldPath ?? file.path)]),
    ]),
    text: memoized(readText),
    removed(path) {
      const file = changed.get(path) ?? files.find(({ oldPath }) => oldPath === path);
      return removedLines(file?.patch ?? "");
    },
    readerTree: memoized(() => writeReaderTree(repo, change.tree, entries, { secret, replaced })),
  };
}

async function showFiles(repo: Repo, changes: FileChange[], exclude: string[]): Promise<Shown[]> {
  const blobs = await readVersions(repo, changes);
  const isExcluded = excludedBy(exclude);
  const mask = await createMasker([...blobs.values()].map((blob) => blob?.toString("latin1") ?? ""));
  return changes.map((change) => {
    const [before = null, after = null] = [change.oldOid, change.newOid].map((oid) => blobs.get(oid ?? ""));
    if (change.newOid && !after && !change.opaque && change.mode !== SUBMODULE_MODE) {
      const hint = "Run `git fsck`; in a partial clone, check the file out first.";
      throw new GodmodeError("repo.object_missing", `git cannot read the new content of ${change.path}.`, hint);
    }
    return showFile(change, before, after, isExcluded, mask);
  });
}

/** Both sides of each file, but for those over the limit. Only an opaque file can be, so only it is measured. */
async function readVersions(repo: Repo, changes: FileChange[]): Promise<Map<string, Buffer | null>> {
  const oidsOf = (some: FileChange[]): string[] =>
    some.flatMap(({ oldOid, newOid }) => [oldOid, newOid]).filter((oid) => oid !== null);
  const wanted = new Set(oidsOf(changes));
  const unsure = oidsOf(changes.filter((change) => change.opaque));
  if (unsure.length > 0) {
    const sizes = await repo.own(["cat-file", "--batch-check"], { stdin: `${unsure.join("\n")}\n` });
    for (const [oid = "", , size] of sizes
      .toString()
      .split("\n")
      .map((line) => line.split(" "))) {
      if (Number(size) > MAX_FILE_BYTES) wanted.delete(oid);
    }
  }
  const oids = [...wanted];
  const blobs = await readBlobs(repo, oids);
  return new Map(oids.map((oid, at) => [oid, blobs[at] ?? null]));
}
