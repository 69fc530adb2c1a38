import type { Database } from "bun:sqlite";
import { appendFileSync, existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import * as v from "valibot";
import { TASK_CLASSES } from "../ratings/task-class.ts";
import { patchBetween } from "../repo/diff.ts";
import type { Repo } from "../repo/open.ts";
import { KnownIssue } from "../review/issues/issue.ts";
import { fileNameFor, findRun, listRuns, runFolder } from "../store/runs.ts";
import { GodmodeError } from "../system/errors.ts";
import { writeJsonFile, writePrivateFile } from "../system/files.ts";
import { parseJson } from "../system/json.ts";
import { RaceTerms } from "./race-config.ts";
import type { Entry, ForgeResult } from "./result.ts";

export const FORGE_KIND = "forge";
const RESULT_FILE = "forge.json";
const WORK_FILE = "patches.json";
/** In a race's folder: the runs that judged it again, oldest first. */
const JUDGED_FILE = "judged.txt";
const ORIGIN_FILE = "worktree.txt";
const SEARCHED_RUNS = 1000;

/** What later commands need of a race. */
const SavedRace = v.object({
  run: v.string(),
  winner: v.nullable(v.string()),
  judged_from: v.nullish(v.string()),
  ranking: v.array(v.string()),
  results: v.record(
    v.string(),
    v.object({
      status: v.string(),
      reason: v.string(),
      patch: v.nullable(v.string()),
      review: v.nullish(v.object({ decision: v.string() })),
    }),
  ),
  proposals: v.nullable(
    v.record(
      v.string(),
      v.object({
        run_cmd: v.nullable(v.string()),
        files: v.array(v.string()),
        registered_in: v.optional(v.record(v.string(), v.string()), {}),
        tree: v.nullable(v.string()),
      }),
    ),
  ),
});
export type SavedRace = v.InferOutput<typeof SavedRace> & { dir: string };

/** A race as it was last judged. */
export interface FoundRace extends SavedRace {
  /** The run that built the patches. */
  first: string;
  /** Its folder, and that of each run that judged them again. */
  dirs: string[];
}

export const Blocker = v.pick(KnownIssue, ["claim", "suggestion", "file_path", "line_number", "quote"]);
export type Blocker = v.InferOutput<typeof Blocker>;

const isObject = (value: unknown): boolean => typeof value === "object";

/** All that one builder has done, whatever comes of it. */
const Work = v.object({
  agent: v.string(),
  lineage: v.nullable(v.string()),
  /** How the names of its files in the run folder start. */
  file: v.string(),
  /** The code with all its edits. */
  tree: v.string(),
  leftOut: v.array(v.string()),
  /** Files in which it changed a masked line. */
  masked: v.array(v.string()),
  gaveUp: v.nullable(v.string()),
  turns: v.number(),
  milliseconds: v.number(),
  usage: v.custom<Entry["usage"]>(isObject),
  /** Of its last turn. */
  failure: v.custom<Entry["failure"]>(isObject),
  /** Who gave a verdict on it, and is asked first from then on. */
  reviewer: v.nullable(v.string()),
  /** The blockers that no verdict has cleared. */
  objections: v.array(Blocker),
});
export type Work = v.InferOutput<typeof Work>;

/** What `forge judge` needs of a race. */
const SavedWork = v.object({
  terms: RaceTerms,
  /** The user's code when the race began. */
  code: v.object({ tree: v.string(), baseCommit: v.nullable(v.string()), policyCommit: v.nullable(v.string()) }),
  taskClass: v.picklist(TASK_CLASSES),
  testsFrom: v.nullable(v.string()),
  /** `--agents`, as typed. */
  agents: v.optional(v.string()),
  works: v.array(v.object({ name: v.string(), work: Work })),
});
export type SavedWork = v.InferOutput<typeof SavedWork>;

export function saveWork(dir: string, saved: SavedWork): void {
  writeJsonFile(join(dir, WORK_FILE), v.parse(SavedWork, saved));
}

export async function readWork(repo: Repo, { run, dir, ranking, results }: SavedRace): Promise<SavedWork> {
  const file = join(dir, WORK_FILE);
  const saved = existsSync(file) ? parseJson(SavedWork, readFileSync(file, "utf8")) : undefined;
  const refusal = (code: string, why: string): GodmodeError =>
    new GodmodeError(code, `Run ${run} cannot be judged again: ${why}.`, "Race again.");
  const patches = ranking.flatMap((name) => results[name]?.patch ?? []);
  if (patches.length === 0) throw refusal("forge.no_patch", "no agent left a patch");
  if (!patches.every((path) => existsSync(join(dir, basename(path))))) {
    throw refusal("forge.discarded", "its patches were discarded");
  }
  if (!saved) throw refusal("forge.no_result", "an earlier release raced it, and did not keep its flags");
  const trees = [saved.code.tree, saved.terms.base, ...saved.works.map(({ work }) => work.tree)];
  const listed = await repo.own(["cat-file", "--batch-check"], { stdin: `${trees.join("\n")}\n` });
  if (listed.includes("missing")) throw refusal("forge.no_result", "its snapshots were cleaned away");
  return saved;
}

export function markJudged({ machine }: Repo, { first }: FoundRace, by: string): void {
  const dir = runFolder(machine.paths, first);
  if (existsSync(dir)) appendFileSync(join(dir, JUDGED_FILE), `${by}\n`, { mode: 0o600 });
}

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

async function lastJudged(repo: Repo, race: SavedRace): Promise<FoundRace> {
  const first = race.judged_from ?? race.run;
  const list = join(runFolder(repo.machine.paths, first), JUDGED_FILE);
  const later = existsSync(list) ? readFileSync(list, "utf8").split("\n").filter(Boolean) : [];
  const dirs = [...new Set([first, ...later, race.run])].map((id) => runFolder(repo.machine.paths, id));
  const last = later.at(-1);
  return { ...((last && (await readRace(repo, last))) || race), first, dirs: dirs.filter((dir) => existsSync(dir)) };
}

/** The named race, or this worktree's latest. An older one is never taken in its place. */
export async function findRace(db: Database, repo: Repo, typed: string | undefined): Promise<FoundRace> {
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
  if (race) return lastJudged(repo, race);
  throw new GodmodeError("forge.no_result", `Run ${run.id} holds no patches.`, "Name another from: godmode runs list");
}
