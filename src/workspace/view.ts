import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Change, FileChange, ResolvedChange } from "../repo/change.ts";
import { diffChange, diffTexts } from "../repo/diff.ts";
import { listTree } from "../repo/entries.ts";
import { createGit, GitError, gitText, records } from "../repo/git.ts";
import { MAX_FILE_BYTES, readBlobs, SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { withTreeIndex } from "../repo/scratch.ts";
import { digest } from "../system/digest.ts";
import { escapeBytes, isText } from "../system/escaped.ts";
import { memoized } from "../system/memoized.ts";
import { type Need, readVersions } from "./contents.ts";
import { coverageByName, coverageOf, isRead, type Policy } from "./coverage.ts";
import { createMasker, maskCredentials } from "./credentials.ts";
import { matchedBy, secretUnless, withConfigFolder } from "./exclusions.ts";
import { addedRanges, type NumberedLine, removedLines } from "./patch.ts";
import { LINK_MODE, writeReaderTree } from "./reader-tree.ts";
import {
  type AddedCredential,
  blobsToMask,
  CONTEXT_LINES,
  contextLinesOf,
  needsOwnDiff,
  type ReadFile,
  type Shown,
  type ShownFile,
  showFile,
  textsOf,
} from "./shown-file.ts";

export type { AddedCredential, ShownFile };

const MAX_SUBJECTS = 20;

/** A change and its snapshot, as a reader may see them. */
export interface View {
  files: ShownFile[];
  /** Names the base and all that reviewers read. A waived or unseen file, there or not, makes no difference. */
  digest: string;
  /** Those that the change adds. */
  credentials: AddedCredential[];
  /** Changed files that a reader can open, and whose text the pack leaves out: notebooks and generated files. */
  unsent: Buffer[];
  /** Every path that can be cited, deleted files included. */
  paths(): Promise<string[]>;
  /** Null for what is secret, excluded, no text, no regular file, not in the snapshot, or large and unchanged. */
  text(path: string): Promise<string | null>;
  /** The masked lines that the change removed, numbered as in the old file. */
  removed(path: string): NumberedLine[];
  /** The first and last line of each run that the change added; null for a file that is waived or unseen. */
  added(path: string): [number, number][] | null;
  /** The tree for `leaseCheckout`. */
  readerTree(): Promise<string>;
}

/** What differs between two trees, under the base commit's attributes. `configured` is the `exclude` setting. */
export async function viewChange(
  repo: Repo,
  change: Change & Partial<ResolvedChange>,
  configured: string[],
): Promise<View> {
  const exclude = withConfigFolder(repo, configured);
  const policyCommit = policyCommitOf(change);
  const [changes, entries, marksGenerated] = await Promise.all([
    diffChange(repo, change, CONTEXT_LINES),
    listTree(repo.own, change.tree),
    policyCommit !== null && mentionsGenerated(repo, policyCommit),
  ]);
  const generated =
    policyCommit && marksGenerated ? await generatedPaths(repo, policyCommit, changes) : new Set<string>();
  const policy: Policy = {
    isExcluded: matchedBy(exclude),
    isGenerated: (path) => generated.has(path),
    isSecret: secretUnless(exclude),
  };
  const shown = await showFiles(repo, changes, policy);
  const files = shown.map(({ file }) => file);
  const changed = new Map(files.map((file) => [file.path, file]));
  const secret = new Set(changes.filter((file) => isSecret(file, policy)).map(({ path }) => path));
  const replaced = new Map(
    shown.flatMap(({ file, replacement }) => (replacement && file.newOid ? [[file.newOid, replacement] as const] : [])),
  );

  async function readText(path: string): Promise<string | null> {
    const file = changed.get(path);
    if (file && (file.text !== null || file.opaque)) return file.text;
    const entry = entries.find((candidate) => candidate.path === path);
    if (!entry || entry.mode === LINK_MODE || entry.mode === SUBMODULE_MODE) return null;
    if (secret.has(path) || policy.isSecret(path) || policy.isExcluded(path)) return null;
    const [content] = await readBlobs(repo, [entry.oid]);
    if (!content || content.length > MAX_FILE_BYTES || !isText(content)) return null;
    return escapeBytes((await maskCredentials(content.toString("latin1"))).text);
  }

  return {
    files,
    digest: digest([
      change.baseTree,
      files.filter(isRead).map(({ path, oldPath, mode, newOid }) => [path, oldPath, mode, newOid]),
    ]),
    credentials: shown.flatMap(({ credentials }) => credentials),
    unsent: shown.flatMap(({ unsent }) => unsent ?? []),
    paths: memoized(async () => [
      ...new Set([...entries.map(({ path }) => path), ...files.map((file) => file.oldPath ?? file.path)]),
    ]),
    text: memoized(readText),
    removed(path) {
      const file = changed.get(path) ?? files.find(({ oldPath }) => oldPath === path);
      return removedLines(file?.patch ?? "");
    },
    added(path) {
      const file = changed.get(path);
      return file && !isRead(file) ? null : addedRanges(file?.patch ?? "");
    },
    readerTree: memoized(() => writeReaderTree(repo, change.tree, entries, { secret, replaced, exclude })),
  };
}

function isSecret({ path, oldPath = path }: FileChange, policy: Policy): boolean {
  return policy.isSecret(path) || policy.isSecret(oldPath);
}

async function showFiles(repo: Repo, changes: FileChange[], policy: Policy): Promise<Shown[]> {
  const needOf = (change: FileChange): Need => {
    const coverage = coverageByName(change, policy);
    if (!coverage) return "text";
    return coverage.reason === "deleted" ? "start" : "nothing";
  };
  const files = (await readVersions(repo, changes, needOf)).map((versions, at): ReadFile => {
    const change = changes[at] as FileChange;
    const coverage = coverageOf(change, policy, versions.after?.form ?? "binary");
    return { ...versions, change, coverage, isSecret: isSecret(change, policy) };
  });

  for (const [contextLines, group] of Map.groupBy(files.filter(needsOwnDiff), contextLinesOf)) {
    const diffs = await diffTexts(repo, group.map(textsOf), contextLines);
    for (const [at, file] of group.entries()) file.hunks = diffs[at];
  }
  for (const file of files) {
    if (file.coverage.reason === "submodule") file.subjects = await newSubjects(repo, file.change);
  }
  const mask = await createMasker(
    files.flatMap(blobsToMask).map((blob) => blob.toString("latin1")),
    repo.machine.signal,
  );
  return files.map((file) => showFile(file, mask));
}

/** Most projects mark nothing, which spares them an index of the whole base. */
async function mentionsGenerated(repo: Repo, commit: string): Promise<boolean> {
  const lists = (await listTree(repo.own, commit)).filter(({ path }) => basename(path) === ".gitattributes");
  const contents = await readBlobs(
    repo,
    lists.map(({ oid }) => oid),
  );
  return contents.some((content) => content?.includes("linguist-generated"));
}

/** The changed paths that the commit marks `linguist-generated`. */
async function generatedPaths(repo: Repo, commit: string, changes: FileChange[]): Promise<Set<string>> {
  const stdin = changes.map(({ path, oldPath = path }) => `${path}\0${oldPath}\0`).join("");
  const fields = records(
    await withTreeIndex(repo, commit, (git) =>
      git(["check-attr", "--cached", "--stdin", "-z", "linguist-generated"], { stdin }),
    ),
  );
  return new Set(fields.filter((_, at) => at % 3 === 0 && /^(set|true)$/.test(fields[at + 2] ?? "")));
}

/** Empty where the clone lacks the submodule or those commits. */
async function newSubjects(repo: Repo, { path, oldOid, newOid }: FileChange): Promise<string> {
  const folder = join(repo.root, path);
  if (!newOid || !existsSync(join(folder, ".git"))) return "";
  const range = oldOid ? [`-${MAX_SUBJECTS}`, `${oldOid}..${newOid}`] : ["-1", newOid];
  const log = await gitText(createGit(repo.machine, folder), ["log", "--format=%s", ...range, "--"]).catch(
    (error: unknown) => {
      if (error instanceof GitError) return "";
      throw error;
    },
  );
  const subjects = (await maskCredentials(log)).text.split("\n").filter(Boolean);
  return subjects.map((subject) => JSON.stringify(subject.slice(0, 200))).join(", ");
}

/** A change that is only two trees, such as a patch that an agent wrote, is under the rules of its base. */
export function policyCommitOf({
  baseCommit,
  policyCommit = baseCommit,
}: Change & Partial<ResolvedChange>): string | null {
  return policyCommit;
}
