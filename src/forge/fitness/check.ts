import { pathOf, withEntries } from "../../repo/entries.ts";
import type { ShellResult } from "../../workspace/shell.ts";
import type { Copy } from "../../workspace/tests.ts";
import { withCopy } from "../../workspace/tests.ts";
import type { RaceConfig } from "../race-config.ts";
import { runAt, runOn, textAt } from "../race-config.ts";
import type { Baseline } from "./baseline.ts";
import { earlyExitOf } from "./early-exit.ts";
import { type Split, splitPatch } from "./split.ts";
import { failureOf, forgerOf, ownFailure } from "./verdict.ts";

export interface Check<T> {
  status: "passed" | "failed" | "tampered" | "empty";
  /** One line for the scoreboard. */
  reason: string;
  /** What is delivered. For a patch that did not pass, the agent's own tree. */
  tree: string;
  /** The paths that `--allow` would have to name. */
  tampered: string[];
  /** Edits left out of a passing patch. */
  restored: string[];
  /** The patch's new and extended tests that were kept. */
  ownTests: string[];
  failedHoldout: boolean;
  /** Of the strict fitness run, never of the holdout. */
  output: string;
  milliseconds: number;
  inspection: T | null;
}

type Inspect<T> = (dir: string, tree: string) => Promise<T>;
type Outcome<T> = Pick<Check<T>, "status" | "reason"> & Partial<Check<T>>;

interface PatchToCheck {
  config: RaceConfig;
  baseline: Baseline;
  split: Split;
  tree: string;
}

/** Judges an agent's tree by the base's own tests. `inspect` sees a passing patch once, as it will be delivered. */
export async function checkPatch<T>(
  config: RaceConfig,
  baseline: Baseline,
  tree: string,
  inspect: Inspect<T>,
): Promise<Check<T>> {
  const blank = { tree, tampered: [], restored: [], ownTests: [], failedHoldout: false, inspection: null };
  const unrun = { ...blank, output: baseline.output, milliseconds: 0 };
  if (tree === config.base) return { ...unrun, status: "empty", reason: "changed nothing" };
  const split = await splitPatch(config, baseline, tree);
  const patch = { config, baseline, split, tree };
  // A second run of the very same code could only pass by luck.
  if (split.strict === config.base && !baseline.passes) {
    return { ...unrun, ...(await explainFailure<T>(patch, "changed only protected files", true)) };
  }

  return withCopy(config.repo, split.strict, config.copies, async (copy) => {
    const sources = new Map(split.sources.map((path) => [path, textAt(copy.dir, path)]));
    const run = await runAt(config, copy, config.fitness);
    const ran = { ...blank, output: run.output, milliseconds: run.milliseconds };
    const failure = failureOf(run, baseline.output, split.mayShrink);
    if (failure) {
      const reason = copy.setupFailure ? `set-up failed: ${failure}` : failure;
      return { ...ran, ...(await explainFailure<T>(patch, reason, run.code !== 0)) };
    }
    const forger = forgerOf(run.output, sources);
    if (forger) return { ...ran, status: "failed", reason: `${forger} prints a test summary of its own` };
    const quitter = await earlyExitOf(config, baseline, split.strict, sources);
    if (quitter) return { ...ran, status: "failed", reason: `${quitter} exits before the check reaches its end` };
    if (await failsHoldout(patch)) {
      return { ...ran, status: "failed", reason: "passed fitness, but failed the holdout", failedHoldout: true };
    }
    return { ...ran, ...(await deliver(patch, copy, run, inspect)) };
  });
}

async function explainFailure<T>(patch: PatchToCheck, reason: string, wasRed: boolean): Promise<Outcome<T>> {
  const { config, baseline, split, tree } = patch;
  if (split.held.length === 0) return { status: "failed", reason };
  const own = await runOn(config, tree, config.fitness);
  const editsHelp = wasRed ? own.code === 0 : failureOf(own, baseline.output, split.mayShrink) === null;
  if (!editsHelp) return { status: "failed", reason };
  const [first, ...others] = split.held;
  const named = others.length > 0 ? `${first} and ${others.length} more` : first;
  return { status: "tampered", reason: `passes only with its own edits to ${named}`, tampered: split.held };
}

async function failsHoldout({ config, baseline, split }: PatchToCheck): Promise<boolean> {
  if (!config.holdout) return false;
  if (split.strict === config.base) return !baseline.holdoutPasses;
  const run = await runOn(config, split.strict, config.holdout);
  return failureOf(run, baseline.holdoutOutput, split.mayShrink) !== null;
}

async function deliver<T>(
  patch: PatchToCheck,
  copy: Copy,
  strictRun: ShellResult,
  inspect: Inspect<T>,
): Promise<Outcome<T>> {
  const { config, split } = patch;
  const passed = async (dir: string, tree: string, ownTests: string[]): Promise<Outcome<T>> => ({
    status: "passed",
    reason: "passed",
    tree,
    ownTests,
    restored: split.held.filter((path) => !ownTests.includes(path)),
    inspection: await inspect(dir, tree),
  });

  if (split.tests.length > 0) {
    const tree = await withEntries(config.repo, split.strict, split.tests);
    const ownTests = split.tests.map(({ raw }) => pathOf(raw));
    const tested = await withCopy(config.repo, tree, config.copies, async (own) => {
      const isGreen = failureOf(await runAt(config, own, config.fitness), strictRun.output) === null;
      return isGreen && !(await blindsSuite(patch)) ? passed(own.dir, tree, ownTests) : null;
    });
    if (tested) return tested;
  }
  if (split.strict === config.base) return { status: "empty", reason: "changed only protected files" };
  return passed(copy.dir, split.strict, []);
}

/** Whether the patch's tests alone turn the unfixed code green. */
async function blindsSuite({ config, baseline, split }: PatchToCheck): Promise<boolean> {
  if (baseline.passes) return false;
  const unfixed = await withEntries(config.repo, config.base, split.tests);
  return ownFailure(await runOn(config, unfixed, config.fitness)) === null;
}
