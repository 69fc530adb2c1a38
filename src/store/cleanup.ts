import type { Database } from "bun:sqlite";
import { existsSync, lstatSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { subfolders } from "../system/files.ts";
import { type Paths, reposFolder, scratchRoot } from "../system/paths.ts";
import { DAY_MS } from "../system/time.ts";
import { type RunRow, runFolder, runsFolder, STARTING_PREFIX, stampOf } from "./runs.ts";

const KEEP_DAYS = 90;
const KEEP_RUNS = 1000;
/** A backlog is worked off over several runs, so that none is held up. */
const MOST_AT_ONCE = 10;
const RUN_ID = /^\d{8}-\d{6}-[0-9a-f]{6}$/;

/** Only a folder that the database knows as a run, and as one that has ended, is godmode's to remove. */
function endedBy(db: Database, id: string, time: number): boolean {
  const run = db.query<RunRow, [string]>("SELECT * FROM runs WHERE id = ? AND status != 'running'").get(id);
  return run !== null && (run.finished_at ?? run.started_at) <= time;
}

/** Oldest first. */
function runsOnDisk(paths: Paths): string[] {
  return subfolders(runsFolder(paths))
    .filter((name) => RUN_ID.test(name))
    .sort();
}

export function runsEndedBy(db: Database, paths: Paths, time: number): string[] {
  return runsOnDisk(paths).filter((id) => endedBy(db, id, time));
}

/** Removes a run's folder and stored replies. Its rows in the other tables stay, for statistics. */
export function cleanRun(db: Database, paths: Paths, id: string): void {
  db.run("DELETE FROM replies WHERE run = ?", [id]);
  rmSync(runFolder(paths, id), { recursive: true, force: true });
}

/** Keeps the run folders bounded. An id starts with its date, so this usually costs one listing. */
export function trimRuns(db: Database, paths: Paths): void {
  const now = Date.now();
  const oldest = stampOf(now - KEEP_DAYS * DAY_MS);
  try {
    const surplus = runsOnDisk(paths)
      .filter((id, index, all) => id < oldest || index < all.length - KEEP_RUNS)
      .values()
      .filter((id) => endedBy(db, id, now));
    for (const id of surplus.take(MOST_AT_ONCE)) cleanRun(db, paths, id);
  } catch {
    // Tidying is never worth a review. `runs clean` reports what is in the way.
  }
}

/** When the oldest run that still has its folder began. */
export function oldestKeptRun(db: Database, paths: Paths): number | undefined {
  const started = db.query<Pick<RunRow, "started_at">, [string]>("SELECT started_at FROM runs WHERE id = ?");
  return runsOnDisk(paths)
    .values()
    .map((id) => started.get(id)?.started_at)
    .find((time) => time !== undefined);
}

/** What crashed processes left. Whatever names no run may be in use until it is a day old. */
export function staleScratch(db: Database, paths: Paths): string[] {
  const now = Date.now();
  const abandoned = (folder: string, pattern: RegExp): string[] =>
    (existsSync(folder) ? readdirSync(folder) : [])
      .filter((name) => pattern.test(name))
      .map((name) => join(folder, name))
      .filter((path) => now - (lstatSync(path, { throwIfNoEntry: false })?.mtimeMs ?? now) > DAY_MS);
  const scratch = scratchRoot(paths);
  const repos = reposFolder(paths);
  return [
    ...subfolders(scratch).flatMap((id) => (endedBy(db, id, now) ? [join(scratch, id)] : [])),
    ...abandoned(scratch, /^agent-\w{6}$/),
    ...abandoned(paths.cache, /^demo-\w{6}$/),
    ...abandoned(runsFolder(paths), new RegExp(`^\\${STARTING_PREFIX}`)),
    ...subfolders(repos).flatMap((id) => abandoned(join(repos, id, "scratch"), /^index-\w{6}$/)),
  ];
}

/** The snapshots that a repository still needs: of runs that keep their folder, and each open task's latest. */
export function treesInUse(db: Database, paths: Paths, repo: string, going: Set<string>): string[] {
  return db
    .query<{ run: string; tree: string; latest: number }, [string]>(
      `SELECT run, tree, rounds.id IN (
         SELECT max(rounds.id) FROM rounds JOIN tasks ON tasks.id = task WHERE ended_at IS NULL GROUP BY task, stage
       ) AS latest FROM rounds WHERE repo = ?`,
    )
    .all(repo)
    .filter(({ run, latest }) => latest || (!going.has(run) && existsSync(runFolder(paths, run))))
    .map(({ tree }) => tree);
}

export function hasRunningRun(db: Database, repo: string): boolean {
  return db.query("SELECT 1 FROM runs WHERE status = 'running' AND repo = ?").get(repo) !== null;
}
