import type { Database } from "bun:sqlite";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { patchBetween } from "../repo/diff.ts";
import type { Repo } from "../repo/open.ts";
import { fileNameFor, findRun, listRuns, runFolder } from "../store/runs.ts";
import { GodmodeError } from "../system/errors.ts";
import { writeJsonFile, writePrivateFile } from "../system/files.ts";
import { parseJson } from "../system/json.ts";
import type { ForgeResult } from "./result.ts";

export const FORGE_KIND = "forge";
const RESULT_FILE = "forge.json";
const ORIGIN_FILE = "worktree.txt";
const SEARCHED_RUNS = 1000;

/** What later commands need of a race. */
const SavedRace = v.object({
  run: v.string(),
  winner: v.nullable(v.string()),
  ranking: v.array(v.string()),
  results: v.record(v.string(), v.object({ status: v.string(), reason: v.string(), patch: v.nullable(v.string()) })),
  proposals: v.nullable(
    v.record(
      v.string(),
      v.object({ run_cmd: v.nullable(v.string()), files: v.array(v.string()), tree: v.nullable(v.string()) }),
    ),
  ),
});
export type SavedRace = v.InferOutput<typeof SavedRace> & { dir: string };

export function saveRace(result: ForgeResult): void {
  writeJsonFile(join(result.dir, RESULT_FILE), result);
}

/** Linked worktrees share a repository's runs, but one's latest race is not another's. */
export function markOrigin(dir: string, { root }: Repo): void {
  writePrivateFile(join(dir, ORIGIN_FILE), root);
}

function startedHere({ machine, root }: Repo, id: string): boolean {
  const file = join(runFolder(machine.paths, id), ORIGIN_FILE);
  return !existsSync(file) || readFileSync(file, "utf8") === root;
}

/** Writes the binary-safe patch between two trees. Null if they are the same. */
export async function savePatch(
  repo: Repo,
  dir: string,
  name: string,
  from: string,
  to: string,
): Promise<string | null> {
  if (from === to) return null;
  const path = join(dir, `${fileNameFor(name)}.patch`);
  writePrivateFile(path, await patchBetween(repo, from, to));
  return path;
}

async function readRace(repo: Repo, id: string): Promise<SavedRace | undefined> {
  const dir = runFolder(repo.machine.paths, id);
  const file = join(dir, RESULT_FILE);
  const race = existsSync(file) ? parseJson(SavedRace, await Bun.file(file).text()) : undefined;
  return race && { ...race, dir };
}

/** The named race, or this worktree's latest. An older one is never taken in its place. */
export async function findRace(db: Database, repo: Repo, typed: string | undefined): Promise<SavedRace> {
  const run = typed
    ? findRun(db, typed)
    : listRuns(db, { repo: repo.id, limit: SEARCHED_RUNS }).find(
        ({ kind, id }) => kind === FORGE_KIND && startedHere(repo, id),
      );
  if (!run)
    throw new GodmodeError(
      "forge.no_run",
      "This worktree has had no race.",
      'Name one from godmode runs list, or start one: godmode forge "TASK" --fitness "COMMAND"',
    );
  if (run.repo !== repo.id) {
    throw new GodmodeError(
      "forge.other_repo",
      `Run ${run.id} belongs to another repository.`,
      "Run this command there.",
    );
  }
  if (run.status === "running") {
    throw new GodmodeError(
      "forge.running",
      `Run ${run.id} is still going.`,
      `Wait for it: godmode runs wait ${run.id}`,
    );
  }
  const race = await readRace(repo, run.id);
  if (race) return race;
  throw new GodmodeError("forge.no_result", `Run ${run.id} holds no patches.`, "Name another from: godmode runs list");
}
