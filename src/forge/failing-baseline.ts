import type { Run } from "../panel/run.ts";
import type { ChangeUnderReview } from "../review/change.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { withPaths } from "../workspace/worktree.ts";
import type { Builder } from "./builders.ts";
import type { Trees } from "./edits.ts";
import { type Baseline, failsHoldout, runBaseline } from "./fitness/baseline.ts";
import { hiding, holdoutFiles } from "./holdout.ts";
import { describeTask } from "./prompt.ts";
import { bareRunner, blobIds, gatherProposals } from "./proposals.ts";
import { type ForgeRequest, preparedFor, type RaceConfig } from "./race-config.ts";
import type { Proposal } from "./result.ts";

/** A race is run only on something that is red, or as a refactoring of something green. */
interface FailingBaseline {
  config: RaceConfig;
  baseline: Baseline;
  start: Trees;
}

export interface ChosenTests extends Pick<Proposal, "run_cmd" | "tree" | "files" | "registered_in"> {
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
async function requireRoom(
  { repo, base }: RaceConfig,
  { agent, tree, files, registered_in }: ChosenTests,
): Promise<void> {
  const [own, proposed] = await Promise.all([base, tree ?? base].map((side) => blobIds(repo, side)));
  const taken = files.find((path) => ![registered_in[path], proposed?.get(path)].includes(own?.get(path)));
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
  { run_cmd, tree, files, registered_in }: ChosenTests,
): Promise<FailingBaseline | null> {
  if (!run_cmd || !tree) return null;
  const [real = "", visible = ""] = await Promise.all(
    [start.real, start.visible].map((base) => withPaths(config.repo, base, tree, files)),
  );
  const fitness = [...new Set([config.fitness, run_cmd].filter(Boolean))];
  // A patch may have to list sources of its own in the build file.
  const givenTests = files.filter((path) => !(path in registered_in));
  const runner = bareRunner(run_cmd) ?? config.projectTest;
  const tested: RaceConfig = {
    ...(runner ? await preparedFor(config, runner) : config),
    base: real,
    givenTests,
    fitness: fitness.length > 1 ? fitness.map((command) => `(${command}\n)`).join(" && ") : run_cmd,
    protect: [...config.protect, ...givenTests.map((path) => `/${path.replace(/[\\*?[\]!# ]/g, "\\$&")}`)],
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

  const baseline = config.fitness ? await runBaseline(config) : null;
  const baselinePasses = baseline?.passes ?? null;
  if (request.refactor && !baselinePasses) {
    throw new GodmodeError(
      "forge.not_green",
      "--refactor needs a fitness command that passes now.",
      baseline ? "Drop --refactor to race on making it pass." : 'Give one, as in --fitness "npm test".',
    );
  }
  if (baseline && (request.refactor || !baseline.passes || failsHoldout(baseline))) {
    return { failing: { config, baseline, start }, baselinePasses, proposals: null, testsFrom: null };
  }

  const hidden = baseline ? holdoutFiles(config, baseline) : [];
  const proposals = await gatherProposals(
    run,
    config,
    await hiding(config, start, hidden),
    builders,
    await describeTask(reviewed, config, "", hidden),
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
