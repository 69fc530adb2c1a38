import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Exit, GodmodeError } from "../system/errors.ts";
import { escapeBytes } from "../system/escaped.ts";
import { sum } from "../system/sum.ts";
import type { Change, FileChange } from "./change.ts";
import { pathOf } from "./entries.ts";
import { GitError, type GitOptions, gitText, probe, records } from "./git.ts";
import { MAX_FILE_BYTES, SUBMODULE_MODE } from "./objects.ts";
import type { Repo } from "./open.ts";
import { withScratch } from "./scratch.ts";

const MAX_CHANGED_FILES = 20_000;
export const MAX_DIFF_BYTES = 100_000_000;

/** One record of `git diff-tree --raw`. */
interface RawChange {
  oldMode: string;
  newMode: string;
  oldOid: string | null;
  newOid: string | null;
  letter: string;
  oldPath: string;
  path: string;
}

const DIFF_TREE = ["diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none"];
const DIFF_LIMIT: GitOptions["limit"] = {
  bytes: MAX_DIFF_BYTES,
  error: tooLarge(`has a diff of over ${MAX_DIFF_BYTES / 1e6} MB, which is the limit`),
};

/** Each changed file with its patch, as git sees it. No attribute applies: the private repository is bare. */
export async function diffChange(
  repo: Repo,
  { baseTree, tree }: Pick<Change, "baseTree" | "tree"> & Partial<Change>,
  contextLines = 3,
): Promise<FileChange[]> {
  if (baseTree === tree) return [];
  // Exact renames need no content, so this listing is quick at any size.
  const listed = parseRaw(await repo.own([...DIFF_TREE, "-M100%", baseTree, tree])).changes;
  if (listed.length > MAX_CHANGED_FILES)
    throw tooLarge(`touches ${listed.length} files; the limit is ${MAX_CHANGED_FILES}`);
  // Over the threshold, git calls a file binary without reading it.
  const args = ["-c", `core.bigFileThreshold=${MAX_FILE_BYTES}`, ...DIFF_TREE, "-M", `-U${contextLines}`];
  const output = await repo.own([...args, baseTree, tree], { limit: DIFF_LIMIT }).catch(async (error: unknown) => {
    // If content is missing, measuring it says why.
    if (error instanceof GitError) await findOversized(repo, listed);
    throw error;
  });

  const { changes, rest } = parseRaw(output);
  const patches = splitPatches(rest);
  if (patches.length !== sum(changes.map(patchCount))) {
    const message = "git's diff does not match its list of changed files.";
    throw new GodmodeError("git.unreadable", message, "Report this, with the output of `git --version`.", Exit.fault);
  }
  const mayBeOversized = patches.some((patch) => !patch.includes("\n@@ "));
  const oversized = mayBeOversized ? await findOversized(repo, listed) : new Set<null>();
  let next = 0;
  return changes.map((change) => {
    const parts = patches.slice(next, next + patchCount(change));
    next += parts.length;
    return toFileChange(change, parts, oversized);
  });
}

/** The hunks between each pair of texts, whatever their size or bytes, from one run of git. */
export async function diffTexts(repo: Repo, pairs: [Buffer, Buffer][], contextLines: number): Promise<string[]> {
  if (pairs.length === 0) return [];
  const output = await withScratch(repo, (cwd) => {
    for (const [side, folder] of ["old", "new"].entries()) {
      mkdirSync(join(cwd, folder));
      for (const [at, pair] of pairs.entries()) writeFileSync(join(cwd, folder, String(at)), pair[side] ?? "");
    }
    const args = ["diff", "--no-index", "--text", "--no-renames", `-U${contextLines}`, "old", "new"];
    return repo.own(args, { cwd, limit: DIFF_LIMIT }).catch((error: unknown) => {
      if (error instanceof GitError && error.status === 1 && error.stderr === "") return error.stdout;
      throw error;
    });
  });
  const hunks = pairs.map(() => "");
  for (const patch of splitPatches(output.toString("latin1"))) {
    hunks[Number.parseInt(patch.slice("diff --git a/old/".length), 10)] = hunksOf(patch);
  }
  return hunks;
}

function splitPatches(bytes: string): string[] {
  return bytes ? bytes.split(/(?<=\n)(?=diff --git )/).map(escapeBytes) : [];
}

