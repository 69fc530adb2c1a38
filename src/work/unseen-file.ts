import type { Database } from "bun:sqlite";
import { realpathSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import * as v from "valibot";
import type { Target } from "../repo/change.ts";
import { listTree } from "../repo/entries.ts";
import type { Repo } from "../repo/open.ts";
import { loadChangeIn } from "../review/change.ts";
import type { TrackedIssue } from "../review/issues/follow.ts";
import { Unreviewed, unseenIssue } from "../review/unreviewed.ts";
import { findIssue, saveIssue } from "../store/issues.ts";
import { listRuns, RESULT_FILE, runFolder } from "../store/runs.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { parseJson } from "../system/json.ts";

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

const RECENT_RUNS = 20;
const SavedResult = v.object({ json: v.object({ tree: v.string(), unreviewed: v.array(Unreviewed) }) });

/** A review, a vote or an opinion may have been of code that is not checked out. */
async function inRecentRun(repo: Repo, db: Database, paths: string[]): Promise<Found | undefined> {
  for (const { id } of listRuns(db, { repo: repo.id, limit: RECENT_RUNS })) {
    const saved = Bun.file(join(runFolder(repo.machine.paths, id), RESULT_FILE));
    const result = parseJson(SavedResult, await saved.text().catch(() => ""))?.json;
    const file = result?.unreviewed.find(({ path, state }) => state === "unseen" && paths.includes(path));
    if (!result || !file) continue;
    const entry = (await listTree(repo.own, result.tree)).find(({ path }) => path === file.path);
    return entry && { ...file, state: "unseen", newOid: entry.oid };
  }
  return undefined;
}

/** Puts the unseen file that was typed on record as an issue, so that it can be dismissed. Null if there is no such file. */
export async function recordUnseenFile(repo: Repo, db: Database, typed: string): Promise<string | null> {
  // Reports name files from the top of the repository, and a shell completes them from here.
  const paths = [realpathSync(repo.machine.cwd), repo.root].map((from) => relative(repo.root, resolve(from, typed)));
  const inChange = await inTarget(repo, { kind: "since-base" }, paths);
  const file =
    (inChange?.state === "unseen" ? inChange : undefined) ??
    (await inRecentRun(repo, db, paths)) ??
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
