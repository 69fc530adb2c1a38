import type { Database } from "bun:sqlite";
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { openDatabase } from "../../store/database.ts";
import { closeDeadRuns, findRun, RESULT_FILE, type RunRow, runFolder } from "../../store/runs.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import type { App, Output } from "../command.ts";

export const RUN_ARGUMENT = {
  id: { type: "positional", required: true, description: "A run's id, or its last six characters" },
} as const;

const StoredOutput = v.object({
  exit: v.picklist(Object.values(Exit)),
  json: v.looseObject({}),
  text: v.string(),
  failed: v.optional(v.boolean()),
  asJson: v.optional(v.boolean()),
  annotations: v.optional(v.boolean()),
});

export function parseOutput(value: unknown): Output {
  return v.parse(StoredOutput, value);
}

export interface FoundRun {
  db: Database;
  run: RunRow;
  dir: string;
}

export function openRun(app: App, typed: string): FoundRun {
  const db = openDatabase(app.paths);
  closeDeadRuns(db, app.paths);
  const run = findRun(db, typed);
  return { db, run, dir: runFolder(app.paths, run.id) };
}

export function refuseCleaned({ run, dir }: FoundRun): void {
  if (existsSync(dir)) return;
  const message = `The folder of run ${run.id} was cleaned, and its result with it.`;
  throw new GodmodeError("run.cleaned", message, "Run the command again for a new result.", Exit.noVerdict);
}

/** What the run printed, if it got that far. */
export async function storedOutput(app: App, dir: string): Promise<Output | null> {
  const file = Bun.file(join(dir, RESULT_FILE));
  if (!(await file.exists())) return null;
  const output = parseOutput(await file.json());
  const coloured = app.style.paint("bold", " ") !== " ";
  return coloured ? output : { ...output, text: Bun.stripANSI(output.text) };
}
