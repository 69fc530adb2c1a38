import { closeSync, existsSync, openSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { duration } from "../../report/text.ts";
import { closeDeadRuns, findRun, PROGRESS_FILE, type RunRow } from "../../store/runs.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import type { App, Output } from "../command.ts";
import { type FoundRun, openRun, refuseCleaned, storedOutput } from "./stored.ts";

/** A killed process makes no file event. */
const DEATH_CHECK_MS = 2000;
/** Just over a run's own heartbeat, so that a wait adds one only where none is relayed. */
const SILENCE_MS = 31_000;

/** Sleeps until the run ends, `seconds` pass or the app is interrupted, and relays its progress meanwhile. */
export async function follow(app: App, { db, run, dir }: FoundRun, seconds: number | undefined): Promise<RunRow> {
  if (run.status !== "running") return run;
  const deadline = seconds === undefined ? Number.POSITIVE_INFINITY : Date.now() + seconds * 1000;
  const logPath = join(dir, PROGRESS_FILE);
  const log = existsSync(logPath) ? openSync(logPath, "r") : null;
  const decoder = new TextDecoder();
  let wake = (): void => {};
  const watcher = watch(dir, () => wake()).on("error", () => wake());
  app.signal.addEventListener("abort", () => wake());
  let heardAt = Date.now();
  let checkedAt = Date.now();

  try {
    for (;;) {
      const now = Date.now();
      if (now - checkedAt >= DEATH_CHECK_MS || now >= deadline) {
        closeDeadRuns(db, app.paths);
        checkedAt = now;
      }
      const current = findRun(db, run.id);
      const news = log === null ? "" : decoder.decode(readFileSync(log), { stream: true });
      if (news || now - heardAt >= SILENCE_MS) {
        app.log(news || `Still running, ${duration(now - run.started_at)}\n`);
        heardAt = now;
      }
      if (current.status !== "running" || now >= deadline || app.signal.aborted) return current;
      await new Promise<void>((resolve) => {
        const timer = setTimeout(resolve, Math.min(checkedAt + DEATH_CHECK_MS, deadline) - now);
        wake = () => {
          clearTimeout(timer);
          resolve();
        };
      });
    }
  } finally {
    watcher.close();
    if (log !== null) closeSync(log);
  }
}

/** What the run printed, or that it is still running once `seconds` have passed. */
export async function waitForRun(app: App, typed: string, seconds: number | undefined): Promise<Output> {
  const found = openRun(app, typed);
  using _db = found.db;
  const { dir } = found;
  const { id, status } = await follow(app, found, seconds);
  const wait = `godmode runs wait ${id}`;
  if (status === "running") {
    if (app.signal.aborted) {
      const hint = `Wait again with: ${wait}\nOr end it with: godmode runs cancel ${id}`;
      throw new GodmodeError("interrupted", "Stopped waiting. The run goes on.", hint, Exit.interrupted);
    }
    const text = `Run ${id} is still running. There is no verdict yet. Wait again with:\n  ${wait}`;
    return { exit: Exit.running, json: { status, run: id, dir, wait }, text };
  }

  refuseCleaned(found);
  const output = status === "dead" ? null : await storedOutput(app, dir);
  if (output) return output;
  const [code, cause] =
    status === "dead"
      ? ["run.dead", "is dead: its process ended without a result"]
      : ["run.no_result", "has lost its result"];
  const hint = `Run the command again. What had arrived is in ${dir}`;
  throw new GodmodeError(code, `Run ${id} ${cause}.`, hint, Exit.noVerdict);
}
