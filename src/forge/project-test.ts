import { listTree, type RawEntry, withEntries, writeBlob } from "../repo/entries.ts";
import { GodmodeError } from "../system/errors.ts";
import { memoized } from "../system/memoized.ts";
import { type PreparedTests, prepareTests } from "../workspace/prepare-tests.ts";
import { isTestFile } from "../workspace/test-files.ts";
import { describeRun, type TestRun } from "../workspace/test-outcome.ts";
import { readSummaries } from "../workspace/test-report.ts";
import { runTests, withCopy } from "../workspace/tests.ts";
import { failingFiles, newFailure } from "./failures.ts";
import { looksLikeCheck } from "./fitness/command-files.ts";
import { ownFailure } from "./fitness/verdict.ts";
import { type RaceConfig, runOn } from "./race-config.ts";

/** How often a red suite is run again with more of its failing files set aside. */
const MAX_ROUNDS = 4;
/** A runner can stop after more than one failure. */
const STOPPED = /during collection|stopping after \d+ fail|Bailed out|Failed Suites/;

/** The project's own test command on the untouched code. */
interface Suite extends PreparedTests {
  /** Why it is not green. */
  problem: string;
}

/** A red suite may stop early, so it is run again without the files that fail. */
interface Reruns {
  /** Those files, emptied or taken out. */
  setAside: RawEntry[];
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

const PASSED: SuiteVerdict = { status: "passed", reason: "passed", doubt: null, output: "" };

/** A suite that cannot run whole in the sandbox is no reason not to race: the part that can is still compared. */
async function firstRun(config: RaceConfig, command: string): Promise<Suite> {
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

/** `red` holds the files that fitness leads to, which a suite need not name. */
async function rerun(config: RaceConfig, command: string, suite: Suite, red: Set<string>): Promise<Reruns> {
  const { repo, untouched } = config;
  const found: Reruns = { setAside: [], rounds: [], stopsEarly: false };
  const [entries, oid] = await Promise.all([listTree(repo.own, untouched), writeBlob(repo, "")]);
  const tests = entries.filter(({ path }) => (red.has(path) ? looksLikeCheck : isTestFile)(path));
  const paths = tests.map(({ path }) => path);
  for (let last = suite.run; ownFailure(last) && found.rounds.length < MAX_ROUNDS; ) {
    const isFirst = found.rounds.length === 0;
    const named = new Set(failingFiles(last, paths));
    const failing = tests.filter(({ path }) => named.has(path) || (isFirst && red.has(path)));
    if (failing.length === 0 || last.timedOut) break;
    // A command may list the file, so it is emptied first. Some runners fail an empty one.
    for (const { raw, mode } of failing) {
      const isEmpty = found.setAside.some((file) => file.raw === raw);
      found.stopsEarly ||= !isFirst && !isEmpty;
      found.setAside.push({ raw, oid, mode: isEmpty ? "0" : mode });
    }
    last = await runOn({ ...config, copies: suite.setup }, await withEntries(repo, untouched, found.setAside), command);
    found.rounds.push(last);
  }
  return found;
}

const ran = ({ counts }: TestRun): number => (counts ? counts.passed + counts.failed : Number.NaN);

/** If so, what fails now passed before. The counts of go are of packages, and do not tell. */
function gotNoFurther(run: TestRun, before: TestRun): boolean {
  return Boolean(run.counts?.failed) && ran(run) <= ran(before) && !before.failedToLoad && !/^FAIL\t/m.test(run.output);
}

/** Whether the runner goes on past a failure, and `run` reached as many steps of the command as `rest` did. */
function ranToItsEnd(before: TestRun, run: TestRun, rest: TestRun): boolean {
  const goesOn = [before, run].some(({ counts }) => counts && counts.failed > 1) && !STOPPED.test(run.output);
  return goesOn && rest.counts !== null && readSummaries(run.output).length >= readSummaries(rest.output).length;
}

function broken(failure: string, { output }: TestRun): SuiteVerdict {
  return { status: "failed", reason: `breaks the project's tests: ${failure}`, doubt: null, output };
}

/** Holds trees to the project's own test command, where that is known. The untouched code is run only when needed. */
export function projectTester(config: RaceConfig, red: Set<string>): (tree: string) => Promise<SuiteVerdict> {
  const { repo, projectTest: command } = config;
  if (!command) return async () => PASSED;
  const untouched = memoized(() => config.inTurn(() => firstRun(config, command)));
  const reruns = memoized((suite: Suite) => rerun(config, command, suite, red));
  return async (tree) => {
    const suite = await untouched();
    const test = (tested: string): Promise<TestRun> => runOn({ ...config, copies: suite.setup }, tested, command);
    const run = suite.run.timedOut ? suite.run : await test(tree);
    if (!ownFailure(run)) return PASSED;
    const failure = newFailure(run, suite.run);
    if (failure && (!ownFailure(suite.run) || gotNoFurther(run, suite.run))) return broken(failure, run);

    const { setAside, rounds, stopsEarly } = await reruns(suite);
    const last = rounds.at(-1);
    const rest = last && !ownFailure(last) ? await test(await withEntries(repo, tree, setAside)) : null;
    const hidden = rest && ownFailure(rest);
    if (hidden) return broken(hidden, rest);
    const doubt = `The project's test command ${suite.problem}`;
    if (failure && rounds.every((round) => newFailure(run, round))) {
      const reason = `the project's tests show a failure that may be old or new: ${failure}`;
      return { status: "unproved", reason, doubt, output: run.output };
    }
    return rest && !stopsEarly && ranToItsEnd(suite.run, run, rest) ? PASSED : { ...PASSED, doubt };
  };
}
