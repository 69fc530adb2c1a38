import { type Context, startRun } from "../panel/run.ts";
import { classOf } from "../ratings/task-class.ts";
import { currentSubfolder, type Repo } from "../repo/open.ts";
import { loadChange } from "../review/change.ts";
import { masked } from "../review/documents.ts";
import { leaf } from "../review/pack/xml.ts";
import { GodmodeError } from "../system/errors.ts";
import { findIgnored } from "../workspace/dependencies.ts";
import { type Arena, createQueue } from "./arena.ts";
import { briefing, outputElement } from "./briefing.ts";
import { contestants } from "./contestant.ts";
import { requireRelative } from "./fitness/own-paths.ts";
import { findRace, markOrigin, saveRace } from "./folder.ts";
import { hiding, holdoutFiles } from "./holdout.ts";
import { type ChosenTests, findProof } from "./proof.ts";
import { runRace } from "./race.ts";
import type { ForgeRequest } from "./request.ts";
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
  const { repo, change, view, config } = reviewed;
  const taskClass = request.taskClass ?? classOf(task);
  const [field, chosen, visible, dependencies] = await Promise.all([
    contestants(context, config, taskClass, request.starter),
    request.tests ? earlierProposal(context, repo, request.tests) : null,
    view.readerTree(),
    setup ? [] : findIgnored(repo, "dependencies"),
  ]);
  const fitness = request.fitness ?? ((request.refactor && config.test) || "");
  requireRelative("--fitness", fitness, repo.root, context.env.HOME);
  requireRelative("--holdout", holdout ?? "", repo.root, context.env.HOME);

  const run = await startRun(context, { config, repo: repo.id, title: task.slice(0, TITLE_LENGTH) });
  markOrigin(run.dir, repo);
  const arena: Arena = {
    repo,
    scratch: run.scratch,
    base: change.tree,
    fitness,
    holdout,
    setup,
    dependencies,
    protect,
    allow,
    subfolder: currentSubfolder(repo),
    timeoutSeconds: request.fitnessTimeout,
    inTurn: createQueue(),
  };
  const search = await findProof(
    run,
    { reviewed, arena, start: { real: change.tree, visible }, field },
    request,
    chosen,
  );
  const { proof, proposals } = search;
  const result: ForgeResult = {
    format: 1,
    run: run.id,
    dir: run.dir,
    task,
    class: taskClass,
    outcome: proof ? "unproved" : "needs_tests",
    winner: null,
    fitness: proof?.arena.fitness ?? (fitness || null),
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
  if (proof) {
    const { output, passes } = proof.baseline;
    const hidden = holdoutFiles(proof.arena, proof.baseline);
    const start = await hiding(arena, proof.start, hidden);
    const told = [
      ...(await briefing(reviewed, task, context.options.notes, output, hidden)),
      leaf("fitness", { folder: arena.subfolder || ".", "passes-now": passes }, await masked(proof.arena.fitness)),
      passes ? "" : await outputElement("fitness-output-now", output),
    ];
    // An interrupted race still reports the patches that were finished.
    await runRace({ run, ...proof, start, original: change.tree, briefing: told }, field, request, result).catch(
      (error: unknown) => {
        if (!context.signal.aborted) throw error;
      },
    );
  }
  saveRace(result);
  return result;
}
