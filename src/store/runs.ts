import type { Database } from "bun:sqlite";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { killMarked, OWN_MARK } from "../system/descendants.ts";
import { Exit, type ExitCode, GodmodeError } from "../system/errors.ts";
import { makePrivateFolder, writeJsonFile } from "../system/files.ts";
import { tryLock } from "../system/lock.ts";
import { type Paths, scratchRoot } from "../system/paths.ts";
import { remove } from "../system/remove.ts";

/** The commands that record a run, as they are typed. */
export type RunKind =
  | "work review"
  | "work pack"
  | "work gate"
  | "vote"
  | "forge"
  | "ask"
  | "review"
  | "campfire"
  | "brainstorm"
  | "tribunal"
  | "demo";

export interface RunRow {
  id: string;
  kind: RunKind;
  repo: string | null;
  title: string;
  /** For a review: the task that it is a round of. */
  task: string | null;
  /** Whose work it was about. */
  branch: string | null;
  status: "running" | "finished" | "interrupted" | "dead";
  pid: number;
  process_mark: string;
  started_at: number;
  finished_at: number | null;
  exit: ExitCode | null;
}

export type NewRun = Pick<RunRow, "repo" | "title"> & { task?: string; branch?: string | null };

export interface RunFolder {
  id: string;
  dir: string;
  /** For what must not outlive the run. Made by whoever first needs it. */
  scratch: string;
}

export interface OpenRun extends RunFolder {
  /** Keeps what the command printed, for `runs show` and `runs wait`. */
  finish<Result extends { exit: ExitCode }>(result: Result): void;
}

export const RESULT_FILE = "result.json";
export const PROGRESS_FILE = "progress.log";
export const LOCK_FILE = ".lock";
/** Names a background run's log until the run has a folder. */
export const STARTING_PREFIX = ".starting-";

export function runsFolder(paths: Paths): string {
  return join(paths.state, "runs");
}

export function runFolder(paths: Paths, id: string): string {
  return join(runsFolder(paths), id);
}

function scratchFolder(paths: Paths, id: string): string {
  return join(scratchRoot(paths), id);
}

/** How the id of a run begun at `time` starts. */
export function stampOf(time: number): string {
  return new Date(time).toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-");
}

function newRunId(): string {
  return `${stampOf(Date.now())}-${crypto.randomUUID().slice(0, 6)}`;
}

/** A running run holds its lock. Where the lock is free its process died, and what it left is cleared away. */
export function closeDeadRuns(db: Database, paths: Paths): void {
  for (const run of db.query<RunRow, []>("SELECT * FROM runs WHERE status = 'running'").all()) {
    const folder = runFolder(paths, run.id);
    const lock = existsSync(folder) ? tryLock(join(folder, LOCK_FILE)) : undefined;
    if (lock === null) continue;
    killMarked(run.process_mark);
    remove(scratchFolder(paths, run.id));
    db.run("UPDATE runs SET status = 'dead', finished_at = ? WHERE id = ? AND status = 'running'", [
      Date.now(),
      run.id,
    ]);
    lock?.release();
  }
}

export function beginRun(db: Database, paths: Paths, about: NewRun & { kind: RunKind }): OpenRun {
  closeDeadRuns(db, paths);
  const id = newRunId();
  const dir = makePrivateFolder(runFolder(paths, id));
  const scratch = scratchFolder(paths, id);
  const lock = tryLock(join(dir, LOCK_FILE));
  db.query(
    `INSERT INTO runs (id, kind, repo, title, task, branch, status, pid, process_mark, started_at)
     VALUES ($id, $kind, $repo, $title, $task, $branch, 'running', $pid, $mark, $now)`,
  ).run({
    ...about,
    task: about.task ?? null,
    branch: about.branch ?? null,
    id,
    pid: process.pid,
    mark: OWN_MARK,
    now: Date.now(),
  });

  function finish(result: { exit: ExitCode }): void {
    remove(scratch);
    writeJsonFile(join(dir, RESULT_FILE), result);
    const status = result.exit === Exit.interrupted ? "interrupted" : "finished";
    db.run("UPDATE runs SET status = ?, exit = ?, finished_at = ? WHERE id = ?", [status, result.exit, Date.now(), id]);
    lock?.release();
    // Also the file event that wakes `runs wait`.
    rmSync(join(dir, LOCK_FILE), { force: true });
  }
  return { id, dir, scratch, finish };
}

/** The newest first. */
export function listRuns(
  db: Database,
  { repo, limit, where = () => true }: { repo?: string; limit: number; where?(run: RunRow): boolean },
): RunRow[] {
  using query = db.prepare<RunRow, [string | null]>(
    "SELECT * FROM runs WHERE ?1 IS NULL OR repo = ?1 ORDER BY started_at DESC",
  );
  return Iterator.from(query.iterate(repo ?? null))
    .filter(where)
    .take(limit)
    .toArray();
}

/** A review of the task that is under way, or that was killed after the run `since` began. */
export function unfinishedReview(db: Database, repo: string, task: string, since: string): RunRow | null {
  return db
    .query<RunRow, [string, string, string]>(
      `SELECT * FROM runs WHERE repo = ?1 AND task = ?2
       AND (status = 'running' OR (status = 'dead' AND started_at > (SELECT started_at FROM runs WHERE id = ?3)))
       ORDER BY started_at DESC`,
    )
    .get(repo, task, since);
}

/** Takes an id, or a unique start or end of one. */
export function findRun(db: Database, typed: string): RunRow {
  const exact = db.query<RunRow, [string]>("SELECT * FROM runs WHERE id = ?").get(typed);
  if (exact) return exact;
  const [run, another] = db
    .query<RunRow, [string]>(
      "SELECT * FROM runs WHERE ?1 != '' AND (instr(id, ?1) = 1 OR substr(id, -length(?1)) = ?1) LIMIT 2",
    )
    .all(typed);
  if (run && !another) return run;
  const message = run ? `Several runs match "${typed}".` : `There is no run "${typed}".`;
  throw new GodmodeError("run.unknown", message, "List them with: godmode runs list");
}

/** Agent names can hold `/` and `:`. */
export function fileNameFor(agent: string): string {
  return agent.replace(/[^\w.#-]/g, "_");
}

/** What the run's turns used, as far as their CLIs said. */
export interface RunUsage {
  input_tokens: number;
  output_tokens: number;
  cost_usd?: number;
}

export function usageOfRun(db: Database, run: string): RunUsage | null {
  const { cost_usd, ...tokens } = db
    .query<Record<keyof RunUsage, number | null>, [string]>(
      `SELECT sum(input_tokens) AS input_tokens, sum(output_tokens) AS output_tokens, sum(cost_usd) AS cost_usd
       FROM calls WHERE run = ?`,
    )
    .get(run) as Record<keyof RunUsage, number | null>;
  if (tokens.input_tokens === null) return null;
  return {
    input_tokens: tokens.input_tokens,
    output_tokens: tokens.output_tokens ?? 0,
    cost_usd: cost_usd ?? undefined,
  };
}
