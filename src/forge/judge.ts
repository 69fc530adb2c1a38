import { type Context, startRun } from "../panel/run.ts";
import { availableAgents } from "../panel/seating.ts";
import { openRepo } from "../repo/open.ts";
import { describeChange } from "../review/change.ts";
import { createRace } from "./attempt.ts";
import { runBaseline } from "./fitness/baseline.ts";
import { findRace, markJudged, markOrigin, readWork } from "./folder.ts";
import { blankResult, finishRace, projectTestOf, TITLE_LENGTH } from "./forge.ts";
import { holdoutFiles } from "./holdout.ts";
import { judgeSaved } from "./race.ts";
import { type JudgeRequest, type RaceTerms, raceConfig, sandboxFor } from "./race-config.ts";
import type { ForgeResult } from "./result.ts";

/** Judges a race's patches again, on the code that they were written for. The new run then stands for the race. */
export async function judge(context: Context, request: JudgeRequest): Promise<ForgeResult> {
  const repo = await openRepo(context);
  const earlier = await findRace(context.db, repo, request.run);
  const saved = await readWork(repo, earlier);
  const { terms: given, code } = saved;
  const terms: RaceTerms = {
    ...given,
    notes: [given.notes, context.options.notes].filter(Boolean).join("\n\n"),
    allow: [...given.allow, ...request.allow],
    protect: [...given.protect, ...request.protect],
    setup: request.setup ?? given.setup,
    setupAdds: given.setupAdds || given.setup === null,
    projectTest: request.test ? projectTestOf(request.test, given) : given.projectTest,
    timeoutSeconds: request.fitnessTimeout ?? given.timeoutSeconds,
    writesTests: request.taskClass ? request.taskClass === "test" : given.writesTests,
  };
  // A race that was kept to certain agents sends its code to no other.
  const options = { ...context.options, agents: context.options.agents ?? saved.agents };
  const original = await describeChange(repo, { ...code, label: "the untouched code", baseTree: code.tree });
  const agents = await availableAgents(context, original.config, options.agents);
  const sandbox = await sandboxFor(original, terms, request.sandbox);

  const about = {
    config: original.config,
    repo: repo.id,
    branch: original.task.branch,
    title: terms.task.slice(0, TITLE_LENGTH),
  };
  const run = await startRun({ ...context, options }, about);
  markOrigin(run.dir, repo);
  const config = await raceConfig(run, original, terms, sandbox);
  const baseline = await runBaseline(config);
  const result: ForgeResult = {
    ...blankResult(run, config, request.taskClass ?? saved.taskClass),
    baseline_passes: baseline.passes,
    tests_from: saved.testsFrom,
    judged_from: earlier.first,
  };
  const hidden = holdoutFiles(config, baseline);
  const race = createRace({ run, config, baseline, original, hidden, agents, description: [] });
  await finishRace(run, result, judgeSaved(race, saved.works, result));
  if (result.outcome !== "unproved") markJudged(repo, earlier, run.id);
  return result;
}
