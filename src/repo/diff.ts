import { dirname } from "node:path";
import { Exit, GodmodeError } from "../system/errors.ts";
import { sum } from "../system/sum.ts";
import type { Change, FileChange } from "./change.ts";
import { GitError, type GitOptions, gitText, probe, records } from "./git.ts";
import { MAX_FILE_BYTES, readBlobs, SUBMODULE_MODE } from "./objects.ts";
import type { Repo } from "./open.ts";
import { withTreeIndex } from "./scratch.ts";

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

type Trees = Pick<Change, "baseTree" | "tree" | "baseCommit"> & Partial<Change>;

const DIFF_TREE = ["diff-tree", "-r", "-z", "--raw", "--ignore-submodules=none"];

export async function diffChange(repo: Repo, { baseTree, tree, baseCommit }: Trees): Promise<FileChange[]> {
  if (baseTree === tree) return [];
  // Exact renames need no content, so this listing is quick at any size.
  const listed = parseRaw((await repo.own([...DIFF_TREE, "-M100%", baseTree, tree])).toString()).changes;
  if (listed.length > MAX_CHANGED_FILES)
    throw tooLarge(`touches ${listed.length} files; the limit is ${MAX_CHANGED_FILES}`);
  const attributesFrom = baseCommit && (await hasDiffAttributes(repo, baseCommit, listed)) ? baseCommit : null;
  const output = await printDiff(repo, baseTree, tree, attributesFrom).catch(async (error: unknown) => {
    // If content is missing, measuring it says why.
    if (error instanceof GitError) await findOversized(repo, listed);
    throw error;
  });

  const { changes, rest } = parseRaw(output.toString());
  const patches = rest ? rest.split(/(?<=\n)(?=diff --git )/) : [];
  if (patches.length !== sum(changes.map(patchCount))) {
    const message = "git's diff does not match its list of changed files.";
    throw new GodmodeError("git.unreadable", message, "Report this, with the output of `git --version`.", Exit.fault);
  }
  // git prints no hunk of a file over the limit, unless an attribute tells it to.
  const mayBeOversized = attributesFrom !== null || patches.some((patch) => !patch.includes("\n@@ "));
  const oversized = mayBeOversized ? await findOversized(repo, listed) : new Set<null>();
  let next = 0;
  return changes.map((change) => {
    const parts = patches.slice(next, next + patchCount(change));
    next += parts.length;
    return toFileChange(change, parts, oversized);
  });
}

function printDiff(repo: Repo, baseTree: string, tree: string, attributesFrom: string | null): Promise<Buffer> {
  // Over the threshold, git calls a file binary without reading it.
  const args = ["-c", `core.bigFileThreshold=${MAX_FILE_BYTES}`, ...DIFF_TREE, "-M", "--patch", baseTree, tree];
  const options: GitOptions = {
    limit: {
      bytes: MAX_DIFF_BYTES,
      error: tooLarge(`has a diff of over ${MAX_DIFF_BYTES / 1e6} MB, which is the limit`),
    },
  };
  // A bare repository reads no attributes. Given an empty working tree, it takes them from the index.
  return attributesFrom
    ? withTreeIndex(repo, attributesFrom, (git, cwd) => git(args, { ...options, cwd, env: { GIT_WORK_TREE: cwd } }))
    : repo.own(args, options);
}

function tooLarge(problem: string): GodmodeError {
  const hint = "Add generated files to .gitignore, or choose a smaller target, such as `staged` or `file PATH`.";
  return new GodmodeError("change.too_large", `The change ${problem}.`, hint);
}

function parseRaw(output: string): { changes: RawChange[]; rest: string } {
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
      oldPath: from ?? path,
      path,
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
  const sizes = await gitText(repo.own, ["cat-file", "--buffer", "--batch-check=%(objectsize)"], {
    stdin: blobs.join("\n"),
  });
  if (sizes.includes("missing")) {
    const message = "This clone lacks the content of some changed files, as a partial clone (--filter) does.";
    throw new GodmodeError("repo.partial", message, "Run `git diff` on the same commits once, which fetches it.");
  }
  const bytes = sizes.split("\n");
  return new Set(blobs.filter((_, index) => Number(bytes[index]) > MAX_FILE_BYTES));
}

async function hasDiffAttributes(repo: Repo, commit: string, changes: RawChange[]): Promise<boolean> {
  const files = new Set([".gitattributes"]);
  for (const path of changes.flatMap((change) => [change.oldPath, change.path])) {
    for (let folder = dirname(path); folder.length > 0 && !/^[./]$/.test(folder); folder = dirname(folder)) {
      files.add(`${folder}/.gitattributes`);
    }
  }
  const contents = await readBlobs(
    repo,
    [...files].map((file) => `${commit}:${file}`),
  );
  return contents.some((content) => content?.includes("diff") || content?.includes("binary"));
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
  const hunks = parts.map((part) => (part.includes("\n@@ ") ? part.slice(part.indexOf("\n@@ ")) : "")).join("");
  const count = (sign: string): number => hunks.split(`\n${sign}`).length - 1;
  return { ...file, patch: parts.join(""), added: count("+"), removed: count("-") };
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
