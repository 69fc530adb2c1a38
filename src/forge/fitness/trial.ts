import { pathOf, withEntries } from "../../repo/entries.ts";
import type { ShellResult } from "../../workspace/shell.ts";
import type { Arena, Site } from "../arena.ts";
import type { Baseline } from "./baseline.ts";
import { earlyExitOf } from "./early-exit.ts";
import { runAt, runOn, textAt, withSite } from "./site.ts";
import { type Split, splitPatch } from "./split.ts";
import { failureOf, forgerOf, ownFailure } from "./verdict.ts";

export interface Trial<T> {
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
type Outcome<T> = Pick<Trial<T>, "status" | "reason"> & Partial<Trial<T>>;

interface Entry {
  arena: Arena;
  baseline: Baseline;
  split: Split;
  tree: string;
}

/** Judges an agent's tree by the base's own tests. `inspect` sees a passing patch once, as it will be delivered. */
export async function tryPatch<T>(
  arena: Arena,
  baseline: Baseline,
  tree: string,
  inspect: Inspect<T>,
): Promise<Trial<T>> {
  const blank = { tree, tampered: [], restored: [], ownTests: [], failedHoldout: false, inspection: null };
  const unrun = { ...blank, output: baseline.output, milliseconds: 0 };
  if (tree === arena.base) return { ...unrun, status: "empty", reason: "changed nothing" };
  const split = await splitPatch(arena, baseline, tree);
  const entry = { arena, baseline, split, tree };
  // A second run of the very same code could only pass by luck.
  if (split.strict === arena.base && !baseline.passes) {
    return { ...unrun, ...(await explainFailure<T>(entry, "changed only protected files", true)) };
  }

  return withSite(arena, split.strict, async (site) => {
    const sources = new Map(split.sources.map((path) => [path, textAt(site.dir, path)]));
    const run = await runAt(arena, site, arena.fitness);
    const ran = { ...blank, output: run.output, milliseconds: run.milliseconds };
    const failure = failureOf(run, baseline.output, split.mayShrink);
    if (failure) {
      const reason = site.setupFailure ? `set-up failed: ${failure}` : failure;
      return { ...ran, ...(await explainFailure<T>(entry, reason, run.code !== 0)) };
    }
    const forger = forgerOf(run.output, sources);
    if (forger) return { ...ran, status: "failed", reason: `${forger} prints a test summary of its own` };
    const quitter = await earlyExitOf(arena, baseline, split.strict, sources);
    if (quitter) return { ...ran, status: "failed", reason: `${quitter} exits before the check reaches its end` };
    if (await failsHoldout(entry)) {
      return { ...ran, status: "failed", reason: "passed fitness, but failed the holdout", failedHoldout: true };
    }
    return { ...ran, ...(await deliver(entry, site, run, inspect)) };
  });
}

async function explainFailure<T>(entry: Entry, reason: string, wasRed: boolean): Promise<Outcome<T>> {
  const { arena, baseline, split, tree } = entry;
  if (split.held.length === 0) return { status: "failed", reason };
  const own = await runOn(arena, tree, arena.fitness);
  const editsHelp = wasRed ? own.code === 0 : failureOf(own, baseline.output, split.mayShrink) === null;
  if (!editsHelp) return { status: "failed", reason };
  const [first, ...others] = split.held;
  const named = others.length > 0 ? `${first} and ${others.length} more` : first;
  return { status: "tampered", reason: `passes only with its own edits to ${named}`, tampered: split.held };
}

async function failsHoldout({ arena, baseline, split }: Entry): Promise<boolean> {
  if (!arena.holdout) return false;
  if (split.strict === arena.base) return !baseline.holdoutPasses;
  const run = await runOn(arena, split.strict, arena.holdout);
  return failureOf(run, baseline.holdoutOutput, split.mayShrink) !== null;
}

async function deliver<T>(entry: Entry, site: Site, strictRun: ShellResult, inspect: Inspect<T>): Promise<Outcome<T>> {
  const { arena, split } = entry;
  const passed = async (dir: string, tree: string, ownTests: string[]): Promise<Outcome<T>> => ({
    status: "passed",
    reason: "passed",
    tree,
    ownTests,
    restored: split.held.filter((path) => !ownTests.includes(path)),
    inspection: await inspect(dir, tree),
  });

  if (split.tests.length > 0) {
    const tree = await withEntries(arena.repo, split.strict, split.tests);
    const ownTests = split.tests.map(({ raw }) => pathOf(raw));
    const tested = await withSite(arena, tree, async (own) => {
      const isGreen = failureOf(await runAt(arena, own, arena.fitness), strictRun.output) === null;
      return isGreen && !(await blindsSuite(entry)) ? passed(own.dir, tree, ownTests) : null;
    });
    if (tested) return tested;
  }
  if (split.strict === arena.base) return { status: "empty", reason: "changed only protected files" };
  return passed(site.dir, split.strict, []);
}

/** Whether the patch's tests alone turn the unfixed code green. */
async function blindsSuite({ arena, baseline, split }: Entry): Promise<boolean> {
  if (baseline.passes) return false;
  const unfixed = await withEntries(arena.repo, arena.base, split.tests);
  return ownFailure(await runOn(arena, unfixed, arena.fitness)) === null;
}
