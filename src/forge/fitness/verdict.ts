import { isTestFile } from "../../workspace/test-files.ts";
import { ERROR_LENGTH, firstError, steady, type TestRun } from "../../workspace/test-outcome.ts";
import { readSummaries, sumCounts } from "../../workspace/test-report.ts";

/** Tests after a stop are missing from the counts, and some may be skipped ones. */
const STOPPED = /during collection|stopping after \d+ fail|Bailed out|Failed Suites/;
/** The line by which a runner names a test that failed. */
const FAILED_TEST =
  /^\s*(?:not ok \d+(?: -)? (?!.* # TODO)(.+)|[✖✕] (.+?)(?: \([\d.]+ ?ms\))?|● (.+ › .+)|test (.+) \.\.\. FAILED|(?:FAILED|ERROR) (\S+::\S+).*|--- FAIL: (\S+).*|=== FAIL: (.+) \(.*|(?:FAIL|ERROR): (.+)|\d+ - (\S+) \(Failed\)|\d+\) (?:Failure|Error):\n(\S+).*|\d+\) (.+))$/gm;
/** Any other runner still names one, or gives its place, on a line that says that something failed. */
const SAYS_FAILED = /fail|error|exception|not ok|[✖✕✗✘×●]/i;
const SAYS_PASSED = /[✓✔√]|^ok\b|\bPASS(ED)?\b|\(pass\)|\bpassed\b|\.\.\. ok\b|\[ +(OK|RUN) +\]/;
const PLACE = /(?<![\w.-])([\w.-]+(?:\/[\w.-]+)?)(?::|\(| line | @ )(\d+)/g;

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
  const [before, after] = [readSummaries(earlier.output), readSummaries(run.output)];
  if (before.length === 0) return null;
  if (after.length === 0) return "exit 0, but the runner reported no count of tests";
  if (mayShrink) return null;

  const [was, now] = [sumCounts(before), sumCounts(after)];
  const ran = was.passed + was.failed;
  // After a red step the later ones never ran, so only the steps that both runs reached are compared.
  const isOneRunner = new Set([...before, ...after].map(({ text }) => text.replace(/\d/g, "").slice(0, 3))).size === 1;
  const reached = after.length > before.length && isOneRunner ? sumCounts(after.slice(0, before.length)) : now;
  if (now.passed < ran) return `exit 0, but only ${now.passed} of the base's ${ran} tests ran`;
  const sawAll =
    !earlier.failedToLoad && !STOPPED.test(earlier.output) && (isOneRunner || after.length <= before.length);
  return sawAll && reached.skipped > was.skipped ? `exit 0, but ${reached.skipped - was.skipped} more skipped` : null;
}

function failedTests({ output }: TestRun): Set<string> {
  return new Set([...output.matchAll(FAILED_TEST)].map((match) => match.slice(1).find(Boolean) ?? ""));
}

function failureLines({ output }: TestRun): string[] {
  const lines = output.split("\n").map((line) => line.slice(0, 10 * ERROR_LENGTH).trim());
  return [firstError(output), ...lines.filter((line) => SAYS_FAILED.test(line) && !SAYS_PASSED.test(line))];
}

/** A patch moves the lines of the code, but not those of the tests. */
function identityOf(line: string): string {
  const places = [...line.matchAll(PLACE)].filter(([, path = ""]) => isTestFile(path));
  return [steady(line), ...places.map(([, , number]) => number)].join(" ");
}

/** Whether a suite's run on the untouched code gives anything to hold a patch to. */
export function canCompare({ outcome }: TestRun): boolean {
  return outcome === "passed" || outcome === "failed";
}

/** What `run` breaks of a suite that need not have been green `before`. Null if nothing is seen to. */
export function regressionOf(run: TestRun, before: TestRun): string | null {
  const failure = ownFailure(run);
  if (!failure || before.outcome === "passed") return failure;
  const named = failedTests(run);
  const [broken] = named.difference(failedTests(before));
  if (broken) return `${broken.slice(0, ERROR_LENGTH)} now fails`;
  const [was, now] = [before.counts, run.counts];
  if (was && (!now || now.failed > was.failed || now.passed < was.passed)) return failure;
  if (was && named.size > 0) return null;
  // Counts alone would let a patch mend one test and break another.
  const known = new Set(failureLines(before).map(identityOf));
  return (
    failureLines(run)
      .find((line) => !known.has(identityOf(line)))
      ?.slice(0, ERROR_LENGTH) ?? null
  );
}
