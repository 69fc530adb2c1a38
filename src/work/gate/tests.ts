import { join } from "node:path";
import type { Run } from "../../panel/run.ts";
import type { Repo } from "../../repo/open.ts";
import type { ChangeUnderReview } from "../../review/change.ts";
import { writePrivateFile } from "../../system/files.ts";
import { findIgnored } from "../../workspace/dependencies.ts";
import { cachesNamingProject, linksToProject } from "../../workspace/project-mentions.ts";
import { type SandboxLevel, sandboxSupport } from "../../workspace/sandbox/level.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import { countsOf, describeRun, lastLines, OUT_OF_REACH, type TestRun } from "../../workspace/test-outcome.ts";
import { inPlace, runTests, type TestSetup, withCopy } from "../../workspace/tests.ts";
import { withPaths } from "../../workspace/worktree.ts";
import { type Check, notChecked, shortList } from "./checklist.ts";

export interface TestPlan {
  /** False waives the tests. */
  command: string | false | undefined;
  /** Where the command runs, from the top of the repository. */
  subfolder: string;
  /** Run in the user's folder, for a suite that cannot run from a copy. */
  inPlace: boolean;
  /** False keeps the copy at a path of its own. */
  sandbox: boolean;
  /** For a major bug: the tests must also fail without the fix. Holds the failing test, if one was named. */
  regression: string[] | null;
}

export interface TestCheck extends Check {
  command?: string;
  /** The end of a failing run's output. */
  output?: string;
  /** The machine's level. At `full` the copy was mounted at the project's path. The gate confines nothing. */
  sandbox?: SandboxLevel;
  /** What the tests had besides the snapshot. */
  ignored?: string[];
}

/** A copy has one commit, and no repository that a daemon or another user can see. */
const LACKED_BY_ANY_COPY = /\bgit[ -]|\bfatal: |setuptools.scm|\b(sudo|docker|podman|daemon)\b|Bad owner/i;

