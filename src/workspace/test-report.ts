import { sum } from "../system/sum.ts";

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** The runners' words for each outcome. */
const WORDS = {
  passed: "passed|passing|pass|xpassed",
  failed: "failed|failing|fail|failures?|errors?|cancelled",
  skipped: "skipped|skips?|pending|todo|ignored|incomplete|xfailed|deselected|filtered out|expected fail(?:ures)?",
  total: "examples?|runs|tests?(?: run)?|total",
};
const ANY = `\\d+ (?:${WORDS.passed}|${WORDS.failed}|${WORDS.skipped})`;

type Read = (summary: string) => TestCounts;

function sumOf(summary: string, pattern: string): number {
  return sum([...summary.matchAll(new RegExp(pattern, "gi"))].map((match) => Number(match[1])));
}

/** Passes are what a total leaves over, for the runners that do not state them. */
function tally(count: (words: string) => number): TestCounts {
  const [failed, skipped] = [count(WORDS.failed), count(WORDS.skipped)];
  return { passed: count(WORDS.passed) || Math.max(0, count(WORDS.total) - failed - skipped), failed, skipped };
}

/** As in `3 passed`. */
const numberFirst: Read = (summary) => tally((words) => sumOf(summary, `(\\d+) (?:${words})\\b`));
/** As in `Passed: 3`. */
const wordFirst: Read = (summary) => tally((words) => sumOf(summary, `(?<!expected )\\b(?:${words})[:= ] *(\\d+)`));

/** unittest counts each failed subtest, so its failures can outnumber its tests. */
const readUnittest: Read = (summary) => {
  const counts = wordFirst(summary.replace(/^Ran (\d+)/, "total $1").replace("unexpected successes", "failures"));
  return { ...counts, failed: Math.min(counts.failed, Math.max(1, sumOf(summary, "^Ran (\\d+)") - counts.skipped)) };
};

const readGradle: Read = (summary) => numberFirst(summary.replace(" completed", ""));

/** Each summary is read by the first rule that matches it. */
const SUMMARIES: [RegExp, Read][] = [
  // node:test, as TAP or spec, and tape
  [/^[#ℹ] tests \d+(?:\n[#ℹ] (?:suites|pass|fail|cancelled|skip|skipped|todo) +\d+)+/gm, wordFirst],
  // jest, vitest, pest
  [new RegExp(`^Tests:? +(?:${ANY}|0 total|no tests).*`, "gm"), numberFirst],
  // cargo and nextest
  [/^test result: \w+\. \d+ passed.*/gm, numberFirst],
  [/(?<=^Summary \[.{1,20}\] +[\d/]+ tests? run: ).*/gm, numberFirst],
  // deno
  [/^(?:ok|FAILED) \| \d+ passed.*/gm, numberFirst],
  // mocha
  [/^\d+ passing \(.*\)(?:\n\d+ (?:pending|failing)$)*/gm, numberFirst],
  // bun
  [/^\d+ pass(?:\n\d+ (?:skip|todo|filtered out))*\n\d+ fail$/gm, numberFirst],
  // unittest
  [/^Ran \d+ tests? in .*\n+(?:OK|FAILED|NO TESTS RAN).*/gm, readUnittest],
  // rspec, minitest, ExUnit, bats
  [/^\d+ (?:examples?|runs|tests?), (?:\d+ assertions, )?\d+ failures?.*/gm, numberFirst],
  // phpunit
  [/^OK \(\d+ tests?, \d+ assertions?\)/gm, numberFirst],
  [/^Tests: \d+, Assertions: \d+.*/gm, wordFirst],
  // Maven. The line for one class goes on with its time.
  [/^(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?$/gm, wordFirst],
  [/^\d+ tests? completed, \d+ failed.*/gm, readGradle],
  // dotnet
  [/^(?:Passed|Failed|Skipped)! +- Failed: +\d+.*|^Test summary: total: \d+.*/gm, wordFirst],
  // pytest, and any line of counts
  [
    new RegExp(
      `^(?:=+ )?(?:${ANY}\\b(?:[,;| ]+\\d+ [a-z]+(?: passed)?)* ?(?:in [\\d.]+ ?s.*|\\(.*\\)|\\.|=+)?|no tests ran in .*)$`,
      "gm",
    ),
    numberFirst,
  ],
];

/** A compiler's `2 errors` is no test summary, though pytest's `2 errors in 0.1s` is. */
const NOT_A_SUMMARY = /^\d+ errors?(?!.*(?:passed|failed| in \d)).*/gm;

function countLines(output: string, rules: Record<keyof TestCounts, RegExp>): TestCounts | null {
  const count = (rule: RegExp): number => output.match(rule)?.length ?? 0;
  const counts = { passed: count(rules.passed), failed: count(rules.failed), skipped: count(rules.skipped) };
  return counts.passed + counts.failed + counts.skipped > 0 ? counts : null;
}

/** Without `-v`, go names no test that passes, so each package counts as one. */
function readGo(output: string): TestCounts | null {
  if (/^=== RUN /m.test(output)) {
    return countLines(output, { passed: /^ *--- PASS: /gm, failed: /^ *--- FAIL: /gm, skipped: /^ *--- SKIP: /gm });
  }
  return countLines(output, {
    passed: /^ok +\t\S+\t(?!.*\[no tests to run\])/gm,
    failed: /^FAIL\t\S+[\t ]/gm,
    skipped: /^ok +\t.*\[no tests to run\]/gm,
  });
}

function readTap(output: string): TestCounts | null {
  if (!/^1\.\.\d+/m.test(output)) return null;
  return countLines(output, {
    passed: /^ok\b(?!.*# *(?:skip|todo))/gim,
    failed: /^not ok\b(?!.*# *(?:skip|todo))/gim,
    skipped: /^(?:not )?ok\b.*# *(?:skip|todo)/gim,
  });
}

export interface Summary extends TestCounts {
  /** As printed, with each line trimmed. Empty where the counts come from a line for each test. */
  text: string;
}

/** Every test runner's summary in colourless output. Those of one runner are in the order printed. */
export function readSummaries(output: string): Summary[] {
  const whole = output.replace(/\r\n?/g, "\n");
  let rest = whole
    .split("\n")
    .map((line) => (line.length > 500 ? "" : line.trim()))
    .join("\n")
    .replace(NOT_A_SUMMARY, "");
  const found: Summary[] = [];
  for (const [pattern, read] of SUMMARIES) {
    rest = rest.replace(pattern, (text) => {
      found.push({ ...read(text), text });
      return "";
    });
  }
  const listed = [found.length === 0 ? readTap(whole) : null, readGo(whole)];
  return [...found, ...listed.flatMap((counts) => (counts ? [{ ...counts, text: "" }] : []))];
}

export function sumCounts(all: TestCounts[]): TestCounts {
  const total = (key: keyof TestCounts): number => sum(all.map((counts) => counts[key]));
  return { passed: total("passed"), failed: total("failed"), skipped: total("skipped") };
}

/** The sum of every test runner's summary in colourless output. Null if it holds none. */
export function readTestCounts(output: string): TestCounts | null {
  const summaries = readSummaries(output);
  return summaries.length > 0 ? sumCounts(summaries) : null;
}
