import { relative } from "node:path";
import { type Context, type Run, startRun } from "../panel/run.ts";
import { availableAgents } from "../panel/seating.ts";
import { classOf, type TaskClass } from "../ratings/task-class.ts";
import { currentSubfolder, type Repo } from "../repo/open.ts";
import { type ChangeUnderReview, loadChange } from "../review/change.ts";
import { usageOfRun } from "../store/runs.ts";
import { GodmodeError } from "../system/errors.ts";
import { createRace } from "./attempt.ts";
import { chooseBuilders } from "./builders.ts";
import { type ChosenTests, findFailingBaseline } from "./failing-baseline.ts";
import { findRace, markOrigin, saveRace } from "./folder.ts";
import { hiding, holdoutFiles } from "./holdout.ts";
import { describeChecks, describeTask } from "./prompt.ts";
import { runRace } from "./race.ts";
import type { ForgeRequest } from "./race-config.ts";
import { type RaceConfig, type RaceTerms, raceConfig, sandboxFor } from "./race-config.ts";
import type { ForgeResult } from "./result.ts";

export const TITLE_LENGTH = 80;
const DEFAULT_TIMEOUT_SECONDS = 300;

async function earlierProposal(
  { db }: Context,
  repo: Repo,
  { run, agent }: { run: string; agent: string },
): Promise<ChosenTests> {
  const usable = Object.entries((await findRace(db, repo, run)).proposals ?? {}).filter(([, { tree }]) => tree);
  const [, proposal] = usable.find(([name]) => name === agent) ?? [];
  if (proposal) return { ...proposal, agent };
  const hint =
    usable.length > 0 ? `It has tests by: ${usable.map(([name]) => name).join(", ")}.` : "Ask for proposals again.";
  throw new GodmodeError("forge.no_proposal", `Run ${run} has no tests by ${agent}.`, hint);
}

export function blankResult(
  { id, dir }: Run,
  { task, fitness, copies }: RaceConfig,
  taskClass: TaskClass,
): ForgeResult {
  return {
    format: 1,
    run: id,
    dir,
    task,
    class: taskClass,
    outcome: "unproved",
    winner: null,
    unreviewed: false,
    judged_from: null,
    fitness: fitness || null,
    sandbox: copies.sandbox.level,
    baseline_passes: null,
    proposals: null,
    tests_from: null,
    starter: null,
    stage1_accepted: false,
    results: {},
    ranking: [],
    comparison: null,
    synthesis: null,
    rated: false,
    usage: null,
    notes: [],
  };
}

/** An interrupted race still reports the patches that were finished. */
export async function finishRace(
  { signal, db, id }: Run,
  result: ForgeResult,
  racing?: Promise<void>,
): Promise<ForgeResult> {
  await racing?.catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  result.usage = usageOfRun(db, id);
  saveRace(result);
  return result;
}

/** `test` is a command for the top of the repository. */
export function projectTestOf(
  test: string | false | undefined,
  { fitness, subfolder }: Pick<RaceTerms, "fitness" | "subfolder">,
): string | null {
  const command = test && subfolder ? `cd ${relative(`/${subfolder}`, "/")} || exit; ${test}` : test;
  return command && command !== fitness ? command : null;
}

function termsOf({ repo, change, config }: ChangeUnderReview, request: ForgeRequest, notes: string): RaceTerms {
  const { task, holdout = null, setup = null, protect, allow, refactor, taskClass } = request;
  const fitness = request.fitness ?? ((refactor && config.test) || "");
  const subfolder = currentSubfolder(repo);
  return {
    task,
    notes,
    base: change.tree,
    givenTests: [],
    fitness,
    trusted: [fitness, holdout].flatMap((command) => command || []),
    holdout,
    setup,
    setupAdds: false,
    projectTest: projectTestOf(config.test, { fitness, subfolder }),
    subfolder,
    timeoutSeconds: request.fitnessTimeout ?? DEFAULT_TIMEOUT_SECONDS,
    protect,
    allow,
    refactor,
    writesTests: taskClass === "test",
  };
}

export async function forge(context: Context, request: ForgeRequest): Promise<ForgeResult> {
  const reviewed = await loadChange(context, { kind: "uncommitted" });
  const { repo, change, view } = reviewed;
  const taskClass = request.taskClass ?? classOf(request.task);
  const [agents, chosen, visible] = await Promise.all([
    availableAgents(context, reviewed.config, context.options.agents),
    request.tests ? earlierProposal(context, repo, request.tests) : null,
    view.readerTree(),
  ]);
  const builders = chooseBuilders(context, agents, taskClass, request.starter);
  const terms = termsOf(reviewed, request, context.options.notes);
  const sandbox = await sandboxFor(reviewed, terms, request.sandbox);

  const run = await startRun(context, {
    config: reviewed.config,
    repo: repo.id,
    branch: reviewed.task.branch,
    title: terms.task.slice(0, TITLE_LENGTH),
  });
  markOrigin(run.dir, repo);
  const first = await raceConfig(run, reviewed, terms, sandbox);
  const search = await findFailingBaseline(
    run,
    { reviewed, config: first, start: { real: change.tree, visible }, builders },
    request,
    chosen,
  );
  const { failing, proposals } = search;
  const result: ForgeResult = {
    ...blankResult(run, failing?.config ?? first, taskClass),
    baseline_passes: search.baselinePasses,
    proposals,
    tests_from: search.testsFrom,
  };
  if (!failing) return finishRace(run, { ...result, outcome: "needs_tests" });

  const { config, baseline } = failing;
  const hidden = holdoutFiles(config, baseline);
  const start = await hiding(config, failing.start, hidden);
  const description = [
    ...(await describeTask(reviewed, config, baseline.fitness.output, hidden)),
    ...(await describeChecks(config, baseline, hidden)),
  ];
  const race = createRace({ run, config, baseline, original: reviewed, hidden, agents, description });
  return finishRace(run, result, runRace(race, { builders, start }, request, result));
}
