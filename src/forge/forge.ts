import { type Context, startRun } from "../panel/run.ts";
import { classOf } from "../ratings/task-class.ts";
import { currentSubfolder, type Repo } from "../repo/open.ts";
import { loadChange } from "../review/change.ts";
import { masked } from "../review/documents.ts";
import { leaf } from "../review/pack/xml.ts";
import { GodmodeError } from "../system/errors.ts";
import { findIgnored } from "../workspace/dependencies.ts";
import { chooseBuilders } from "./builders.ts";
import { type ChosenTests, findFailingBaseline } from "./failing-baseline.ts";
import { requireRelative } from "./fitness/own-paths.ts";
import { findRace, markOrigin, saveRace } from "./folder.ts";
import { hiding, holdoutFiles } from "./holdout.ts";
import { describeTask, outputElement } from "./prompt.ts";
import { runRace } from "./race.ts";
import type { ForgeRequest } from "./race-config.ts";
import { createQueue, type RaceConfig } from "./race-config.ts";
import type { ForgeResult } from "./result.ts";

const TITLE_LENGTH = 80;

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

export async function forge(context: Context, request: ForgeRequest): Promise<ForgeResult> {
  const { task, holdout = null, setup = null, protect, allow } = request;
  const reviewed = await loadChange(context, { kind: "uncommitted" });
  const { repo, change, view } = reviewed;
  const taskClass = request.taskClass ?? classOf(task);
  const [builders, chosen, visible, dependencies] = await Promise.all([
    chooseBuilders(context, reviewed.config, taskClass, request.starter),
    request.tests ? earlierProposal(context, repo, request.tests) : null,
    view.readerTree(),
    setup ? [] : findIgnored(repo, "dependencies"),
  ]);
  const fitness = request.fitness ?? ((request.refactor && reviewed.config.test) || "");
  requireRelative("--fitness", fitness, repo.root, context.env.HOME);
  requireRelative("--holdout", holdout ?? "", repo.root, context.env.HOME);

  const run = await startRun(context, { config: reviewed.config, repo: repo.id, title: task.slice(0, TITLE_LENGTH) });
  markOrigin(run.dir, repo);
  const config: RaceConfig = {
    repo,
    copies: {
      scratch: run.scratch,
      subfolder: currentSubfolder(repo),
      timeoutSeconds: request.fitnessTimeout,
      sandbox: { level: "none", grants: {} },
      ignoredFiles: setup ? { setup } : "dependencies",
    },
    base: change.tree,
    fitness,
    holdout,
    setup,
    dependencies,
    protect,
    allow,
    inTurn: createQueue(),
  };
  const search = await findFailingBaseline(
    run,
    { reviewed, config, start: { real: change.tree, visible }, builders },
    request,
    chosen,
  );
  const { failing, proposals } = search;
  const result: ForgeResult = {
    format: 1,
    run: run.id,
    dir: run.dir,
    task,
    class: taskClass,
    outcome: failing ? "unproved" : "needs_tests",
    winner: null,
    fitness: failing?.config.fitness ?? (fitness || null),
    baseline_passes: search.baselinePasses,
    proposals,
    tests_from: search.testsFrom,
    starter: null,
    stage1_accepted: false,
    results: {},
    ranking: [],
    synthesis: null,
    rated: false,
    notes: [],
  };
  if (failing) {
    const { output, passes } = failing.baseline;
    const hidden = holdoutFiles(failing.config, failing.baseline);
    const start = await hiding(config, failing.start, hidden);
    const told = [
      ...(await describeTask(reviewed, task, context.options.notes, output, hidden)),
      leaf(
        "fitness",
        { folder: config.copies.subfolder || ".", "passes-now": passes },
        await masked(failing.config.fitness),
      ),
      passes ? "" : await outputElement("fitness-output-now", output),
    ];
    // An interrupted race still reports the patches that were finished.
    await runRace(
      { run, ...failing, start, original: change.tree, taskElements: told },
      builders,
      request,
      result,
    ).catch((error: unknown) => {
      if (!context.signal.aborted) throw error;
    });
  }
  saveRace(result);
  return result;
}
