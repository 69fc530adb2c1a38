import type { TestRun } from "../../workspace/test-outcome.ts";
import { readSummaries, sumCounts } from "../../workspace/test-report.ts";

/** Tests after a stop are missing from the counts, and some may be skipped ones. */
const STOPPED = /during collection|stopping after \d+ fail|Bailed out|Failed Suites/;
/** Lines that say what went wrong, the most telling kind first. */
const ERRORS = [
  /^(?:E +)?[\w.]*(?:Error|Exception)\b(?: \[\w+\])?: .+|\berror(?:\[\w+\]| TS\d+)?: (?!\|)|\bundefined reference|^\S+\.go:\d+(?::\d+)?: |^panic: |^assertion\b.*failed|:FAIL:/,
  /^(?:not ok|FAIL(?:ED)?|--- FAIL|[✖✗×●]) |panicked at|\b(?:not found|No such file|Segmentation fault)\b/,
  /error|fail|expected/i,
];
/** The line by which a runner names a test that failed. */
const FAILED_TEST =
  /^\s*(?:not ok \d+(?: -)? (?!.* # TODO)(.+)|[✖✕] (.+?)(?: \([\d.]+ ?ms\))?|● (.+ › .+)|test (.+) \.\.\. FAILED|(?:FAILED|ERROR) (\S+::\S+).*|--- FAIL: (\S+).*|(?:FAIL|ERROR): (.+)|\d+ - (\S+) \(Failed\)|\d+\) (.+))$/gm;
const ERROR_LENGTH = 200;

/** The first line of the output that names a fault, or else its last. */
export function firstError(output: string): string {
  const lines = output
    .split("\n")
    .map((line) => line.slice(0, 10 * ERROR_LENGTH).trim())
    .filter((line) => /\p{L}/u.test(line));
  const error = ERRORS.values()
    .map((kind) => lines.find((line) => kind.test(line)))
    .find(Boolean);
  return (error ?? lines.at(-1) ?? "").replace(/^E +/, "").slice(0, ERROR_LENGTH);
}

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

/** Whether a suite's run on the untouched code gives anything to hold a patch to. */
export function canCompare({ outcome }: TestRun): boolean {
  return outcome === "passed" || outcome === "failed";
}

/** What `run` breaks of a suite that need not have been green `before`. Null if nothing is seen to. */
export function regressionOf(run: TestRun, before: TestRun): string | null {
  const failure = ownFailure(run);
  if (!failure || before.outcome === "passed") return failure;
  const [broken] = failedTests(run).difference(failedTests(before));
  if (broken) return `${broken.slice(0, ERROR_LENGTH)} now fails`;
  const [was, now] = [before.counts, run.counts];
  const steady = ({ output }: TestRun): string => firstError(output).replace(/\d+/g, "0");
  const isWorse = was ? !now || now.failed > was.failed || now.passed < was.passed : steady(run) !== steady(before);
  return isWorse ? failure : null;
}
