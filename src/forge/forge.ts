import type { Panel } from "../panel/panel.ts";
import type { Session } from "../panel/session.ts";
import { classOf } from "../ratings/task-class.ts";
import { currentSubfolder, type Repo } from "../repo/open.ts";
import { masked } from "../review/documents.ts";
import { leaf } from "../review/pack/xml.ts";
import { loadSubject } from "../review/subject.ts";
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
  { db }: Session,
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

export async function forge(session: Session, request: ForgeRequest): Promise<ForgeResult> {
  const { task, holdout = null, setup = null, protect, allow } = request;
  const subject = await loadSubject(session, { kind: "uncommitted" });
  const { repo, change, view, config } = subject;
  const taskClass = request.taskClass ?? classOf(task);
  const [field, chosen, visible, dependencies] = await Promise.all([
    contestants(session, config, taskClass, request.starter),
    request.tests ? earlierProposal(session, repo, request.tests) : null,
    view.readerTree(),
    setup ? [] : findIgnored(repo, "dependencies"),
  ]);
  const fitness = request.fitness ?? ((request.refactor && config.test) || "");
  requireRelative("--fitness", fitness, repo.root, session.env.HOME);
  requireRelative("--holdout", holdout ?? "", repo.root, session.env.HOME);

  const run = await session.beginRun({ repo: repo.id, title: task.slice(0, TITLE_LENGTH) });
  markOrigin(run.dir, repo);
  const panel: Panel = { session, run, config, spares: [] };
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
    panel,
    { subject, arena, start: { real: change.tree, visible }, field },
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
      ...(await briefing(subject, task, session.context, output, hidden)),
      leaf("fitness", { folder: arena.subfolder || ".", "passes-now": passes }, await masked(proof.arena.fitness)),
      passes ? "" : await outputElement("fitness-output-now", output),
    ];
    // An interrupted race still reports the patches that were finished.
    await runRace({ panel, ...proof, start, original: change.tree, briefing: told }, field, request, result).catch(
      (error: unknown) => {
        if (!session.signal.aborted) throw error;
      },
    );
  }
  saveRace(result);
  return result;
}
