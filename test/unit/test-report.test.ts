import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { isTestFile } from "../../src/workspace/test-files.ts";
import { readTestRun } from "../../src/workspace/test-outcome.ts";
import { readSummaries } from "../../src/workspace/test-report.ts";

const exitingZero = (output) => readTestRun({ code: 0, output, timedOut: false, milliseconds: 0 });
const readTestCounts = (output) => exitingZero(output).counts;

const NODE = "# tests 4\n# suites 0\n# pass 2\n# fail 1\n# cancelled 0\n# skipped 1\n# todo 0\n# duration_ms 51.2";
const MAVEN = "[ERROR] Tests run: 4, Failures: 0, Errors: 1, Skipped: 1";

test.each([
  ["node:test TAP", `ok 1 - a\nok 2 - b\nnot ok 3 - c\nok 4 - d # SKIP\n1..4\n${NODE}`],
  ["node:test spec", NODE.replaceAll("#", "ℹ")],
  [
    "jest",
    "Test Suites: 1 failed, 1 total\nTests:       1 failed, 1 skipped, 2 passed, 4 total\nSnapshots:   3 passed",
  ],
  ["vitest", " Test Files  1 failed (1)\n      Tests  1 failed | 2 passed | 1 skipped (4)"],
  ["mocha", "  2 passing (4ms)\n  1 pending\n  1 failing\n\n  1) c:"],
  ["bun", " 2 pass\n 1 skip\n 1 fail\n 9 expect() calls\nRan 4 tests across 1 file. [9.00ms]"],
  ["deno", "FAILED | 2 passed | 1 failed | 1 ignored (12ms)"],
  ["deno with steps", "FAILED | 2 passed (3 steps) | 1 failed (1 step) | 1 ignored (12ms)"],
  ["pytest", "====== 1 failed, 2 passed, 1 skipped, 3 warnings in 65.02s (0:01:05) ======"],
  ["pytest -q", "2 passed, 1 deselected, 1 error in 0.02s"],
  ["unittest", "Ran 4 tests in 0.001s\n\nFAILED (failures=1, expected failures=1)"],
  ["go -v", "=== RUN   A\n--- PASS: A (0s)\n    --- PASS: A/b (0s)\n--- SKIP: C (0s)\n--- FAIL: D (0s)\nFAIL\tx\t0.1s"],
  [
    "go",
    "ok  \ta\t0.1s\nok  \tb\t(cached)\nok  \tc\t0.1s [no tests to run]\n?   \td\t[no test files]\nFAIL\te [build failed]",
  ],
  ["cargo", "test result: FAILED. 2 passed; 1 failed; 1 ignored; 0 measured; 0 filtered out; finished in 0.00s"],
  ["nextest", "     Summary [   0.021s] 3 tests run: 2 passed, 1 failed, 1 skipped"],
  ["rspec", "4 examples, 1 failure, 1 pending"],
  ["minitest", "4 runs, 9 assertions, 0 failures, 1 errors, 1 skips"],
  ["phpunit", "Tests: 4, Assertions: 9, Failures: 1, Skipped: 1."],
  ["Maven", `${MAVEN}, Time elapsed: 0.1 s <<< FAILURE! - in AppTest\n${MAVEN}`],
  ["Gradle", "4 tests completed, 1 failed, 1 skipped"],
  ["dotnet", "Failed!  - Failed:     1, Passed:     2, Skipped:     1, Total:     4, Duration: 9 ms - A.dll (net8.0)"],
  ["Microsoft Testing Platform", "Test run summary: Failed!\n  total: 4\n  failed: 1\n  succeeded: 2\n  skipped: 1"],
  ["sbt", "[info] Tests: succeeded 2, failed 1, canceled 0, ignored 1, pending 0"],
  ["Dart", "00:00 +1: one\n00:01 +2 ~1 -1: Some tests failed."],
  [
    "XCTest",
    "\t Executed 1 test, with 0 failures (0 unexpected) in 0.1\n\t Executed 4 tests, with 1 test skipped and 1 failure (0 unexpected) in 0.2",
  ],
  ["Swift Testing", "✘ Test run with 3 tests failed after 0.1 seconds with 1 issue.\nTests: 1 skipped"],
  ["TAP", "1..4\nok 1\nok 2\nnot ok 3\nok 4 # skip no network"],
  ["plain lines with CRLF", "1 passed, 1 failed\r\n1 passed, 0 failed, 1 skipped\r\n"],
  ["two runners", "OK (2 tests, 5 assertions)\n2 examples, 1 failure, 1 pending"],
])("reads %s", (_, output) => {
  expect(readTestCounts(output)).toEqual({ passed: 2, failed: 1, skipped: 1 });
});

