import type { Database } from "bun:sqlite";
import { existsSync, realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import type { Target } from "../repo/change.ts";
import { listTree } from "../repo/entries.ts";
import type { Repo } from "../repo/open.ts";
import { loadChangeIn } from "../review/change.ts";
import type { TrackedIssue } from "../review/issues/follow.ts";
import { type Unreviewed, unseenIssue } from "../review/unreviewed.ts";
import { findIssue, saveIssue } from "../store/issues.ts";
import { runFolder } from "../store/runs.ts";
import { newestRound } from "../store/tasks.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { RECORD_FILE, readRecord } from "./folder.ts";

type Found = Pick<Unreviewed, "path"> & { state: string; reason?: string; newOid: string | null };

async function inTarget(repo: Repo, target: Target, paths: string[]): Promise<Found | undefined> {
  try {
    const { files } = (await loadChangeIn(repo, target)).view;
    return paths.flatMap((path) => files.find((file) => file.path === path) ?? [])[0];
  } catch (error) {
    // There may be no base branch, or no such file.
    if (error instanceof GodmodeError && error.exit === Exit.usage && /^(repo|target)\./.test(error.code))
      return undefined;
    throw error;
  }
}

/** The last review may have been of code that is not checked out. */
async function inLastReview(repo: Repo, db: Database, paths: string[]): Promise<Found | undefined> {
  const run = newestRound(db, repo.id);
  const dir = run && runFolder(repo.machine.paths, run);
  if (!dir || !existsSync(join(dir, RECORD_FILE))) return undefined;
  const { unreviewed, tree } = await readRecord(dir);
  const file = unreviewed.find(({ path, state }) => state === "unseen" && paths.includes(path));
  const entry = file && (await listTree(repo.own, tree)).find(({ path }) => path === file.path);
  return file && entry && { ...file, state: "unseen", newOid: entry.oid };
}

/** Puts the unseen file that was typed on record as an issue, so that it can be dismissed. Null if there is no such file. */
export async function recordUnseenFile(repo: Repo, db: Database, typed: string): Promise<string | null> {
  // Reports name files from the top of the repository, and a shell completes them from here.
  const paths = [realpathSync(repo.machine.cwd), repo.root].map((from) => relative(repo.root, resolve(from, typed)));
  const inChange = await inTarget(repo, { kind: "since-base" }, paths);
  const file =
    (inChange?.state === "unseen" ? inChange : undefined) ??
    (await inLastReview(repo, db, paths)) ??
    inChange ??
    (await inTarget(repo, { kind: "file", path: typed }, paths));
  if (!file) return null;
  if (file.state !== "unseen") {
    const hint = 'Dismiss an issue by its id. To keep a file from reviewers, list it under "exclude" in config.';
    throw new GodmodeError(
      "dismiss.not_unseen",
      `${file.path} is ${file.state}, and only an unseen file can be dismissed.`,
      hint,
    );
  }

  const anchor = { task: "", branch: null, files: [], marks: [], span: null };
  const issue: TrackedIssue = { ...unseenIssue(file), anchor };
  const row = { repo: repo.id, scope: "work:code", id: issue.id, task: "", standing: false, reason: null, issue };
  if (!findIssue(db, repo.id, issue.id)) saveIssue(db, { ...row, status: "open" });
  return issue.id;
}
