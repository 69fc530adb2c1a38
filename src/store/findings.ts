import type { Database } from "bun:sqlite";

/** One reply of a reviewer or a judge. */
export interface ReviewRow {
  run: string;
  /** The same for the reviews that can be compared with each other. */
  round: string;
  /** A digest of all that it was asked, and in which seat. */
  question: string;
  agent: string;
  lineage: string | null;
  findings: number;
  verified: number;
}

/** That an agent raised an issue: one row, however many rounds it goes on doing so. */
export interface RaisingRow {
  repo: string;
  scope: string;
  issue: string;
  agent: string;
  lineage: string | null;
  run: string;
  /** The round that first raised the issue, if the agent did so there. Later, it may only repeat what it was shown. */
  found_in: string | null;
  blocker: boolean;
}

export function hasReview(db: Database, question: string): boolean {
  return db.query("SELECT 1 FROM reviews WHERE question = ?").get(question) !== null;
}

export function addReview(db: Database, review: ReviewRow): void {
  db.query("INSERT INTO reviews VALUES ($run, $round, $question, $agent, $lineage, $findings, $verified)").run({
    ...review,
  });
}

export function addRaising(db: Database, raising: RaisingRow): void {
  db.query(
    `INSERT INTO raisings VALUES ($repo, $scope, $issue, $agent, $lineage, $run, $found_in, $blocker)
     ON CONFLICT DO UPDATE SET blocker = max(blocker, $blocker)`,
  ).run({ ...raising });
}
