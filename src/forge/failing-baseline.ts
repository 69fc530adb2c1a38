import type { Run } from "../panel/run.ts";
import { readBlobs } from "../repo/objects.ts";
import type { ChangeUnderReview } from "../review/change.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { withPaths } from "../workspace/worktree.ts";
import type { Builder } from "./builders.ts";
import type { Trees } from "./edits.ts";
import { type Baseline, runBaseline } from "./fitness/baseline.ts";
import { hiding, holdoutFiles } from "./holdout.ts";
import { describeTask } from "./prompt.ts";
import { gatherProposals } from "./proposals.ts";
import type { ForgeRequest, RaceConfig } from "./race-config.ts";
import type { Proposal } from "./result.ts";

/** A race is run only on something that is red, or as a refactoring of something green. */
interface FailingBaseline {
  config: RaceConfig;
  baseline: Baseline;
  start: Trees;
}

export interface ChosenTests extends Pick<Proposal, "run_cmd" | "tree" | "files"> {
  agent: string;
}

export interface BaselineSearch {
  failing: FailingBaseline | null;
  /** Of the user's own fitness command; null if there is none. */
  baselinePasses: boolean | null;
  proposals: Record<string, Proposal> | null;
  testsFrom: string | null;
}

/** Tests that were proposed in an earlier run must not replace files that the user has written since. */
async function requireRoom({ repo, base }: RaceConfig, { agent, tree, files }: ChosenTests): Promise<void> {
  const [own, proposed] = await Promise.all(
    [base, tree].map((side) =>
      readBlobs(
        repo,
        files.map((path) => `${side}:${path}`),
      ),
    ),
  );
  const taken = files.find((_, at) => own?.[at] && !Bun.deepEquals(own[at], proposed?.[at]));
  if (!taken) return;
  const message = `The tests by ${agent} would replace your ${taken}.`;
  throw new GodmodeError(
    "forge.tests_conflict",
    message,
    "Race on your own with --fitness, or ask for proposals again.",
  );
}

/** The race on proposed tests, or null if they do not fail. The user's own command must stay green too. */
async function withTests(
  config: RaceConfig,
  start: Trees,
  { run_cmd, tree, files }: ChosenTests,
): Promise<FailingBaseline | null> {
  if (!run_cmd || !tree) return null;
  const [real = "", visible = ""] = await Promise.all(
    [start.real, start.visible].map((base) => withPaths(config.repo, base, tree, files)),
  );
  const fitness = [...new Set([config.fitness, run_cmd].filter(Boolean))];
  const tested: RaceConfig = {
    ...config,
    base: real,
    fitness: fitness.length > 1 ? fitness.map((command) => `(${command}\n)`).join(" && ") : run_cmd,
    protect: [...config.protect, ...files.map((path) => `/${path.replace(/[\\*?[\]!# ]/g, "\\$&")}`)],
  };
  const baseline = await runBaseline(tested);
  return baseline.passes ? null : { config: tested, baseline, start: { real, visible } };
}

export async function findFailingBaseline(
  run: Run,
  {
    reviewed,
    config,
    start,
    builders,
  }: { reviewed: ChangeUnderReview; config: RaceConfig; start: Trees; builders: Builder[] },
  request: ForgeRequest,
  chosen: ChosenTests | null,
): Promise<BaselineSearch> {
  const { progress, options } = run;
  if (chosen) {
    await requireRoom(config, chosen);
    const failing = await withTests(config, start, chosen);
    if (failing) return { failing, baselinePasses: false, proposals: null, testsFrom: chosen.agent };
    const message = `The tests by ${chosen.agent} pass already, so they cannot prove anything.`;
    throw new GodmodeError(
      "forge.green_tests",
      message,
      "Choose another proposal, or give a --fitness that fails.",
      Exit.noVerdict,
    );
  }

  if (config.fitness) progress.note("Running the fitness command on the untouched code");
  const baseline = config.fitness ? await runBaseline(config) : null;
  const baselinePasses = baseline?.passes ?? null;
  if (request.refactor && !baselinePasses) {
    throw new GodmodeError(
      "forge.not_green",
      "--refactor needs a fitness command that passes now.",
      baseline ? "Drop --refactor to race on making it pass." : 'Give one, as in --fitness "npm test".',
    );
  }
  if (baseline && (request.refactor || !baseline.passes || baseline.holdoutPasses === false)) {
    return { failing: { config, baseline, start }, baselinePasses, proposals: null, testsFrom: null };
  }

  const hidden = baseline ? holdoutFiles(config, baseline) : [];
  const proposals = await gatherProposals(
    run,
    config,
    await hiding(config, start, hidden),
    builders,
    await describeTask(reviewed, request.task, options.notes, "", hidden),
  );
  for (const agent of await request.choose(proposals)) {
    const proposal = proposals[agent] as Proposal;
    try {
      const failing = await withTests(config, start, { ...proposal, agent });
      if (failing) return { failing, baselinePasses: false, proposals, testsFrom: agent };
      proposals[agent] = { ...proposal, status: "green", reason: "its tests pass already" };
    } catch (error) {
      if (!(error instanceof GodmodeError && error.code === "forge.cannot_run")) throw error;
      proposals[agent] = { ...proposal, status: "unusable", reason: error.message };
    }
  }
  return { failing: null, baselinePasses, proposals, testsFrom: null };
}
