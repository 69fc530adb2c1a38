import { join } from "node:path";
import type { Run } from "../../panel/run.ts";
import type { ChangeUnderReview } from "../../review/change.ts";
import { writePrivateFile } from "../../system/files.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { TestRun } from "../../workspace/test-outcome.ts";
import { inPlace, runTests, type TestSetup, withCopy } from "../../workspace/tests.ts";
import { withPaths } from "../../workspace/worktree.ts";
import type { Check } from "./checklist.ts";

const SHOWN_LINES = 12;

export interface TestPlan {
  /** False waives the tests. */
  command: string | false | undefined;
  /** Where the command runs, from the top of the repository. */
  subfolder: string;
  /** Run in the user's folder, for a suite that cannot run from a copy. */
  inPlace: boolean;
  /** For a major bug: the tests must also fail without the fix. Holds the failing test, if one was named. */
  regression: string[] | null;
}

export interface TestCheck extends Check {
  command?: string;
  /** The end of a failing run's output. */
  output?: string;
}

function summary({ outcome, counts, code }: TestRun): string {
  if (outcome === "timed out") return outcome;
  return counts ? `${counts.passed} passed, ${counts.failed} failed` : `exit ${code}`;
}

export async function checkTests(run: Run, reviewed: ChangeUnderReview, plan: TestPlan): Promise<TestCheck> {
  const { repo, change, view, config } = reviewed;
  const { command, regression } = plan;
  if (command === false) return { status: "pass", detail: 'WAIVED by "test": false' };
  if (!command?.trim()) {
    const next = 'Give --test "COMMAND", or set "test" in config ("test": false waives it).';
    return { status: "unknown", detail: "there is no test command", next };
  }

  const timeoutSeconds = run.options.timeout ?? config.timeout;
  const setup: TestSetup = { scratch: run.scratch, subfolder: plan.subfolder, timeoutSeconds, ignoredFiles: "all" };
  /** With no tree, in the user's folder. */
  const runOn = async (tree: string | null, name: string): Promise<TestRun> => {
    const result = await (tree
      ? withCopy(repo, tree, setup, (copy) => runTests(copy, command))
      : runTests(inPlace(repo, setup), command));
    writePrivateFile(join(run.dir, `${name}.log`), result.output);
    return result;
  };

  run.progress.note(`Running the tests: ${command}`);
  const green = await runOn(plan.inPlace ? null : change.tree, "tests");
  const { outcome, startFailure } = green;
  if (outcome === "timed out") {
    return { command, status: "unknown", detail: outcome, next: "Allow longer with --timeout SECONDS." };
  }
  if (outcome !== "passed") {
    const output = green.output.trimEnd().split("\n").slice(-SHOWN_LINES).join("\n");
    const next = `${startFailure ? `${startFailure.cause}. ` : ""}Read tests.log in the run folder.`;
    return outcome === "failed"
      ? { command, output, status: "fail", detail: `failed: ${summary(green)}`, next }
      : { command, output, status: "unknown", detail: outcome, next };
  }
  if (!regression) return { command, status: "pass", detail: `passed: ${summary(green)}` };

  const tests = view.files.filter(({ path, newOid }) => newOid && (isTestFile(path) || regression.includes(path)));
  if (tests.length === 0 && regression.length === 0) {
    const next = "Add a test that fails without the fix, and name it with --failing-test in the review.";
    return { command, status: "fail", detail: "passed, but the fix of a major bug brings no new test", next };
  }
  // The unfixed code can only run in a copy, where a suite that needs the user's folder fails whatever the code.
  if (plan.inPlace && (await runOn(change.tree, "tests-in-copy")).outcome !== "passed") {
    const next = "Give a --test that runs the new test from a copy; see tests-in-copy.log in the run folder.";
    return { command, status: "unknown", detail: "passed in place, but cannot be tried without the fix", next };
  }
  run.progress.note("Running them again without the fix");
  const unfixed = await withPaths(
    repo,
    change.baseTree,
    change.tree,
    tests.map(({ path }) => path),
  );
  const red = await runOn(unfixed, "tests-without-fix");
  const without = red.outcome;
  if (without === "did not start") {
    const next = "Give a --test that the base can run too; see tests-without-fix.log in the run folder.";
    return { command, status: "unknown", detail: "passed, but did not start without the fix", next };
  }
  if (without === "failed" || without === "timed out") {
    return { command, status: "pass", detail: `passed: ${summary(green)}; and fail without the fix: ${summary(red)}` };
  }
  const next = "Make the new test fail on the unfixed code, and keep it in a file that holds none of the fix.";
  return { command, status: "fail", detail: "they pass without the fix too, so they do not show the bug", next };
}
