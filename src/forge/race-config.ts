import * as v from "valibot";
import type { Run } from "../panel/run.ts";
import type { TaskClass } from "../ratings/task-class.ts";
import type { Repo } from "../repo/open.ts";
import type { ChangeUnderReview } from "../review/change.ts";
import { findIgnored } from "../workspace/dependencies.ts";
import { prepareTests } from "../workspace/prepare-tests.ts";
import { requireSandbox, type Sandbox } from "../workspace/sandbox/level.ts";
import type { TestRun } from "../workspace/test-outcome.ts";
import { type Copy, runTests, type TestSetup, withCopy } from "../workspace/tests.ts";
import { requireRelative } from "./fitness/own-paths.ts";
import type { Proposal } from "./result.ts";

/** What can be said both of a new race, and of one that is judged again. */
export interface CheckOptions {
  taskClass?: TaskClass;
  setup?: string;
  fitnessTimeout?: number;
  protect: string[];
  allow: string[];
  /** False for `--no-sandbox`. */
  sandbox: boolean;
}

export interface JudgeRequest extends CheckOptions {
  run?: string;
  /** In place of the race's `test` setting. */
  test?: string;
}

export interface ForgeRequest extends CheckOptions {
  task: string;
  fitness?: string;
  holdout?: string;
  starter?: string;
  all: boolean;
  refactor: boolean;
  /** A proposal of an earlier run to race on. */
  tests?: { run: string; agent: string };
  /** The proposals to try, in order. None ends the run with the proposals on show. */
  choose(proposals: Record<string, Proposal>): Promise<string[]>;
}

/** What a race's patches are judged by. It is saved, so that they can be judged again. */
export const RaceTerms = v.object({
  task: v.string(),
  notes: v.string(),
  /** The untouched code, with the chosen tests if agents proposed them. */
  base: v.string(),
  /** The files of those tests. */
  givenTests: v.array(v.string()),
  fitness: v.string(),
  /** Commands of which no model wrote a word. Run on the untouched code, they show which ignored files it needs. */
  trusted: v.array(v.string()),
  holdout: v.nullable(v.string()),
  setup: v.nullable(v.string()),
  /** It was given after the race, so the dependencies that the patches were built with are copied first. */
  setupAdds: v.boolean(),
  /** The `test` setting, unless fitness is that very command. */
  projectTest: v.nullable(v.string()),
  /** Where commands start, from the top of the repository. */
  subfolder: v.string(),
  timeoutSeconds: v.number(),
  /** gitignore-style patterns, from the top of the repository. */
  protect: v.array(v.string()),
  allow: v.array(v.string()),
  refactor: v.boolean(),
  /** The user said that the task is to write tests. */
  writesTests: v.boolean(),
});
export type RaceTerms = v.InferOutput<typeof RaceTerms>;

export interface RaceConfig extends RaceTerms {
  repo: Repo;
  copies: TestSetup;
  dependencies: string[];
  /** The user's own code, which alone may run outside the sandbox. */
  untouched: string;
  /** What each trusted command showed on it. */
  prepared: Map<string, TestRun>;
  /** Checks run one at a time, because suites that share a port or a database would fail each other. */
  inTurn: Queue;
}

type Queue = <T>(job: () => Promise<T>) => Promise<T>;

function createQueue(): Queue {
  let last: Promise<unknown> = Promise.resolve();
  return (job) => {
    const result = last.then(job, job);
    last = result;
    return result;
  };
}

/** Refuses before a run begins, where models' code could not be kept from the user's files. */
export async function sandboxFor(
  { repo, config }: ChangeUnderReview,
  terms: RaceTerms,
  isWanted: boolean,
): Promise<Sandbox> {
  const sandbox = await requireSandbox(repo.machine, config.sandbox, isWanted);
  if (sandbox.level === "full") return sandbox;
  const commands = { "--fitness": terms.fitness, "--holdout": terms.holdout, "--setup": terms.setup };
  for (const [flag, command] of Object.entries(commands))
    requireRelative(flag, command ?? "", repo.root, repo.machine.env.HOME);
  return sandbox;
}

/** `config`, with the ignored files that this command needs on the untouched code. No model may have written it. */
export async function preparedFor(config: RaceConfig, command: string): Promise<RaceConfig> {
  if (config.prepared.has(command)) return config;
  const { setup, run } = await prepareTests(config.repo, config.untouched, config.copies, command);
  const prepared = new Map(config.prepared).set(command, run);
  return { ...config, copies: setup, prepared, trusted: [...new Set([...config.trusted, command])] };
}

export async function raceConfig(
  { scratch, progress }: Run,
  { repo, change }: ChangeUnderReview,
  terms: RaceTerms,
  sandbox: Sandbox,
): Promise<RaceConfig> {
  const { setup, subfolder, timeoutSeconds, trusted } = terms;
  let config: RaceConfig = {
    ...terms,
    repo,
    copies: {
      scratch,
      subfolder,
      timeoutSeconds,
      sandbox,
      ignoredFiles: setup ? { setup, adds: terms.setupAdds } : "dependencies",
    },
    dependencies: await findIgnored(repo, "dependencies"),
    untouched: change.tree,
    prepared: new Map(),
    inTurn: createQueue(),
  };
  if (trusted.length > 0) progress.note("Running the checks on the untouched code");
  for (const command of trusted) config = await preparedFor(config, command);
  return config;
}

export function runAt({ inTurn }: RaceConfig, copy: Copy, command: string): Promise<TestRun> {
  return inTurn(() => runTests(copy, command));
}

/** Runs a command where nothing has run before. */
export function runOn(config: RaceConfig, tree: string, command: string): Promise<TestRun> {
  return withCopy(config.repo, tree, config.copies, (copy) => runAt(config, copy, command));
}
