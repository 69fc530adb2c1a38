import { memoized } from "../../system/memoized.ts";
import { withPaths } from "../../workspace/worktree.ts";
import type { Baseline } from "../fitness/baseline.ts";
import type { Check } from "../fitness/check.ts";
import { failureOf } from "../fitness/verdict.ts";
import { type RaceConfig, runOn } from "../race-config.ts";
import type { Entry } from "../result.ts";

/** Gives how many of its rivals' sets of new tests a patch passes. No pairing is run twice. */
export function rivalTester(
  config: RaceConfig,
  baseline: Baseline,
): (own: Check, rivals: Check[]) => Promise<Entry["rival_tests"]> {
  const passes = memoized(
    async (tree: string) => failureOf(await runOn(config, tree, config.fitness), baseline.fitness, true) === null,
  );
  return async (own, rivals) => {
    const authors = rivals.filter((rival) => rival !== own && rival.ownTests.length > 0);
    let passed = 0;
    for (const author of authors) {
      const bare = await withPaths(config.repo, own.tree, config.base, own.ownTests);
      const tree = await withPaths(config.repo, bare, author.tree, author.ownTests);
      passed += Number(tree === own.tree || tree === author.tree || (await passes(tree)));
    }
    return { passed, of: authors.length };
  };
}
