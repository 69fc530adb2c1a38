import type { Database } from "bun:sqlite";
import { atomically } from "./database.ts";

/** Those that have a round, a vote or a remembered base. */
export function branchesOnRecord(db: Database, repo: string): Set<string> {
  const query = db.query<{ branch: string }, [string]>(
    `SELECT branch FROM rounds WHERE repo = ?1 AND branch IS NOT NULL
     UNION SELECT branch FROM votes WHERE repo = ?1 UNION SELECT task FROM task_bases WHERE repo = ?1`,
  );
  return new Set(query.all(repo).map(({ branch }) => branch));
}

const NAMED_AFTER_BRANCH = {
  tasks: ["name"],
  task_bases: ["task"],
  rounds: ["branch"],
  runs: ["task", "branch"],
  issues: ["task"],
  juries: ["branch"],
  votes: ["branch"],
};

/** Puts all that is on record under one branch's name under another. */
export function renameBranch(db: Database, repo: string, from: string, to: string): void {
  const update = (table: string, assignment: string, field: string): unknown =>
    db.run(`UPDATE OR IGNORE ${table} SET ${assignment} WHERE repo = ?1 AND ${field} = ?2`, [repo, from, to]);
  atomically(db, () => {
    for (const [table, columns] of Object.entries(NAMED_AFTER_BRANCH))
      for (const column of columns) update(table, `${column} = ?3`, column);
    for (const path of ["$.anchor.task", "$.anchor.branch"])
      update("issues", `issue = json_set(issue, '${path}', ?3)`, `issue ->> '${path}'`);
  });
}