function hunksOf(patch: string): string {
  const start = patch.indexOf("\n@@ ");
  return start < 0 ? "" : patch.slice(start + 1);
}

export function countLines(hunks: string): Pick<FileChange, "added" | "removed"> {
  const count = (sign: string): number => hunks.split(`\n${sign}`).length - 1;
  return { added: count("+"), removed: count("-") };
}

function tooLarge(problem: string): GodmodeError {
  const hint = "Add generated files to .gitignore, or choose a smaller target, such as `staged` or `file PATH`.";
  return new GodmodeError("change.too_large", `The change ${problem}.`, hint);
}

/** `rest` has one character for each byte. */
function parseRaw(bytes: Buffer): { changes: RawChange[]; rest: string } {
  const output = bytes.toString("latin1");
  const record = /:(\d+) (\d+) (\w+) (\w+) (?:R\d+\0([^\0]+)|([A-Z]))\0([^\0]+)\0/y;
  const present = (oid = ""): string | null => (/^0+$/.test(oid) ? null : oid);
  const changes: RawChange[] = [];
  let end = 0;
  for (let match = record.exec(output); match; match = record.exec(output)) {
    const [, oldMode = "", newMode = "", oldOid, newOid, from, letter = "R", path = ""] = match;
    changes.push({
      oldMode,
      newMode,
      oldOid: present(oldOid),
      newOid: present(newOid),
      letter,
      oldPath: pathOf(from ?? path),
      path: pathOf(path),
    });
    end = record.lastIndex;
  }
  return { changes, rest: output.slice(end + 1) };
}

/** git shows a file that became a link, or the like, as a deletion and an addition. */
function patchCount(change: RawChange): number {
  return change.letter === "T" ? 2 : 1;
}

async function findOversized(repo: Repo, changes: RawChange[]): Promise<Set<string | null>> {
  const blobs = changes
    .flatMap((change) => [
      change.oldMode !== SUBMODULE_MODE && change.oldOid,
      change.newMode !== SUBMODULE_MODE && change.newOid,
    ])
    .filter((oid) => typeof oid === "string");
  const sizes = await blobSizes(repo, blobs);
  return new Set(blobs.filter((oid) => (sizes.get(oid) ?? 0) > MAX_FILE_BYTES));
}

export async function blobSizes(repo: Repo, oids: string[]): Promise<Map<string, number>> {
  if (oids.length === 0) return new Map();
  const sizes = await gitText(repo.own, ["cat-file", "--buffer", "--batch-check=%(objectsize)"], {
    stdin: oids.join("\n"),
  });
  if (sizes.includes("missing")) {
    const message = "This clone lacks the content of some changed files, as a partial clone (--filter) does.";
    throw new GodmodeError("repo.partial", message, "Run `git diff` on the same commits once, which fetches it.");
  }
  return new Map(sizes.split("\n").map((size, at) => [oids[at] ?? "", Number(size)]));
}

const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

function toFileChange(change: RawChange, parts: string[], oversized: Set<string | null>): FileChange {
  const { path, oldPath, oldOid, newOid, letter } = change;
  const file = {
    path,
    ...(letter === "R" && { oldPath }),
    status: STATUSES[letter] ?? "modified",
    oldOid,
    newOid,
    mode: newOid ? change.newMode : change.oldMode,
  };
  const isTooLarge = oversized.has(oldOid) || oversized.has(newOid);
  if (isTooLarge || parts.some((part) => part.includes("\nBinary files "))) {
    const patch = parts.map((part) => part.replace(/(?<=\n)(--- |Binary files ).*/s, "")).join("");
    return { ...file, opaque: isTooLarge ? "too_large" : "binary", patch, added: 0, removed: 0 };
  }
  return { ...file, patch: parts.join(""), ...countLines(parts.map(hunksOf).join("")) };
}

/** The names of the files that differ; none if git no longer has the earlier tree. */
export async function changedPaths(repo: Repo, earlier: string, tree: string): Promise<string[]> {
  if ((await probe(repo.own, ["cat-file", "-e", earlier])) === null) return [];
  return records(await repo.own(["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", earlier, tree]));
}

/** A binary-safe patch that `git apply` takes. */
export function patchBetween(repo: Repo, from: string, to: string): Promise<Buffer> {
  return repo.own(["diff-tree", "-r", "-p", "-M", "--binary", "--full-index", from, to]);
}
