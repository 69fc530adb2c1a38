import type { Database } from "bun:sqlite";

/** One thing that was said or done about an issue. */
export interface IssueEvent {
  /** A reviewer, `author`, or where a dismissal was made. */
  by: string;
  kind: "raised" | "open" | "fixed" | "withdrawn" | "answered" | "refuted" | "confirmed" | "dismissed" | "reopened";
  text: string;
}

export interface PastEvent extends IssueEvent {
  at: number;
  run: string | null;
  round: number | null;
}

/** `occasion` is the same for a replay of a round, which therefore adds nothing. */
export function addIssueEvents(
  db: Database,
  about: { repo: string; issue: string; occasion: string; run: string | null },
  events: IssueEvent[],
): void {
  const insert = db.query(
    "INSERT OR IGNORE INTO issue_events VALUES ($repo, $issue, $occasion, $by, $kind, $text, $run, $at)",
  );
  for (const event of events) insert.run({ ...about, ...event, at: Date.now() });
}

/** Oldest first. */
export function eventsOf(db: Database, repo: string, issue: string): PastEvent[] {
  return db
    .query<PastEvent, [string, string]>(
      `SELECT who AS "by", kind, text, at, run,
         (SELECT number FROM rounds WHERE rounds.repo = ?1 AND rounds.run = issue_events.run) AS round
       FROM issue_events WHERE repo = ?1 AND issue = ?2 ORDER BY rowid`,
    )
    .all(repo, issue);
}
