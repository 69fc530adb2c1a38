import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../system/json.ts";

const SEAT_LOG_FILE = "seats.jsonl";

const Entry = v.object({
  /** Unique within the run. */
  label: v.string(),
  agent: v.string(),
  lineage: v.nullable(v.string()),
  transport: v.picklist(["headless", "tmux"]),
  state: v.picklist(["QUEUED", "WORKING", "RETRYING", "PERM-PROMPT", "POPUP-STUCK", "ERRORED", "DEAD", "DONE"]),
  detail: v.optional(v.string()),
  since: v.number(),
});
export type SeatLogEntry = v.InferOutput<typeof Entry>;

/** Keeps how a seat stands in the run folder, for other processes to see. */
export function logSeat(runDir: string, entry: Omit<SeatLogEntry, "since">): void {
  appendFileSync(join(runDir, SEAT_LOG_FILE), `${JSON.stringify({ ...entry, since: Date.now() })}\n`, { mode: 0o600 });
}

/** The latest entry for each label. */
export function readSeatLog(runDir: string): SeatLogEntry[] {
  const path = join(runDir, SEAT_LOG_FILE);
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n") : [];
  const entries = lines.flatMap((line) => parseJson(Entry, line) ?? []);
  return [...new Map(entries.map((entry) => [entry.label, entry])).values()];
}
