import { lstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { TaskClass } from "../ratings/task-class.ts";
import { MAX_FILE_BYTES } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import type { TestRun } from "../workspace/test-outcome.ts";
import { type Copy, runTests, type TestSetup, withCopy } from "../workspace/tests.ts";
import type { Proposal } from "./result.ts";

export interface ForgeRequest {
  task: string;
  taskClass?: TaskClass;
  fitness?: string;
  holdout?: string;
  setup?: string;
  fitnessTimeout: number;
  protect: string[];
  allow: string[];
  starter?: string;
  all: boolean;
  refactor: boolean;
  /** A proposal of an earlier run to race on. */
  tests?: { run: string; agent: string };
  /** The proposals to try, in order. None ends the run with the proposals on show. */
  choose(proposals: Record<string, Proposal>): Promise<string[]>;
}

/** What one race's patches are checked by, and where. */
export interface RaceConfig {
  repo: Repo;
  copies: TestSetup;
  /** The untouched code, with the chosen tests if agents proposed them. */
  base: string;
  fitness: string;
  holdout: string | null;
  setup: string | null;
  dependencies: string[];
  /** gitignore-style patterns, from the top of the repository. */
  protect: string[];
  allow: string[];
  /** Checks run one at a time, because suites that share a port or a database would fail each other. */
  inTurn: Queue;
}

type Queue = (run: () => Promise<TestRun>) => Promise<TestRun>;

export function createQueue(): Queue {
  let last: Promise<TestRun> | undefined;
  return (run) => {
    last = last ? last.then(run, run) : run();
    return last;
  };
}

export function runAt({ inTurn }: RaceConfig, copy: Copy, command: string): Promise<TestRun> {
  return inTurn(() => runTests(copy, command));
}

/** Runs a command where nothing has run before. */
export function runOn(config: RaceConfig, tree: string, command: string): Promise<TestRun> {
  return withCopy(config.repo, tree, config.copies, (copy) => runAt(config, copy, command));
}

/** Empty for what is missing, large or no plain file. */
export function textAt(dir: string, path: string): string {
  const stats = lstatSync(join(dir, path), { throwIfNoEntry: false });
  return stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(join(dir, path), "utf8") : "";
}
