import type { Database } from "bun:sqlite";

export interface Task {
  id: number;
  name: string;
  description: string;
}

export interface RoundRow<Details> {
  run: string;
  task: number;
  repo: string;
  branch: string | null;
  stage: string;
  number: number;
  /** A digest of all that the reviewers were asked. */
  inputs: string;
  tree: string;
  /** How it ended at the time. Rounds are counted from this; nothing is approved by it. */
  outcome: string;
  details: Details;
}

function parsed<Details>(row: RoundRow<string>): RoundRow<Details> {
  return { ...row, details: JSON.parse(row.details) };
}

export function findOpenTask(db: Database, repo: string, name: string): Task | null {
  return db
    .query<Task, [string, string]>("SELECT * FROM tasks WHERE repo = ? AND name = ? AND ended_at IS NULL")
    .get(repo, name);
}

/** Starts the task if it is not open, and makes it the latest. An empty description keeps the one it has. */
export function touchTask(db: Database, repo: string, name: string, description = ""): Task {
  return db
    .query<Task, [string, string, string, number]>(
      `INSERT INTO tasks (repo, name, description, touched_at) VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT (repo, name) WHERE ended_at IS NULL
       DO UPDATE SET touched_at = ?4, description = iif(?3 = '', description, ?3) RETURNING *`,
    )
    .get(repo, name, description, Date.now()) as Task;
}

export function roundsOf<Details>(db: Database, task: number, stage: string): RoundRow<Details>[] {
  return db
    .query<RoundRow<string>, [number, string]>("SELECT * FROM rounds WHERE task = ? AND stage = ? ORDER BY id")
    .all(task, stage)
    .map(parsed<Details>);
}

export function addRound<Details>(db: Database, round: RoundRow<Details>): void {
  db.query(
    `INSERT INTO rounds (run, task, repo, branch, stage, number, inputs, tree, outcome, details)
     VALUES ($run, $task, $repo, $branch, $stage, $number, $inputs, $tree, $outcome, $details)`,
  ).run({ ...round, details: JSON.stringify(round.details) });
}

export function endTask(db: Database, id: number): void {
  db.run("UPDATE tasks SET ended_at = ? WHERE id = ? AND ended_at IS NULL", [Date.now(), id]);
}

/** Goes on with a task that a gate has ended, unless another of its name has begun since. */
export function reopenTask(db: Database, id: number): void {
  db.run("UPDATE OR IGNORE tasks SET ended_at = NULL WHERE id = ?", [id]);
}

export function taskOf(db: Database, { task }: Pick<RoundRow<unknown>, "task">): Task {
  return db.query<Task, [number]>("SELECT * FROM tasks WHERE id = ?").get(task) as Task;
}

/** The last round of each of the repository's latest tasks, the newest first. */
export function latestRounds<Details>(db: Database, repo: string, stage: string, limit: number): RoundRow<Details>[] {
  return db
    .query<RoundRow<string>, [string, string, number]>(
      `SELECT * FROM rounds WHERE id IN (SELECT max(id) FROM rounds WHERE repo = ? AND stage = ? GROUP BY task)
       ORDER BY id DESC LIMIT ?`,
    )
    .all(repo, stage, limit)
    .map(parsed<Details>);
}

/** The latest round of the named task or, if `branch` is given, of any task on that branch. Its task may have ended. */
export function lastRound<Details>(
  db: Database,
  repo: string,
  stage: string,
  task: string,
  branch?: string | null,
): RoundRow<Details> | null {
  const row = db
    .query<RoundRow<string>, [string, string, string, boolean, string | null]>(
      `SELECT rounds.* FROM rounds JOIN tasks ON tasks.id = rounds.task
       WHERE rounds.repo = ?1 AND stage = ?2 AND (tasks.name = ?3 OR (?4 AND branch IS ?5)) ORDER BY rounds.id DESC LIMIT 1`,
    )
    .get(repo, stage, task, branch !== undefined, branch ?? null);
  return row && parsed<Details>(row);
}

/** The latest touched first. */
export function openTasks(db: Database, repo: string): Task[] {
  return db
    .query<Task, [string]>("SELECT * FROM tasks WHERE repo = ? AND ended_at IS NULL ORDER BY touched_at DESC, id DESC")
    .all(repo);
}
