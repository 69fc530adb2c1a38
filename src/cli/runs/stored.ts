import type { Database } from "bun:sqlite";
import { join } from "node:path";
import * as v from "valibot";
import { openDatabase } from "../../store/database.ts";
import { buryDeadRuns, findRun, RESULT_FILE, type RunRow, runFolder } from "../../store/runs.ts";
import { Exit } from "../../system/errors.ts";
import type { App } from "../app.ts";
import type { Output } from "../command.ts";

export const RUN_ARGUMENT = {
  id: { type: "positional", required: true, description: "A run's id, or its last six characters" },
} as const;

const StoredOutput = v.object({
  exit: v.picklist(Object.values(Exit)),
  json: v.looseObject({}),
  text: v.string(),
  failed: v.optional(v.boolean()),
  asJson: v.optional(v.boolean()),
});

export function openRun(app: App, typed: string): { db: Database; run: RunRow; dir: string } {
  const db = openDatabase(app.paths);
  buryDeadRuns(db, app.paths);
  const run = findRun(db, typed);
  return { db, run, dir: runFolder(app.paths, run.id) };
}

/** What the run printed, if it got that far. */
export async function storedOutput(app: App, dir: string): Promise<Output | null> {
  const file = Bun.file(join(dir, RESULT_FILE));
  if (!(await file.exists())) return null;
  const output = v.parse(StoredOutput, await file.json());
  const coloured = app.style.paint("bold", " ") !== " ";
  return coloured ? output : { ...output, text: Bun.stripANSI(output.text) };
}
