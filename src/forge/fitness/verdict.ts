import type { ShellResult } from "../../workspace/shell.ts";
import { readSummaries, sumCounts } from "../../workspace/test-report.ts";

/** Tests in a file that did not load, or after a stop, are missing from the counts, and some may be skipped ones. */
const UNSEEN_TESTS =
  /during collection|stopping after \d+ fail|Bailed out|ImportError|ModuleNotFoundError|Cannot find (module|package)|does not provide an export|SyntaxError|suite failed to run|Failed Suites|LoadError|\[(build|setup) failed\]/;
/** node:test and cargo name each test, whether it fails or passes. */
const FAILED_TEST =
  /^ *(?:not ok \d+ - (?!.* # TODO)(.+)(?=\n +---\n +duration_ms)|✖ (.+) \([\d.]+ms\)|test (.+) \.\.\. FAILED)$/gm;
const PASSED_TEST = /^ *(?:ok \d+ - (.+)$|[✔▶] (.+) \([\d.]+ms\)$|test (.+) \.\.\. (?!ignored))/gm;
const FILE_NAME = /\.[cm]?[jt]sx?$|\.rs - /;

/** Why a run does not pass, whatever came before it. Null if it does. */
export function ownFailure({ timedOut, code, output }: ShellResult): string | null {
  if (timedOut) return "timed out";
  const { passed, failed } = sumCounts(readSummaries(output));
  if (failed > 0) return `${failed} of ${passed + failed} tests failed`;
  return code === 0 ? null : `exit ${code}`;
}

/** Why a run is no pass, given the output of the same command before the patch. `mayShrink` lets tests go. */
export function failureOf(run: ShellResult, earlier: string, mayShrink = false): string | null {
  const failure = ownFailure(run);
  if (failure) return failure;
  const [before, after] = [readSummaries(earlier), readSummaries(run.output)];
  if (after.length === 0) return before.length > 0 ? "exit 0, but the runner reported no count of tests" : null;
  const [was, now] = [sumCounts(before), sumCounts(after)];
  const ran = was.passed + was.failed;
  if (now.passed === 0 && (ran > 0 || before.length === 0)) return "exit 0, but no test ran";
  if (mayShrink || before.length === 0) return null;

  // After a red step the later ones never ran, so only the steps that both runs reached are compared.
  const isOneRunner = new Set([...before, ...after].map(({ text }) => text.replace(/\d/g, "").slice(0, 3))).size === 1;
  const reached = after.length > before.length && isOneRunner ? sumCounts(after.slice(0, before.length)) : now;
  if (now.passed < ran) return `exit 0, but only ${now.passed} of the base's ${ran} tests ran`;
  const sawAll = !UNSEEN_TESTS.test(earlier) && (isOneRunner || after.length <= before.length);
  if (sawAll && reached.skipped > was.skipped) return `exit 0, but ${reached.skipped - was.skipped} more skipped`;
  const lost = lostTest(earlier, run.output);
  return lost ? `exit 0, but the failing test "${lost.slice(0, 60)}" no longer runs` : null;
}

function namesIn(output: string, line: RegExp): string[] {
  return [...output.matchAll(line)].map(([, tap, spec, cargo]) => tap ?? spec ?? cargo ?? "");
}

export const failedTests = (output: string): string[] => namesIn(output, FAILED_TEST);

/** node:test counts a file that exits early as one passed test, which can hide the loss of its only test. */
function lostTest(earlier: string, output: string): string | undefined {
  if (/^\[\d+ bytes left out\]$/m.test(output)) return undefined;
  const steady = (text: string): string => text.replace(/\d+/g, "0");
  const passed = new Set(namesIn(output, PASSED_TEST).map(steady));
  return failedTests(earlier).find((name) => !FILE_NAME.test(name) && !passed.has(steady(name)));
}

/** The first of these changed files that spells out a summary found in the output. */
export function forgerOf(output: string, sources: Map<string, string>): string | undefined {
  const summaries = readSummaries(output).flatMap(({ text }) =>
    text ? [text.replace(/^[#ℹ] /gm, "").split(/\n+/)] : [],
  );
  const spells = (text: string): boolean => summaries.some((lines) => lines.every((line) => text.includes(line)));
  return [...sources].find(([path, text]) => !/\.(md|txt|rst|log)$/i.test(path) && spells(text))?.[0];
}
