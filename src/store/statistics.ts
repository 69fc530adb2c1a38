import type { Database } from "bun:sqlite";
import type { IssueRow } from "./issues.ts";

/** What agents did in the runs that began at or after some time. Demos are left out. */
export interface History {
  runs: number;
  calls: Omit<Call, "run" | "model" | "started_at">[];
  reviews: Omit<ReviewRow, "run" | "question">[];
  /** `issue` is unique across repositories; `status` is as it stands now. */
  raisings: (Pick<RaisingRow, "issue" | "agent" | "lineage" | "found_in"> & {
    blocker: 0 | 1;
    /** The same for the blockers of one round that quote one line; otherwise as `issue`. */
    place: string;
    status: IssueRow<unknown>["status"];
  })[];
}

export interface VotePoint {
  repo: string;
  branch: string;
  attempt: number;
  created_at: string;
  decision: string;
  weighted_score: number | null;
}

const COUNTED = "runs.started_at >= ?1 AND runs.kind != 'demo'";

export function historySince(db: Database, since: number): History {
  const rows = <Row>(columns: string, tables: string): Row[] =>
    db
      .query<Row, [number]>(`SELECT ${columns} FROM ${tables} CROSS JOIN runs ON runs.id = run WHERE ${COUNTED}`)
      .all(since);
  return db.transaction(
    (): History => ({
      runs: db.query<{ n: number }, [number]>(`SELECT count(*) AS n FROM runs WHERE ${COUNTED}`).get(since)?.n ?? 0,
      calls: rows("agent, lineage, role, failure, milliseconds, input_tokens, output_tokens, cost_usd", "calls"),
      reviews: rows("round, agent, lineage, findings, verified", "reviews"),
      // Only an issue that was dismissed before it was raised is missing from the ledger.
      raisings: rows(
        `r.repo || ' ' || r.scope || ' ' || r.issue AS issue, agent, lineage, found_in, blocker,
         r.repo || ' ' || r.scope || ' ' || coalesce(same_line, r.issue) AS place,
         coalesce(issues.status, 'dismissed') AS status`,
        "raisings r LEFT JOIN issues ON (issues.repo, issues.id, issues.scope) = (r.repo, r.issue, r.scope)",
      ),
    }),
  )();
}

/** Of every repository, each branch's in order. */
export function allVotes(db: Database): VotePoint[] {
  return db
    .query<VotePoint, []>(
      `SELECT repo, branch, attempt, vote ->> 'created_at' AS created_at, vote ->> 'decision' AS decision,
         vote ->> 'weighted_score' AS weighted_score FROM votes ORDER BY repo, branch, attempt`,
    )
    .all();
}

export function countRuns(db: Database): number {
  return db.query<{ n: number }, []>("SELECT count(*) AS n FROM runs").get()?.n ?? 0;
}

/** One turn of one agent. */
export interface Call {
  run: string;
  agent: string;
  lineage: string | null;
  model: string | null;
  role: string;
  failure: string | null;
  started_at: number;
  milliseconds: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

export function recordCall(db: Database, call: Call): void {
  db.query(
    `INSERT INTO calls VALUES ($run, $agent, $lineage, $model, $role, $failure, $started_at, $milliseconds,
       $input_tokens, $output_tokens, $cost_usd)`,
  ).run({ ...call });
}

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
  /** The first of the blockers that quoted the same line in that round. */
  same_line?: string;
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
    `INSERT INTO raisings VALUES ($repo, $scope, $issue, $agent, $lineage, $run, $found_in, $blocker, $same_line)
     ON CONFLICT DO UPDATE SET blocker = max(blocker, $blocker)`,
  ).run({ ...raising, same_line: raising.same_line ?? null });
}