test.each([
  ["=== no tests ran in 0.01s ===", 0],
  ["Ran 0 tests in 0.000s\n\nOK", 0],
  ["      Tests  no tests", 0],
  ["  0 passing (0ms)", 0],
  ["\t Executed 0 tests, with 0 failures (0 unexpected) in 0.000 (0.001) seconds", 0],
  ["3 skipped in 0.01s", 3],
  ["Ran 3 tests in 0.000s\n\nOK (skipped=3)", 3],
  ["Tests:       3 skipped, 3 total", 3],
])("nothing passed in %j", (output, skipped) => {
  expect(readTestCounts(output)).toEqual({ passed: 0, failed: 0, skipped });
});

test.each(["", "ok", "2 errors", "All checks passed!", "✓ reports 3 passed, 1 failed", "3 failed logins were seen"])(
  "%j is no summary",
  (output) => expect(readTestCounts(output)).toBeNull(),
);

const CAPTURES = join(import.meta.dir, "../fixtures/runners");
const USUAL = { mixed: [2, 1, 1], passing: [2, 0, 0], empty: [0, 0, 0] };
const UNUSUAL = {
  // These projects skip nothing, or their runner does not say so.
  ...Object.fromEntries(["catch2", "junit4", "prove", "tape"].map((runner) => [`${runner}.mixed`, [2, 1, 0]])),
  // Go counts packages.
  "go.mixed": [0, 1, 0],
  "go.passing": [1, 0, 0],
  "go-v.empty": [0, 0, 1],
  // These print no count.
  "gradle.passing": null,
  "playwright.empty": null,
};
const captured = (name) => readFileSync(join(CAPTURES, `${name}.txt`), "utf8");
const names = readdirSync(CAPTURES).flatMap((file) => /(.+)\.txt$/.exec(file)?.[1] ?? []);

test.each(names)("reads the real output %s, with or without a task's prefix", (name) => {
  const counts = name in UNUSUAL ? UNUSUAL[name] : USUAL[name.split(".")[1]];
  for (const prefix of ["", "@shop/web:test: ", "apps/web test: ", "[1] ", "web-1  | "]) {
    const read = readTestCounts(captured(name).replace(/^(?=.|\n)/gm, prefix));
    expect([prefix, read && [read.passed, read.failed, read.skipped]]).toEqual([prefix, counts]);
  }
});

test.each(names)("with its exit code hidden, and its summary too, %s fails only if a test did", (name) => {
  const summaries = new Set(readSummaries(captured(name)).flatMap(({ text }) => text.split("\n")));
  const cut = captured(name).replace(/.+/g, (line) => (summaries.has(line.trim()) ? "" : line));
  const hasFailed = name.endsWith(".mixed");
  expect(exitingZero(captured(name)).outcome === "failed").toBe(hasFailed);
  // A test of theirs logs "1 failed", which without the summary is the only count.
  if (!/^(pytest|unittest)/.test(name)) expect(exitingZero(cut).outcome === "failed").toBe(hasFailed);
});

test("tasks that print at the same time are read apart", () => {
  const [a, b] = ["node.mixed", "mocha.passing"].map((name) => captured(name).split("\n").reverse());
  const lines = a.flatMap((line, at) => [`a:test: ${line}`, `b:test: ${b[at] ?? ""}`]).reverse();
  expect(readTestCounts(lines.join("\n"))).toEqual({ passed: 4, failed: 1, skipped: 1 });
});

test.each(["1 failed", "3 passed, 2 failed", "INFO: 1 failed", "[warn] 2 failed", "retries: 1 failed"])(
  "the log line %j is no failure",
  (line) => {
    for (const name of ["jest.passing", "cargo.passing", "bats.passing", "go-v.passing"]) {
      expect(readTestCounts(`${line}\n${captured(name)}${line}\n`)).toEqual({ passed: 2, failed: 0, skipped: 0 });
    }
  },
);

test("a module without tests does not empty a run that has some", () => {
  expect(readTestCounts(captured("maven.empty") + captured("maven.passing")).passed).toBe(2);
  expect(readTestCounts(`${captured("cargo.empty")}3 passed\n`).passed).toBe(3);
  expect(readTestCounts("> Task :docs:test NO-SOURCE\n> Task :app:test\n")).toBeNull();
});

test("tests are told from the code that they test", () => {
  const tests = [
    ...["a.test.ts", "src/a.spec.jsx", "x/__snapshots__/a.snap", "tests/data/a.json", "pkg/a_test.go", "test.js"],
    ...["test_a.py", "conftest.py", "a_spec.rb", "src/AppTest.java", "App.Tests/A.cs", "app/src/androidTest/A.kt"],
  ];
  const code = ["latest.ts", "contests/a.py", "Contest.java", "src/attest.go", "openapi.spec.json", "AUDIT.java"];
  expect([...tests, ...code].filter(isTestFile)).toEqual(tests);
});