function mayBeTheCopy({ output }: TestRun, command: string, level: SandboxLevel): boolean {
  const text = `${command}\n${output}`;
  return (
    LACKED_BY_ANY_COPY.test(text) || (level !== "full" && (OUT_OF_REACH.test(text) || /(^|\s)\.\.\//.test(command)))
  );
}

/** Null if the run passed. */
function notPassed(run: TestRun, suspectsCopy: boolean): (Check & { output?: string }) | null {
  const { outcome, startFailure, hiddenFailure, counts } = run;
  if (outcome === "passed") return null;
  if (outcome === "timed out")
    return { status: "unknown", detail: outcome, next: "Allow longer with --timeout SECONDS." };
  // With exit 0 and no summary, a line that reads as a failure may only be a log.
  const mayBeLog = hiddenFailure !== null && !counts;
  const next = [
    startFailure && `${startFailure.cause}.`,
    "Read tests.log in the run folder.",
    mayBeLog && 'If that line is only a log, have your script count its tests, and print as in "3 passed, 0 failed".',
    suspectsCopy && "The tests ran in a copy, which may be the cause: --in-place runs them in your folder.",
  ];
  const status = outcome === "failed" && !mayBeLog ? "fail" : "unknown";
  const detail = mayBeLog ? countsOf(run) : describeRun(run);
  return { status, detail, output: lastLines(run), next: next.filter(Boolean).join(" ") };
}

function withoutTheFix(green: TestRun, red: TestRun): Check {
  if (red.outcome === "failed" || red.outcome === "timed out") {
    const how = red.outcome === "failed" ? countsOf(red) : red.outcome;
    return { status: "pass", detail: `${describeRun(green)}; and fail without the fix: ${how}` };
  }
  if (red.outcome === "passed") {
    const next = "Make the new test fail on the unfixed code, and keep it in a file that holds none of the fix.";
    return { status: "fail", detail: "they pass without the fix too, so they do not show the bug", next };
  }
  const next = "Give a --test that the base can run too; see tests-without-fix.log in the run folder.";
  return { status: "unknown", detail: `passed, but ${red.outcome} without the fix`, next };
}

/** The paths by which the tests would have built, or written to, the user's folder. They were not run. */
type LeadsHome = string[];

/** `pointers` are the LFS files whose content the clone lacks. Tests that are given one can fail in any words. */
type GateRun = TestRun & { pointers?: string[] };

function runInCopy(repo: Repo, tree: string, setup: TestSetup, command: string): Promise<GateRun | LeadsHome> {
  return withCopy(repo, tree, setup, async (copy) => {
    const run = async (): Promise<GateRun> => ({ ...(await runTests(copy, command)), pointers: copy.pointers });
    if (copy.seenAt === repo.root) return run();
    const caches = await cachesNamingProject(repo, await findIgnored(repo, "all"));
    const paths = [...caches, ...(await linksToProject(repo, tree, copy.dir))];
    return paths.length > 0 ? paths : run();
  });
}

async function judge(
  run: Run,
  reviewed: ChangeUnderReview,
  plan: TestPlan,
  command: string,
  level: SandboxLevel,
): Promise<TestCheck> {
  const { repo, change, view, config } = reviewed;
  const { regression } = plan;
  const setup: TestSetup = {
    scratch: run.scratch,
    subfolder: plan.subfolder,
    timeoutSeconds: run.options.timeout ?? config.timeout,
    sandbox: { level, grants: "everything" },
    ignoredFiles: "all",
  };
  const logged = <T extends TestRun | LeadsHome>(name: string, result: T): T => {
    if (!Array.isArray(result)) writePrivateFile(join(run.dir, `${name}.log`), result.output);
    return result;
  };
  const tests = view.files
    .filter(({ path, newOid }) => newOid && (isTestFile(path) || regression?.includes(path)))
    .map(({ path }) => path);

  // The unfixed code runs first, so that a build folder outside the project is left holding the fixed code.
  let red: GateRun | LeadsHome | null = null;
  if (regression && tests.length + regression.length > 0) {
    run.progress.note("Running the tests without the fix");
    const unfixed = await withPaths(repo, change.baseTree, change.tree, tests);
    red = logged("tests-without-fix", await runInCopy(repo, unfixed, setup, command));
  }
  run.progress.note(`Running the tests: ${command}`);
  const inCopy =
    plan.inPlace && !red
      ? null
      : logged(plan.inPlace ? "tests-in-copy" : "tests", await runInCopy(repo, change.tree, setup, command));
  const green: GateRun | LeadsHome =
    inCopy && !plan.inPlace ? inCopy : logged("tests", await runTests(inPlace(repo, setup), command));

  if (Array.isArray(green)) {
    const detail = `not run: from a copy, ${shortList(green)} would lead back to your own folder`;
    return {
      status: "unknown",
      detail,
      next: "Give --in-place to run the tests in your folder, or remove what is named.",
    };
  }
  const failure = notPassed(green, !plan.inPlace && green.outcome !== "passed" && mayBeTheCopy(green, command, level));
  if (failure?.status === "fail" && green.pointers?.length) {
    const detail = `${failure.detail}, but your clone lacks the LFS content of ${shortList(green.pointers)}`;
    const next = "Run `git lfs fetch`, or give --in-place if the tests do not need it. Their output is in tests.log.";
    return { ...failure, status: "unknown", detail, next };
  }
  if (failure) return failure;
  if (!regression) return { status: "pass", detail: describeRun(green) };
  if (!red) {
    const next = "Add a test that fails without the fix, and name it with --failing-test in the review.";
    return { status: "fail", detail: "passed, but the fix of a major bug brings no new test", next };
  }
  // The unfixed code can only run in a copy, where a suite that needs the user's folder fails whatever the code.
  const inTheWay = [red, inCopy].find((result) => Array.isArray(result));
  if (Array.isArray(red) || Array.isArray(inCopy) || inCopy?.outcome !== "passed") {
    const next = inTheWay
      ? `From a copy, ${shortList(inTheWay)} would lead back to your own folder. Remove what is named.`
      : "Give a --test that runs the new test from a copy; see tests-in-copy.log in the run folder.";
    return { status: "unknown", detail: "passed, but cannot be tried without the fix", next };
  }
  const lacking = [...new Set(red.pointers).difference(new Set(inCopy.pointers))];
  if (lacking.length > 0 && red.outcome !== "passed") {
    const detail = `passed, but your clone lacks the LFS content that ${shortList(lacking)} had before the fix`;
    return { status: "unknown", detail, next: "Run `git lfs fetch --all`." };
  }
  return withoutTheFix(green, red);
}

export async function checkTests(run: Run, reviewed: ChangeUnderReview, plan: TestPlan): Promise<TestCheck> {
  const { repo } = reviewed;
  const { command } = plan;
  if (command === false) return notChecked('WAIVED by "test": false');
  if (!command?.trim()) {
    const next = 'Give --test "COMMAND", or set "test" in config ("test": false waives it).';
    return { status: "unknown", detail: "there is no test command", next };
  }
  const usesCopy = !plan.inPlace || plan.regression !== null;
  const [support, ignored] = await Promise.all([
    plan.sandbox && usesCopy && sandboxSupport(repo.machine),
    findIgnored(repo, "all"),
  ]);
  const sandbox = support ? support.level : "none";
  return { command, ...(await judge(run, reviewed, plan, command, sandbox)), sandbox, ignored };
}
