/** What each test runner prints when it ends. Patterns see colourless output with every line trimmed. */
import { sum } from "../system/sum.ts";

export interface TestCounts {
  passed: number;
  failed: number;
  skipped: number;
}

/** `before` and `after` are the output next to the summary. */
export type Read = (summary: string, before: string, after: string) => TestCounts;

/** The runners' words for each outcome. */
const WORDS = {
  passed: "passed|passing|pass|xpassed|ok|succeeded|success(?:es)?|flaky",
  failed: "failed(?! as expected)|failing|fail|failures?|errors?|cancelled|invalid|timeout|xpass|unexpected pass",
  skipped:
    "skipped|skips?|pending|todo|ignored|incomplete|xfail(?:ed)?|deselected|excluded|filtered out|expected fail(?:ures)?",
  total: "examples?|specs?|runs|(?:doc)?tests?(?: run)?|propert(?:y|ies)|total",
};
const ANY = String.raw`\d+ (?:passed|passing|pass|xpassed|flaky|fail(?:ed|ing|ures?)?|errors?|cancelled|${WORDS.skipped})`;
const COUNTS = String.raw`${ANY}\b(?:[,;| ]+\d+ [a-z]+(?: passed)?)*`;

function sumOf(summary: string, pattern: string): number {
  return sum([...summary.matchAll(new RegExp(pattern, "gi"))].map((match) => Number(match[1])));
}

/** Passes are what a total leaves over, for the runners that do not state them. */
function tally(count: (words: string) => number): TestCounts {
  const [failed, skipped] = [count(WORDS.failed), count(WORDS.skipped)];
  return { passed: count(WORDS.passed) || Math.max(0, count(WORDS.total) - failed - skipped), failed, skipped };
}

/** As in `3 passed`. */
function numberFirst(summary: string): TestCounts {
  return tally((words) => sumOf(summary, `(\\d+) (?:${words})\\b`));
}

/** As in `Passed: 3`. */
function wordFirst(summary: string): TestCounts {
  return tally((words) => sumOf(summary, `(?<!expected )\\b(?:${words})[:= ] *(\\d+)`));
}

/** For a runner that only says how many ran, and how many of those did not pass. */
function outOf(total: number, failed: number, skipped = 0): TestCounts {
  // Subtests and assertions can fail in greater numbers than there are tests.
  const failedTests = Math.min(failed, Math.max(1, total - skipped));
  return { passed: Math.max(0, total - failedTests - skipped), failed: failedTests, skipped };
}

const readUnittest: Read = (summary) => {
  const { failed, skipped } = wordFirst(summary.replace("unexpected successes", "failures"));
  return outOf(sumOf(summary, "^Ran (\\d+)"), failed, skipped);
};

/** After a failure AVA leaves the passes out of its summary. */
const readAva: Read = (summary, before) => {
  const counts = numberFirst(summary.replace(/ tests? /g, " ").replace(/(uncaught|unhandled) \w+/g, "errors"));
  return { ...counts, passed: counts.passed || (before.match(/^✔ /gm)?.length ?? 0) };
};

const readUvu: Read = (summary) => {
  const { passed, skipped } = wordFirst(summary.replace(/^Total.*/, ""));
  return { passed, failed: sumOf(summary, "Total: +(\\d+)") - passed, skipped };
};

const readCtest: Read = (summary, _, after) => {
  const skipped = after.split("% tests passed", 1)[0]?.match(/^\d+ - .* \(Skipped\)/gm)?.length;
  return outOf(sumOf(summary, "out of (\\d+)"), sumOf(summary, "(\\d+) tests? failed"), skipped);
};

const readProve: Read = (summary, before) => {
  const failed = summary.endsWith("FAIL") ? Math.max(1, sumOf(before, "Tests: \\d+ Failed: (\\d+)\\)")) : 0;
  return outOf(sumOf(summary, "Tests=(\\d+)"), failed);
};

