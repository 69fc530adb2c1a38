import { withPaths } from "../../workspace/worktree.ts";
import type { Arena } from "../arena.ts";
import type { Baseline } from "./baseline.ts";
import { runOn } from "./site.ts";
import type { Trial } from "./trial.ts";
import { failureOf } from "./verdict.ts";

export interface CrossResult {
  passed: number;
  of: number;
}

/** For each trial in order, how many of the other trials' sets of new tests it passes. 0 of 0 if it did not pass. */
export async function crossRun(arena: Arena, baseline: Baseline, trials: Trial<unknown>[]): Promise<CrossResult[]> {
  const passing = trials.filter(({ status }) => status === "passed");
  const verdicts = new Map(passing.map(({ tree }) => [tree, true]));
  const results: CrossResult[] = [];
  for (const trial of trials) {
    const authors = passing.filter((other) => passing.includes(trial) && other !== trial && other.ownTests.length > 0);
    let passed = 0;
    for (const author of authors) {
      const bare = await withPaths(arena.repo, trial.tree, arena.base, trial.ownTests);
      const tree = await withPaths(arena.repo, bare, author.tree, author.ownTests);
      if (!verdicts.has(tree)) {
        verdicts.set(tree, failureOf(await runOn(arena, tree, arena.fitness), baseline.output, true) === null);
      }
      passed += Number(verdicts.get(tree));
    }
    results.push({ passed, of: authors.length });
  }
  return results;
}
