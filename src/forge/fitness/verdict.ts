import { firstError, type TestRun } from "../../workspace/test-outcome.ts";

/** Why a run does not pass, whatever came before it. Null if it does. */
export function ownFailure({ outcome, code, counts, output, startFailure }: TestRun): string | null {
  if (outcome === "passed" || (outcome === "no test ran" && code === 0)) return null;
  if (outcome === "timed out") return outcome;
  const tally = counts?.failed && `${counts.failed} of ${counts.passed + counts.failed} tests failed`;
  return (
    [tally, startFailure?.cause ?? firstError(output)].filter(Boolean).join(": ") || `exit ${code}, with no output`
  );
}

/** Why a run is no pass, given the same command's run before the patch. `mayShrink` lets tests go. */
export function failureOf(run: TestRun, earlier: TestRun, mayShrink = false): string | null {
  const failure = ownFailure(run);
  if (failure) return failure;
  if (run.outcome === "no test ran" && (earlier.outcome !== "no test ran" || earlier.code !== 0)) {
    return "exit 0, but no test ran";
  }
  if (!earlier.counts) return null;
  if (!run.counts) return "exit 0, but the runner reported no count of tests";
  const [ran, { passed }] = [earlier.counts.passed + earlier.counts.failed, run.counts];
  return passed < ran && !mayShrink ? `exit 0, but only ${passed} of the base's ${ran} tests ran` : null;
}