const readSwiftTesting: Read = (summary) =>
  outOf(sumOf(summary, "with (\\d+) test"), summary.includes(" failed ") ? sumOf(summary, "(\\d+) issue") || 1 : 0);

/** Each summary is read by the first rule that matches it. */
export const SUMMARIES: [runners: string, pattern: RegExp, read: Read][] = [
  ["node:test, tape", /^[#ℹ] tests \d+(?:\n[#ℹ] (?:suites|pass|fail|cancelled|skip|skipped|todo) +\d+)+/gm, wordFirst],
  ["Jest, Vitest, Pest", new RegExp(`^Tests:? +(?:${ANY}|0 total|no tests).*`, "gm"), numberFirst],
  ["Mocha", /^\d+ passing \(.*\)(?:\n\d+ (?:pending|failing)$)*/gm, numberFirst],
  ["Bun", /^\d+ pass(?:\n\d+ (?:skip|todo|filtered out))*\n\d+ fail$/gm, numberFirst],
  ["Deno", /^(?:ok|FAILED) \| \d+ passed.*/gm, numberFirst],
  ["AVA", /(?<=─\n\n)(?:\d+ (?:tests? \w+|known failures?|uncaught \w+|unhandled \w+)$\n?)+/gm, readAva],
  ["uvu", /^Total: +\d+\nPassed: +\d+\nSkipped: +\d+$/gm, readUvu],
  [
    "pytest",
    new RegExp(String.raw`^(?:=+ )?(?:${COUNTS}|no tests ran) in [\d.]+ ?s.*|^=+ ${COUNTS} =+$`, "gm"),
    numberFirst,
  ],
  ["unittest", /^Ran \d+ tests? in .*\n+(?:OK|FAILED|NO TESTS RAN).*/gm, readUnittest],
  ["cargo", /^test result: \w+\. \d+ passed.*/gm, numberFirst],
  ["nextest", /(?<=^Summary \[.{1,20}\] +[\d/]+ tests? run: ).*/gm, numberFirst],
  ["gotestsum", /^DONE \d+ tests?(?:, \d+ \w+)* in .*/gm, numberFirst],
  ["CTest", /^\d+% tests passed(?:, \d+ tests? failed)? out of \d+$/gm, readCtest],
  ["Meson", /^Ok: +\d+(?:\n(?:(?:Expected )?Fail|Unexpected Pass|Skipped|Ignored|Timeout): +\d+)+/gm, wordFirst],
  ["Automake", /^# TOTAL: \d+(?:\n# [A-Z]+: +\d+)+/gm, wordFirst],
  [
    "GoogleTest, cmocka",
    /^\[ {2}PASSED {2}\] \d+ test.*(?:\n+(?:\[ {2}(?:SKIPPED|FAILED) +\]|\d+ SKIPPED TEST).*)*/gm,
    (summary) => wordFirst(summary.replace(/ +\] (?=\d+ test)/g, ": ")),
  ],
  ["Catch2, doctest", /^(?:\[doctest\] )?test cases: +\d+ \|.*/gm, numberFirst],
  ["Catch2", /^All tests passed \(\d+ assertions? in \d+ test cases?\)/gm, numberFirst],
  ["Unity", /^\d+ Tests \d+ Failures \d+ Ignored$/gm, numberFirst],
  [
    "RSpec, Minitest, Jasmine, ExUnit, Bats",
    /^(?:\d+ (?:examples?|specs?|runs|(?:doc)?tests?|propert(?:y|ies)|assertions), )+\d+ failures?.*/gm,
    numberFirst,
  ],
  ["busted", /^\d+ success(?:es)? \/ \d+ failures? \/ .*/gm, numberFirst],
  ["prove", /^Files=\d+, Tests=\d+, .*\nResult: \w+$/gm, readProve],
  ["PHPUnit, JUnit 4", /^OK \(\d+ tests?(?:, \d+ assertions?)?\)/gm, numberFirst],
  ["PHPUnit", /^Tests: \d+, Assertions: \d+.*/gm, wordFirst],
  // The line for one class goes on with its time.
  [
    "Maven, JUnit 4",
    /^(?:\[\w+\] )?Tests run: \d+, +Failures: \d+(?:, Errors: \d+, Skipped: \d+(?:, Flakes: \d+)?)?$/gm,
    wordFirst,
  ],
  ["Gradle", /^\d+ tests? completed, \d+ failed.*/gm, (summary) => numberFirst(summary.replace(" completed", ""))],
  ["sbt", /^\[\w+\] (?:Tests: succeeded \d+, |(?:Passed|Failed): Total \d+, ).*/gm, wordFirst],
  ["dotnet", /^(?:Passed|Failed|Skipped)! +- Failed: +\d+.*|^Test summary: total: \d+.*/gm, wordFirst],
  ["Microsoft Testing Platform", /^total: \d+\nfailed: \d+\nsucceeded: \d+\nskipped: \d+$/gm, wordFirst],
  ["Swift Testing", /^(?:\S+ +)?Test run with \d+ tests? .*(?:passed|failed) after .*/gm, readSwiftTesting],
];

/** These are printed again and again as a run goes on, so only the fullest counts. */
export const RUNNING_TOTALS: typeof SUMMARIES = [
  [
    "Karma",
    /: Executed \d+ of \d+.*/gm,
    (line) => {
      const skipped = sumOf(line, "skipped (\\d+)");
      return outOf(sumOf(line, "Executed (\\d+)") + skipped, sumOf(line, "(\\d+) FAILED"), skipped);
    },
  ],
  [
    "XCTest",
    /^Executed \d+ tests?, with .*\d+ failures? .*/gm,
    (line) =>
      outOf(sumOf(line, "Executed (\\d+)"), sumOf(line, "(\\d+) failure"), sumOf(line, "(\\d+) tests? skipped")),
  ],
  [
    "Dart",
    /^\d+:\d\d \+\d+(?: ~\d+)?(?: -\d+)?: (?:All (?:other )?tests|Some tests) .*/gm,
    (line) => ({ passed: sumOf(line, "\\+(\\d+)"), failed: sumOf(line, " -(\\d+)"), skipped: sumOf(line, "~(\\d+)") }),
  ],
];

/** What a script of the project's own prints, or Playwright, or a test as it logs. A compiler's `2 errors` is not one. */
export const ANY_COUNTS: (typeof SUMMARIES)[number] = [
  "any",
  new RegExp(String.raw`^(?!\d+ errors?(?!.*(?:passed|failed)))${COUNTS} ?(?:\(.*\)|\.|=+)?$`, "gm"),
  numberFirst,
];

/** How runners say that they found nothing to run, where they print no count. */
export const NOTHING_TO_RUN = new RegExp(
  [
    /^(?:✘ |[Ee]rror: |\[\w+\] )?No (?:tests?|specs|test files|test modules) (?:were )?(?:found|ran|defined|executed|to run)\b/,
    /^There are no tests to run$|^\[INFO\] Tests are skipped\.$|^No test (?:is available in|matches the given)/,
    /^\?\s+\S+\s+\[no test files\]$|^\S+\t\tcoverage: 0\.0% of statements$|^1\.\.0\b/,
    // make takes a folder named `test` for the finished target, and `npm init` writes a script that only says this.
    /^g?make: (?:Nothing to be done for .(?:tests?|check).|.(?:tests?|check). is up to date)\.(?:\ng?make: Leaving .*)?\s*$(?![\s\S])/,
    /^Error: no test specified$/,
    /No tasks were executed as part of this run|No packages found with the lifecycle script/,
    /^None of the selected packages has|^Scope: .* workspace projects\s*$(?![\s\S])/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "m",
);
