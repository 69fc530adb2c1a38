import type { Database } from "bun:sqlite";

export interface VoteRow<Vote> {
  attempt: number;
  /** A digest of all that the jury was asked. */
  inputs: string;
  vote: Vote;
}

export function findJury<Jury>(db: Database, repo: string, branch: string): Jury | null {
  const row = db
    .query<{ jury: string }, [string, string]>("SELECT jury FROM juries WHERE repo = ? AND branch = ?")
    .get(repo, branch);
  return row && JSON.parse(row.jury);
}

export function saveJury<Jury>(db: Database, repo: string, branch: string, jury: Jury): void {
  db.run("INSERT OR REPLACE INTO juries VALUES (?, ?, ?)", [repo, branch, JSON.stringify(jury)]);
}

/** Oldest first. */
export function votesOf<Vote>(db: Database, repo: string, branch: string): VoteRow<Vote>[] {
  return db
    .query<VoteRow<string>, [string, string]>(
      "SELECT attempt, inputs, vote FROM votes WHERE repo = ? AND branch = ? ORDER BY attempt",
    )
    .all(repo, branch)
    .map((row) => ({ ...row, vote: JSON.parse(row.vote) }));
}

export function saveVote<Vote>(
  db: Database,
  repo: string,
  branch: string,
  { attempt, inputs, vote }: VoteRow<Vote>,
): void {
  db.run("INSERT OR REPLACE INTO votes VALUES (?, ?, ?, ?, ?)", [repo, branch, attempt, inputs, JSON.stringify(vote)]);
}
