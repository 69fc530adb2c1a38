import { withPaths } from "../../workspace/worktree.ts";
import type { RaceConfig } from "../race-config.ts";
import { runOn } from "../race-config.ts";
import type { Baseline } from "./baseline.ts";
import type { Check } from "./check.ts";
import { failureOf } from "./verdict.ts";

export interface RivalTests {
  passed: number;
  of: number;
}

/** For each patch in order, how many of the other patches' sets of new tests it passes. 0 of 0 if it did not pass. */
export async function runRivalTests(
  config: RaceConfig,
  baseline: Baseline,
  checks: Check<unknown>[],
): Promise<RivalTests[]> {
  const passing = checks.filter(({ status }) => status === "passed");
  const verdicts = new Map(passing.map(({ tree }) => [tree, true]));
  const results: RivalTests[] = [];
  for (const check of checks) {
    const authors = passing.filter((other) => passing.includes(check) && other !== check && other.ownTests.length > 0);
    let passed = 0;
    for (const author of authors) {
      const bare = await withPaths(config.repo, check.tree, config.base, check.ownTests);
      const tree = await withPaths(config.repo, bare, author.tree, author.ownTests);
      if (!verdicts.has(tree)) {
        verdicts.set(tree, failureOf(await runOn(config, tree, config.fitness), baseline.output, true) === null);
      }
      passed += Number(verdicts.get(tree));
    }
    results.push({ passed, of: authors.length });
  }
  return results;
}
