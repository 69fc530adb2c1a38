import { listTree, type RawEntry, withEntries, writeBlob } from "../repo/entries.ts";
import { GodmodeError } from "../system/errors.ts";
import { type PreparedTests, prepareTests } from "../workspace/prepare-tests.ts";
import { isTestFile } from "../workspace/test-files.ts";
import { describeRun, type TestRun } from "../workspace/test-outcome.ts";
import { readSummaries } from "../workspace/test-report.ts";
import { runTests, withCopy } from "../workspace/tests.ts";
import { failingFiles, newFailure } from "./failures.ts";
import { ownFailure } from "./fitness/verdict.ts";
import { type RaceConfig, runOn } from "./race-config.ts";

/** How often a red suite is run again with more of its failing files set aside. */
const MAX_ROUNDS = 4;
/** A runner can stop after more than one failure. */
const STOPPED = /during collection|stopping after \d+ fail|Bailed out|Failed Suites/;

/** The project's own test command on the untouched code. A red one may stop early, so it is also run past its failures. */
interface Suite extends PreparedTests {
  /** Why it is not green. */
  problem: string;
  /** Failing test files, emptied or taken out. */
  setAside: RawEntry[];
  /** What each round showed, with those found so far. */
  rounds: TestRun[];
  /** A file failed that the first run had not reached. */
  stopsEarly: boolean;
}

/** `unproved` shows a failure that may be new. A pass has a `doubt` if a new one could have gone unseen. */
export interface SuiteVerdict {
  status: "passed" | "failed" | "unproved";
  reason: string;
  doubt: string | null;
  output: string;
}

/** A suite that cannot run whole in the sandbox is no reason not to race: the part that can is still compared. */
async function firstRun(config: RaceConfig, command: string): Promise<PreparedTests & { problem: string }> {
  const { repo, untouched, copies } = config;
  try {
    const prepared = await prepareTests(repo, untouched, copies, command);
    const hint = prepared.run.timedOut ? " Allow longer with --fitness-timeout SECONDS." : "";
    return { ...prepared, problem: `does not pass on the untouched code (${describeRun(prepared.run)}).${hint}` };
  } catch (error) {
    if (!(error instanceof GodmodeError && error.code === "sandbox.differs")) throw error;
    const run = await withCopy(repo, untouched, copies, (copy) => runTests(copy, command));
    return { setup: copies, run, problem: `does not pass in the sandbox. ${error.hint}` };
  }
}

/** `red` holds the files that are known to fail, which a suite need not name. */
async function prepareSuite(config: RaceConfig, command: string, red: Set<string>): Promise<Suite> {
  const { repo, untouched } = config;
  const suite: Suite = {
    ...(await config.inTurn(() => firstRun(config, command))),
    ...{ setAside: [], rounds: [], stopsEarly: false },
  };
  const tests = (await listTree(repo.own, untouched)).filter(({ path }) => isTestFile(path));
  const paths = tests.map(({ path }) => path);
  for (let last = suite.run; ownFailure(last) && !last.timedOut && suite.rounds.length < MAX_ROUNDS; ) {
    const isFirst = suite.rounds.length === 0;
    const named = new Set(failingFiles(last, paths));
    const failing = tests.filter(({ path }) => named.has(path) || (isFirst && red.has(path)));
    if (failing.length === 0) break;
    const oid = await writeBlob(repo, "");
    // A command may list the file, so it is emptied first. Some runners fail an empty one.
    for (const { raw, mode } of failing) {
      const isEmpty = suite.setAside.some((file) => file.raw === raw);
      suite.stopsEarly ||= !isFirst && !isEmpty;
      suite.setAside.push({ raw, oid, mode: isEmpty ? "0" : mode });
    }
    const tree = await withEntries(repo, untouched, suite.setAside);
    last = await runOn({ ...config, copies: suite.setup }, tree, command);
    suite.rounds.push(last);
  }
  return suite;
}

const ran = ({ counts }: TestRun): number => (counts ? counts.passed + counts.failed : Number.NaN);

/** Whether the runner goes on past a failure, and no later step of the command was left out. */
function ranToItsEnd(suite: Suite, run: TestRun, rest: TestRun): boolean {
  const goesOn = [suite.run, run].some(({ counts }) => counts && counts.failed > 1) && !STOPPED.test(run.output);
  const [steps, allSteps] = [readSummaries(run.output).length, readSummaries(rest.output).length];
  return goesOn && !suite.stopsEarly && steps >= allSteps;
}

/** `rest` is the patch's run without the failing files, where the untouched code passes that. */
function verdictOf(suite: Suite, run: TestRun, rest: TestRun | null): SuiteVerdict {
  const passed = { status: "passed", reason: "passed", doubt: null, output: "" } as const;
  const broken = (failure: string, { output }: TestRun): SuiteVerdict => ({
    ...{ status: "failed", doubt: null, output },
    reason: `breaks the project's tests: ${failure}`,
  });
  const failure = newFailure(run, suite.run);
  if (!ownFailure(run)) return passed;
  if (failure && !ownFailure(suite.run)) return broken(failure, run);
  // It got no further than the untouched code did, so what fails now passed then.
  if (failure && run.counts?.failed && ran(run) <= ran(suite.run)) return broken(failure, run);
  const hidden = rest && ownFailure(rest);
  if (hidden) return broken(hidden, rest);

  const doubt = `The project's test command ${suite.problem}`;
  if (failure && suite.rounds.every((round) => newFailure(run, round))) {
    const reason = `the project's tests show a failure that may be old or new: ${failure}`;
    return { status: "unproved", reason, doubt, output: run.output };
  }
  return rest && ranToItsEnd(suite, run, rest) ? passed : { ...passed, doubt };
}

/** Holds trees to the project's own test command, where that is known. The untouched code is run once, when first needed. */
export function projectTester(config: RaceConfig, red: Set<string>): (tree: string) => Promise<SuiteVerdict> {
  const { repo, projectTest: command } = config;
  let prepared: Promise<Suite> | undefined;
  return async (tree) => {
    if (!command) return { status: "passed", reason: "passed", doubt: null, output: "" };
    prepared ??= prepareSuite(config, command, red);
    const suite = await prepared;
    const test = (tested: string): Promise<TestRun> => runOn({ ...config, copies: suite.setup }, tested, command);
    const run = suite.run.timedOut ? suite.run : await test(tree);
    const last = suite.rounds.at(-1);
    const needsRest = ownFailure(run) && last && !ownFailure(last);
    return verdictOf(suite, run, needsRest ? await test(await withEntries(repo, tree, suite.setAside)) : null);
  };
}
