import { basename } from "node:path";
import { isTestFile } from "../workspace/test-files.ts";
import { ERROR_LENGTH, firstError, steady, type TestRun } from "../workspace/test-outcome.ts";
import { ownFailure } from "./fitness/verdict.ts";

/** The line by which a runner names a test that failed. */
const FAILED_TEST =
  /^\s*(?:not ok \d+(?: -)? (?!.* # TODO)(.+)|[✖✕] (.+?)(?: \([\d.]+ ?ms\))?|● (.+ › .+)|test (.+) \.\.\. FAILED|(?:FAILED|ERROR) (\S+::.+?)(?: - .*)?|--- FAIL: (\S+).*|=== FAIL: (.+) \(.*|(?:FAIL|ERROR): (.+)|\d+ - (\S+) \(Failed\)|\d+\) (?:Failure|Error):\n(\S+).*|\d+\) (.+))$/gm;
/** Any other runner still names one, or gives its place, on a line that says that something failed. */
const SAYS_FAILED = /fail|error|exception|not ok|[✖✕✗✘×●]/i;
const SAYS_PASSED = /[✓✔√]|^ok\b|\bPASS(ED)?\b|\(pass\)|\bpassed\b|\.\.\. ok\b|\[ +(OK|RUN) +\]/;
const PLACE = /(?<![\w.-])([\w.-]+(?:\/[\w.-]+)?)(?::|\(| line | @ )(\d+)/g;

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

/** A failure of `run` that was not seen `before`, when the suite need not have been green. */
export function newFailure(run: TestRun, before: TestRun): string | null {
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

/** Those of these files that a run names where it tells of a failure, or gives a place in. */
export function failingFiles(run: TestRun, paths: string[]): string[] {
  const places = [...run.output.replaceAll('", line ', ":").matchAll(PLACE)].map(([, path = ""]) => path);
  const words = [...places, ...failureLines(run).flatMap((line) => line.split(/[^\w./-]+/))];
  const names = new Set(words.map((word) => basename(word)));
  return paths.filter((path) => names.has(basename(path)));
}
