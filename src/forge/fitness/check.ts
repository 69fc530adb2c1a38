import { pathOf, withEntries } from "../../repo/entries.ts";
import type { TestRun } from "../../workspace/test-outcome.ts";
import { type Copy, withCopy } from "../../workspace/tests.ts";
import { type RaceConfig, runAt, runOn } from "../race-config.ts";
import { type Inspection, inspect } from "../score/inspect.ts";
import type { Baseline } from "./baseline.ts";
import { type MissingDependency, missingDependency, withLockfiles } from "./dependencies.ts";
import { type Split, splitPatch } from "./split.ts";
import { failureOf, ownFailure } from "./verdict.ts";

/** What running a patch showed. */
export interface Check {
  status: "passed" | "failed" | "tampered" | "empty" | "unproved";
  /** One line for the scoreboard. */
  reason: string;
  /** What is delivered. For a patch that did not pass, the agent's own tree. */
  tree: string;
  /** The protected files without whose edits it does not pass. */
  tampered: string[];
  /** The paths that `--allow` would have to name for the whole patch to be judged. */
  admits: string[];
  /** Edits left out of a passing patch. */
  restored: string[];
  /** The patch's new and extended tests that were kept. */
  ownTests: string[];
  lacks: MissingDependency | null;
  failedHoldout: boolean;
  /** Why the project's own test command could not show that nothing broke. */
  doubt: string | null;
  /** It changes only tests, and the user has not said that they are the task. */
  onlyTests: boolean;
  /** Fit to be shown to the builder, so never the holdout's. */
  output: string;
  /** Of the fitness command. */
  milliseconds: number;
  inspection: Inspection | null;
}

type Outcome = Pick<Check, "status" | "reason"> & Partial<Check>;

interface PatchToCheck {
  config: RaceConfig;
  baseline: Baseline;
  split: Split;
  tree: string;
}

/** Judges an agent's tree by the base's own tests. */
export async function checkPatch(config: RaceConfig, baseline: Baseline, tree: string): Promise<Check> {
  const outcome = await outcomeOf(config, baseline, tree);
  const nothing = {
    tampered: [],
    admits: [],
    restored: [],
    ownTests: [],
    lacks: null,
    failedHoldout: false,
    doubt: null,
    onlyTests: false,
    inspection: null,
  };
  return { ...nothing, tree, output: baseline.fitness.output, milliseconds: 0, ...outcome };
}

async function outcomeOf(config: RaceConfig, baseline: Baseline, tree: string): Promise<Outcome> {
  if (tree === config.base) return { status: "empty", reason: "changed nothing" };
  const split = await splitPatch(config, baseline, tree);
  const patch = { config, baseline, split, tree };
  const onlyTests = split.onlyTests && !config.writesTests;
  if (onlyTests && split.editsFailingTests) return { status: "failed", reason: "changes only tests", onlyTests };
  if (split.strict !== config.base) return { ...(await runStrictly(patch)), onlyTests };
  // A second run of the very same code could only pass by luck.
  const reason = "changed only protected files";
  return baseline.passes ? { status: "empty", reason } : explainFailure(patch, reason, baseline.fitness);
}

function runStrictly(patch: PatchToCheck): Promise<Outcome> {
  const { config, baseline, split } = patch;
  return withCopy(config.repo, split.strict, config.copies, async (copy) => {
    const run = await runAt(config, copy, config.fitness);
    const ran = { output: run.output, milliseconds: run.milliseconds };
    const failure = failureOf(run, baseline.fitness, split.mayShrink);
    if (!failure) return { ...ran, ...(await deliver(patch, copy, run)) };
    // A build file that lists a new test does not build without it.
    if (!run.counts && split.tests.length > 0 && !(await blindsSuite(patch))) {
      const strict = await withEntries(config.repo, split.strict, split.tests);
      return runStrictly({ ...patch, split: { ...split, strict, held: withheld(split), tests: [] } });
    }
    return { ...ran, ...(await explainFailure(patch, copy.setupFailure ? `set-up failed: ${failure}` : failure, run)) };
  });
}

/** Edits that are never delivered unless they are allowed. */
function withheld({ held, tests }: Split): string[] {
  return held.filter((path) => !tests.some(({ raw }) => pathOf(raw) === path));
}

function tampered({ held }: Split): Outcome {
  const [first, ...others] = held;
  const named = others.length > 0 ? `${first} and ${others.length} more` : first;
  return { status: "tampered", reason: `passes only with its own edits to ${named}`, tampered: held, admits: held };
}

async function explainFailure(patch: PatchToCheck, reason: string, run: TestRun): Promise<Outcome> {
  const { config, baseline, split, tree } = patch;
  const own = split.held.length > 0 ? await runOn(config, tree, config.fitness) : null;
  if (own && (run.code === 0 ? !failureOf(own, baseline.fitness, split.mayShrink) : own.code === 0)) {
    return tampered(split);
  }
  const lacks = missingDependency(own ?? run, baseline.fitness, split.edited, config, baseline.files);
  if (lacks && !config.setup) return { status: "failed", reason, lacks, admits: withheld(split) };
  // Tests that live in source files, or are made from them, may rightly become fewer.
  const hasShrunk = run.outcome === "passed" && run.counts !== null;
  return {
    status: "failed",
    reason,
    admits: hasShrunk ? split.edited.filter((path) => baseline.files.paths.has(path)) : [],
  };
}

/** The patch with its own tests if they are sound, or else without. Whichever is delivered has been run as it is. */
async function deliver(patch: PatchToCheck, strictCopy: Copy, strictRun: TestRun): Promise<Outcome> {
  const { config, baseline, split } = patch;
  const { repo, copies, holdout } = config;
  if (holdout && baseline.holdout) {
    const failed = failureOf(await runOn(config, split.strict, holdout), baseline.holdout, split.mayShrink);
    if (failed) return { status: "failed", reason: "passed fitness, but failed the holdout", failedHoldout: true };
  }
  const finish = async (copy: Copy, written: string, ownTests: string[]): Promise<Outcome> => {
    const tree = await withLockfiles(config, copy, written, split.edited);
    const { output, ...outcome } = await baseline.projectTest(tree);
    // The whole suite may well include the holdout.
    if (outcome.status !== "passed") return { ...outcome, output: holdout ? "" : output };
    return {
      ...outcome,
      tree,
      ownTests,
      admits: withheld(split),
      restored: split.held.filter((path) => !ownTests.includes(path)),
      inspection: await inspect(config, baseline.copy, copy, written),
    };
  };

  if (split.tests.length > 0) {
    const tree = await withEntries(repo, split.strict, split.tests);
    const ownTests = split.tests.map(({ raw }) => pathOf(raw));
    const tested = await withCopy(repo, tree, copies, async (copy) => {
      const isGreen = !failureOf(await runAt(config, copy, config.fitness), strictRun);
      return isGreen && !(await blindsSuite(patch)) ? finish(copy, tree, ownTests) : null;
    });
    if (tested?.status === "passed") return tested;
  }
  const outcome = await finish(strictCopy, split.strict, []);
  if (outcome.status === "passed" || split.held.length === 0) return outcome;
  return (await baseline.projectTest(patch.tree)).status === "passed" ? tampered(split) : outcome;
}

/** Whether the patch's tests alone turn the unfixed code green. */
async function blindsSuite({ config, baseline, split }: PatchToCheck): Promise<boolean> {
  if (baseline.passes) return false;
  const unfixed = await withEntries(config.repo, config.base, split.tests);
  return ownFailure(await runOn(config, unfixed, config.fitness)) === null;
}
