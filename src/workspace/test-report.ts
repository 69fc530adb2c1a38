import * as v from "valibot";
import { parseJson } from "../system/json.ts";
import { sum } from "../system/sum.ts";
import { ANY_COUNTS, NOTHING_TO_RUN, RUNNING_TOTALS, SUMMARIES, type TestCounts } from "./test-runners.ts";

export type { TestCounts };

export interface Summary extends TestCounts {
  /** As printed, with each line trimmed. Empty where the counts come from a line for each test. */
  text: string;
}

const NO_TESTS: TestCounts = { passed: 0, failed: 0, skipped: 0 };
const MAX_LINE_LENGTH = 500;
const NEARBY_LENGTH = 20_000;

/** What a task runner puts before each line: Turborepo, pnpm, concurrently and Yarn, Docker Compose, Lerna. */
const TASK_PREFIX =
  /^(?:[\w@/.#-]+:[a-z][\w:-]*:|[\w@/.-]+ (?:pre|post)?(?:test|check|spec|ci|e2e|unit|verify)[\w:-]*:|\[[\w@/.:-]+\]:?|[\w.-]+[-_]\d+ +\||[\w@/.-]+:)(?: |$)/;
const LOG_LEVEL = /^\W*(?:trace|debug|info|log|notice|warn|warning|error|stdout|stderr)[:\]]/i;
/** A lone word and a colon also start many a log line, but a task prints more than a line or two. */
const LONE_WORD = /^[\w.-]+:$/;
const MIN_TASK_LINES = 3;

const GoEvent = v.object({ Action: v.string(), Output: v.optional(v.string(), "") });

function countLines(output: string, rules: Record<keyof TestCounts, RegExp>): TestCounts | null {
  const count = (rule: RegExp): number => output.match(rule)?.length ?? 0;
  const counts = { passed: count(rules.passed), failed: count(rules.failed), skipped: count(rules.skipped) };
  return counts.passed + counts.failed + counts.skipped > 0 ? counts : null;
}

/** Without `-v`, go names no test that passes, so each package counts as one. */
function readGo(output: string): TestCounts | null {
  const packages = countLines(output, {
    passed: /^ok +\t\S+\t(?!.*\[no tests to run\])/gm,
    failed: /^FAIL\t\S+[\t ]/gm,
    skipped: /^ok +\t.*\[no tests to run\]/gm,
  });
  const tests =
    /^=== RUN /m.test(output) &&
    countLines(output, { passed: /^ *--- PASS: /gm, failed: /^ *--- FAIL: /gm, skipped: /^ *--- SKIP: /gm });
  // A package that does not build has no test to fail.
  return tests ? { ...tests, failed: Math.max(tests.failed, packages?.failed ?? 0) } : packages;
}

function readTap(output: string): TestCounts | null {
  if (!/^1\.\.\d+/m.test(output)) return null;
  if (/^Bail out! .*No tests were run/m.test(output)) return NO_TESTS;
  return countLines(output, {
    passed: /^ok\b(?!.*# *(?:skip|todo))/gim,
    failed: /^not ok\b(?!.*# *(?:skip|todo))/gim,
    skipped: /^(?:not )?ok\b.*# *(?:skip|todo)/gim,
  });
}

/** Gradle counts only when a test fails. Otherwise its tasks tell whether any module had tests. */
function isEmptyGradleRun(output: string): boolean {
  const tasks = output.match(/^(?:> Task )?(?::[\w.-]+)*:(?:test|\w*Test)(?![a-z]|Classes).*/gm) ?? [];
  return tasks.length > 0 && tasks.every((task) => / (?:NO-SOURCE|SKIPPED)$/.test(task));
}

/** Each task's own lines, without their prefix. Tasks that run side by side break into each other's summaries. */
function tasksIn(lines: string[]): string[] {
  const byPrefix = Map.groupBy(lines, (line) =>
    LOG_LEVEL.test(line) ? "" : (TASK_PREFIX.exec(line)?.[0].trim() ?? ""),
  );
  return [...byPrefix]
    .filter(([prefix, own]) => prefix !== "" && (own.length >= MIN_TASK_LINES || !LONE_WORD.test(prefix)))
    .map(([prefix, own]) => own.map((line) => line.slice(prefix.length + 1)).join("\n"));
}

function read(output: string, depth: number): { summaries: Summary[]; isEmpty: boolean } {
  const whole = output.replace(/^\{"Time":.*\n?/gm, (event) => parseJson(GoEvent, event)?.Output ?? event);
  const lines = whole.split("\n");
  // nextest runs each test by itself, and quotes what a failed one printed.
  const isNextest = /^ *Starting \d+ tests? across/m.test(whole);
  const isNoise = (line: string): boolean =>
    line.length > MAX_LINE_LENGTH || (isNextest && /^ +test result: /.test(line));
  const trimmed = lines.map((line) => (isNoise(line) ? "" : line.trim())).join("\n");
  let rest = trimmed;
  function take([, pattern, readOne]: (typeof SUMMARIES)[number]): Summary[] {
    const found: Summary[] = [];
    rest = rest.replace(pattern, (text: string, at: number, all: string) => {
      const end = at + text.length;
      const counts = readOne(text, all.slice(Math.max(0, at - NEARBY_LENGTH), at), all.slice(end, end + NEARBY_LENGTH));
      found.push({ ...counts, text: text.trim() });
      return text.replace(/[^\n]/g, "");
    });
    return found;
  }
  const fullest = (a: TestCounts, b: TestCounts): number =>
    b.failed - a.failed || b.passed - a.passed || b.skipped - a.skipped;
  const printed = [
    ...SUMMARIES.flatMap(take),
    ...RUNNING_TOTALS.flatMap((rule) => take(rule).sort(fullest).slice(0, 1)),
  ];
  const listed = [printed.length === 0 ? readTap(whole) : null, readGo(whole)];
  const known = [...printed, ...listed.flatMap((counts) => (counts ? [{ ...counts, text: "" }] : []))];

  // Beside a runner's own count, a bare `1 failed` is something that a test logged. Playwright prints nothing else.
  const hasCounted = known.some(({ passed, failed }) => passed + failed > 0);
  const bare = hasCounted && !/^Running \d+ tests? using \d+ worker/m.test(trimmed) ? [] : take(ANY_COUNTS);

  const left = rest.split("\n");
  const unread = lines.filter((line, at) => left[at] === line.trim());
  const tasks = depth > 0 ? tasksIn(unread).map((task) => read(task, depth - 1)) : [];
  return {
    summaries: [...known, ...bare, ...tasks.flatMap(({ summaries }) => summaries)],
    isEmpty: NOTHING_TO_RUN.test(trimmed) || isEmptyGradleRun(trimmed) || tasks.some(({ isEmpty }) => isEmpty),
  };
}

/**
 * Every test runner's summary in colourless output. Those of one runner are in the order printed.
 * A run that only says that it found no tests has one summary of zeros.
 */
export function readSummaries(output: string): Summary[] {
  // One task runner can start another, as Compose can start pnpm.
  const { summaries, isEmpty } = read(output.replace(/\r\n?/g, "\n"), 2);
  return summaries.length === 0 && isEmpty ? [{ ...NO_TESTS, text: "" }] : summaries;
}

export function sumCounts(all: TestCounts[]): TestCounts {
  const total = (key: keyof TestCounts): number => sum(all.map((counts) => counts[key]));
  return { passed: total("passed"), failed: total("failed"), skipped: total("skipped") };
}
