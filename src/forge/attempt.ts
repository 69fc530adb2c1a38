import { basename, join } from "node:path";
import { reported } from "../agents/failure.ts";
import { addUsage } from "../agents/usage.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import type { Spend } from "../review/budget.ts";
import type { ChangeUnderReview } from "../review/change.ts";
import { leaf } from "../review/pack/xml.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import { build } from "./build.ts";
import type { Builder } from "./builders.ts";
import type { Trees } from "./edits.ts";
import type { Baseline } from "./fitness/baseline.ts";
import { type Check, checkPatch } from "./fitness/check.ts";
import { savePatch, type Work } from "./folder.ts";
import { outputElement, promptOf } from "./prompt.ts";
import buildRequest from "./prompts/build.md" with { type: "text" };
import mendRequest from "./prompts/mend.md" with { type: "text" };
import type { RaceConfig } from "./race-config.ts";
import type { PatchReview } from "./result.ts";

/** The turns of a builder that cannot run the tests itself. */
const MAX_TRIES = 3;

export interface Race {
  run: Run;
  config: RaceConfig;
  baseline: Baseline;
  /** The user's code, which patches apply to, with its rules. */
  original: ChangeUnderReview;
  /** The holdout's files, which no agent sees. */
  hidden: string[];
  /** Who may review and compare. */
  agents: Candidate[];
  /** Those that failed when asked to, and are not waited for again. */
  silent: Set<string>;
  /** Of every review so far, those that the budget refused included. */
  spend: Spend[];
  /** The task and the project, as builders and critics are told of them. */
  description: string[];
}

/** A race in which nobody has been asked yet. */
export function createRace(given: Omit<Race, "silent" | "spend">): Race {
  return { ...given, silent: new Set(), spend: [] };
}

/** One builder's work, and what running and reviewing it showed. */
export interface Attempt {
  name: string;
  work: Work;
  /** Who can be asked to change it, and from where. Null for a saved patch. */
  editable: { builder: Builder; trees: Trees } | null;
  check: Check;
  patch: string | null;
  /** The name of the file with all its edits, where `patch` lacks some. */
  whole: string | null;
  review: PatchReview | null;
}

/** Saves the patch, then runs it. */
export async function examine(race: Race, name: string, work: Work, editable: Attempt["editable"]): Promise<Attempt> {
  const { config, baseline, original, run } = race;
  const save = async (tree: string, file = work.file): Promise<string | null> =>
    tree === config.base ? null : savePatch(config.repo, run.dir, file, original.change.tree, tree);
  const patch = await save(work.tree);
  const tried = await checkPatch(config, baseline, work.tree);
  if (tried.output) writePrivateFile(join(run.dir, `${fileNameFor(work.file)}-fitness.log`), tried.output);
  const spoilt = `changed a line that holds a credential, in ${work.masked.join(", ")}`;
  const check: Check =
    work.masked.length > 0
      ? { ...tried, status: "failed", reason: spoilt, tampered: [], admits: [], doubt: null }
      : tried;
  const made = { name, work, editable, check, patch, whole: null, review: null };
  if (check.tree === work.tree) return made;
  const whole = check.restored.length === 0 ? null : await save(work.tree, `${work.file}-whole`);
  return { ...made, patch: await save(check.tree), whole: whole && basename(whole) };
}

async function buildTurn(
  race: Race,
  { builder, trees }: NonNullable<Attempt["editable"]>,
  earlier: Work,
  ask: string,
  elements: string[],
): Promise<{ work: Work; editable: Attempt["editable"] }> {
  const prompt = promptOf([buildRequest, ask].filter(Boolean).join("\n"), [...race.description, ...elements]);
  const { answer, leftOut, masked, ...edited } = await build(race.run, race.config, builder, trees, "build", prompt);
  const work: Work = {
    ...earlier,
    lineage: answer.lineage ?? earlier.lineage,
    tree: edited.real,
    leftOut: [...new Set([...earlier.leftOut, ...leftOut])],
    masked,
    gaveUp: /^\W*GIVE[ _]UP\W*(.*)/im.exec(answer.texts[0] ?? "")?.[1] ?? null,
    turns: earlier.turns + 1,
    milliseconds: earlier.milliseconds + answer.milliseconds,
    usage: addUsage(earlier.usage, answer.usage),
    failure: reported(answer.failure),
  };
  return { work, editable: { builder, trees: edited } };
}

/** One more turn on a patch. What it left as it was is not run again. A `suffix` keeps the earlier patch's files. */
export async function rework(
  race: Race,
  made: Attempt,
  ask: string,
  elements: string[],
  suffix = "",
): Promise<Attempt> {
  if (!made.editable) return made;
  const { work, editable } = await buildTurn(race, made.editable, made.work, ask, elements);
  if (work.tree === made.work.tree && work.masked.length === 0) return { ...made, work };
  return examine(race, made.name, { ...work, file: made.name + suffix }, editable);
}

/** `made`, charged for a later turn whose result is not taken. */
export function charged(made: Attempt, { work: { turns, milliseconds, usage } }: Attempt): Attempt {
  return { ...made, work: { ...made.work, turns, milliseconds, usage } };
}

function isMendable({ check, work }: Attempt): boolean {
  const hasStopped = work.failure !== null || work.gaveUp !== null || work.masked.length > 0;
  return check.status === "failed" && !check.failedHoldout && !check.lacks?.declared && !hasStopped;
}

export async function attempt(race: Race, builder: Builder, trees: Trees): Promise<Attempt> {
  const { name, agent } = builder;
  const blank: Work = {
    ...{ agent: agent.name, lineage: agent.lineage, file: name, tree: trees.real, leftOut: [], masked: [] },
    ...{ gaveUp: null, turns: 0, milliseconds: 0, usage: null, failure: null, reviewer: null, objections: [] },
  };
  const { work, editable } = await buildTurn(race, { builder, trees }, blank, "", []);
  let made = await examine(race, name, work, editable);
  while (!agent.runsTests && made.work.turns < MAX_TRIES && isMendable(made)) {
    const { reason, output } = made.check;
    const failure = leaf("failure", { "turns-left-after-this": MAX_TRIES - made.work.turns - 1 }, reason);
    made = await rework(race, made, mendRequest, [failure, outputElement("failing-output", output)]);
  }
  return made;
}
