import type { ShellResult } from "../workspace/shell.ts";
import { readTestCounts } from "../workspace/test-report.ts";

/** The shell, or a script runner, had nothing to start. */
const NOT_STARTED = /Missing script:|ERR_PNPM_NO_SCRIPT|No rule to make target|sh: \d+: cannot open/;

export type SuiteOutcome = "passed" | "failed" | "timed out" | "did not start" | "no test ran";

/** What a run of the user's test command showed. A pipe or `|| true` can hide a failure behind exit 0. */
export function suiteOutcome({ code, timedOut, output }: ShellResult): SuiteOutcome {
  const counts = readTestCounts(output);
  if (timedOut) return "timed out";
  if (counts && counts.failed > 0) return "failed";
  if (code === 0) return counts?.passed === 0 ? "no test ran" : "passed";
  return code === 126 || code === 127 || NOT_STARTED.test(output) ? "did not start" : "failed";
}
