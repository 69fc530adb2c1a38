import type { Database } from "bun:sqlite";
import { countLogs, type LogName } from "../fleet/logs.ts";
import { findRun, listRuns, type RunRow, runFolder } from "../store/runs.ts";
import type { Paths } from "../system/paths.ts";
import { readSeatLog, type SeatLogEntry } from "./seat-log.ts";

const RECENT_RUNS = 200;
const ENDED: SeatLogEntry["state"][] = ["DONE", "ERRORED", "POPUP-STUCK", "DEAD"];

export interface RunStatus {
  run: RunRow;
  dir: string;
  seats: SeatLogEntry[];
  logs: Record<LogName, number>;
}

function statusOf(paths: Paths, run: RunRow): RunStatus {
  const dir = runFolder(paths, run.id);
  const seats = readSeatLog(dir).map(
    (seat): SeatLogEntry =>
      run.status === "running" || ENDED.includes(seat.state)
        ? seat
        : { ...seat, state: "DEAD", detail: "Its run ended first." },
  );
  return { run, dir, seats, logs: countLogs(dir) };
}

/** The named run; else those under way; else the latest that asked anyone. */
export function runStatuses(db: Database, paths: Paths, named?: string): RunStatus[] {
  if (named) return [statusOf(paths, findRun(db, named))];
  const recent = listRuns(db, { limit: RECENT_RUNS });
  const running = recent.filter(({ status }) => status === "running");
  const latest = running.length > 0 ? undefined : recent.find(({ id }) => readSeatLog(runFolder(paths, id)).length > 0);
  return (latest ? [latest] : running).map((run) => statusOf(paths, run));
}
