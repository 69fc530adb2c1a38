import type { Database } from "bun:sqlite";

export interface IssueRow<Issue> {
  repo: string;
  /** Issues merge and follow the code only within a scope, such as plan reviews or code reviews. */
  scope: string;
  id: string;
  status: "open" | "fixed" | "withdrawn" | "dismissed";
  /** It stays open until someone closes it, in whatever task its code turns up. */
  standing: boolean;
  task: string;
  /** Why it was dismissed. */
  reason: string | null;
  /** Where that was done: `terminal`, or a coding tool. Null if that is not on record. */
  dismissed_in?: string | null;
  issue: Issue;
}

/** Lesser findings are kept only so that their ids hold, which is worth a bounded effort. */
const MAX_LESSER = 300;

function parsed<Issue>(row: IssueRow<string>): IssueRow<Issue> {
  return { ...row, standing: Boolean(row.standing), issue: JSON.parse(row.issue) };
}

/** What can bear on a round: all that stands or is dismissed, and the latest undoable fixes and lesser findings. */
export function liveIssues<Issue>(db: Database, repo: string, scope: string, task: string): IssueRow<Issue>[] {
  return db
    .query<IssueRow<string>, [string, string, string]>(
      `SELECT * FROM issues WHERE repo = ?1 AND (status = 'dismissed' OR (scope = ?2 AND status = 'open' AND standing))
       UNION ALL SELECT * FROM (
         SELECT * FROM issues WHERE repo = ?1 AND scope = ?2 AND NOT standing
           AND ((status = 'open' AND task = ?3) OR (status = 'fixed' AND issue ->> '$.anchor.heldBy' IS NOT NULL))
         ORDER BY updated_at DESC LIMIT ${MAX_LESSER})`,
    )
    .all(repo, scope, task)
    .map(parsed<Issue>);
}

/** Those of a task, and of any task on `branch`. A null task means all. The newest first. */
export function listIssues<Issue>(
  db: Database,
  repo: string,
  task: string | null,
  branch: string | null,
): IssueRow<Issue>[] {
  return db
    .query<IssueRow<string>, [string, string | null, string | null]>(
      `SELECT * FROM issues WHERE repo = ?1 AND (?2 IS NULL OR task = ?2 OR issue ->> '$.anchor.branch' = ?3)
       ORDER BY updated_at DESC`,
    )
    .all(repo, task, branch)
    .map(parsed<Issue>);
}

/** A dismissal is never overwritten, not even by a round that was under way when it was made. */
export function saveIssue<Issue>(db: Database, row: IssueRow<Issue>): void {
  db.query(
    `INSERT INTO issues (repo, scope, id, status, standing, task, updated_at, reason, issue)
     VALUES ($repo, $scope, $id, $status, $standing, $task, $now, $reason, $issue)
     ON CONFLICT DO UPDATE SET status = $status, standing = $standing, task = $task, updated_at = $now,
       reason = $reason, issue = $issue
     WHERE status != 'dismissed' OR $status = 'dismissed'`,
  ).run({ ...row, now: Date.now(), issue: JSON.stringify(row.issue) });
}

export function issueIn<Issue>(
  db: Database,
  repo: string,
  scope: string,
  id: string,
): (IssueRow<Issue> & { updated_at: number }) | null {
  const row = db
    .query<IssueRow<string> & { updated_at: number }, [string, string, string]>(
      "SELECT * FROM issues WHERE repo = ? AND scope = ? AND id = ?",
    )
    .get(repo, scope, id);
  return row && { ...parsed<Issue>(row), updated_at: row.updated_at };
}

export function findIssue<Issue>(db: Database, repo: string, id: string): IssueRow<Issue> | null {
  const row = db
    .query<IssueRow<string>, [string, string]>(
      "SELECT * FROM issues WHERE repo = ? AND id = ? ORDER BY updated_at DESC",
    )
    .get(repo, id);
  return row && parsed<Issue>(row);
}

/** A null reason takes the dismissal back. A blocker whose line had been taken out waits again for its return. */
export function setDismissed(db: Database, repo: string, id: string, reason: string | null, place: string): void {
  db.run(
    `UPDATE issues SET reason = ?1, dismissed_in = iif(?1 IS NULL, NULL, ?4),
       status = iif(?1 IS NOT NULL, 'dismissed', iif(issue ->> '$.anchor.heldBy' IS NULL, 'open', 'fixed'))
     WHERE repo = ?2 AND id = ?3`,
    [reason, repo, id, place],
  );
}
