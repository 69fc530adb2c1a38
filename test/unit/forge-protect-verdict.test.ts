import { describe, expect, test } from "bun:test";
import { newFailure } from "../../src/forge/failures.ts";
import { commandFiles } from "../../src/forge/fitness/command-files.ts";
import { whyCannotRun } from "../../src/forge/fitness/unrunnable.ts";
import { failureOf } from "../../src/forge/fitness/verdict.ts";
import { runShell } from "../../src/workspace/shell.ts";
import { firstError, readTestRun } from "../../src/workspace/test-outcome.ts";
import { ROOT, Sandbox } from "../support/sandbox.ts";

const ended = (code) => (output) => readTestRun({ code, timedOut: false, output, milliseconds: 1 });
const [green, red] = [ended(0), ended(1)];
const cargo = (passed, failed, ignored) => `test result: ok. ${passed} passed; ${failed} failed; ${ignored} ignored\n`;

describe("exit 0", () => {
  test.each([
    ["no counts on either side", "", ""],
    ["the same tests", "1 failed, 2 passed in 1s", "3 passed in 1s"],
    ["after an import error", "ImportError\n1 error in 1s", "4 passed, 2 skipped in 1s"],
    ["after a stop", "stopping after 1 failures\n1 failed in 1s", "4 passed, 1 skipped in 1s"],
    ["with a step that the base never reached", cargo(1, 1, 0), cargo(2, 0, 0) + cargo(1, 0, 3)],
    ["after failed subtests", "Ran 1 test in 0s\n\nFAILED (failures=5)", "Ran 1 test in 0s\n\nOK"],
  ])("passes: %s", (_, before, after) => {
    expect(failureOf(green(after), red(before))).toBeNull();
  });

  test.each([
    ["no count", "1 failed, 2 passed in 1s", ""],
    ["only 2 of", "1 failed, 2 passed in 1s", "2 passed in 1s"],
    ["1 of 3 tests failed", "1 failed, 2 passed in 1s", "1 failed, 2 passed in 1s"],
    ["no test ran", "error: cannot compile", cargo(0, 0, 2)],
  ])("fails: %s", (reason, before, after) => {
    expect(failureOf(green(after), red(before))).toContain(reason);
  });
});

test.each([
  [
    "> a@1 test\n> mocha\n  ✓ throws an error\n  1) parses:\n     Error: expected 1 to equal 2\n",
    "Error: expected 1 to equal 2",
  ],
  [
    "=== FAILURES ===\n>  assert f() == 2\nE   IndexError: list index out of range\n",
    "IndexError: list index out of range",
  ],
  [
    "[ 50%] Building C object\na.c:3:1: error: unknown type name\nmake: *** [all] Error 1\n",
    "a.c:3:1: error: unknown type name",
  ],
  ["# m\n./a_test.go:9:6: undefined: Compare\nFAIL\tm [build failed]\n", "./a_test.go:9:6: undefined: Compare"],
  [
    "test a ... FAILED\nassertion `left == right` failed\nerror: test failed, to rerun",
    "assertion `left == right` failed",
  ],
  ["ok 1 handles errors\nnot ok 2 parses a dash\n  error: |-\n", "not ok 2 parses a dash"],
  ["# Error: Cannot find module 'sum'\nnot ok 1 - add.test.js\n", "Error: Cannot find module 'sum'"],
  ["starting\nthe sum is 4\n\n", "the sum is 4"],
])("the first real error of %j", (output, error) => {
  expect(firstError(output)).toBe(error);
});

test.each([
  ["FAILED t.py::a - x\n1 failed, 2 passed in 1s", null],
  ["FAILED t.py::b - x\n1 failed, 2 passed in 1s", "t.py::b now fails"],
  ["FAILED t.py::a [x y] - z\n1 failed, 2 passed in 1s", "t.py::a [x y] now fails"],
  ["2 failed, 1 passed in 1s", "2 of 3 tests failed"],
  ["SyntaxError: bad", "SyntaxError: bad"],
])("a suite that was red, and now prints %j", (output, broken) => {
  const before = red("FAILED t.py::a - y\n1 failed, 2 passed in 1s");
  expect(newFailure(red(output), before)).toEqual(broken && expect.stringContaining(broken));
});

test("without counts, a suite that was red is worse if it fails for another reason", () => {
  const before = red("Error: no sum, after 3 ms");
  expect(newFailure(red("Error: no sum, after 41 ms"), before)).toBeNull();
  expect(newFailure(red("Error: no product"), before)).toBe("Error: no product");
});

const RUNNERS = `${ROOT}/test/fixtures/runners`;

test.each([...new Bun.Glob("*.mixed.txt").scanSync(RUNNERS)])(
  "one test mended and another broken, in %s",
  async (name) => {
    const before = (await Bun.file(`${RUNNERS}/${name}`).text()).replaceAll("a.cc", "test/a.cc");
    const elsewhere = before.replaceAll("/project", "/copy/3fa9c1").replace(/\d+(?= ?m?s\b)/g, "77");
    expect(newFailure(red(elsewhere), red(before))).toBeNull();
    const another = before.replace(/bad|\bb\b|unnamed/gi, "other").replace(/(?<=\.cc:|line |@ )\d/g, "9");
    expect(newFailure(red(another), red(before))).not.toBeNull();
  },
);

test("tests of one name in two modules are told apart", () => {
  const fails = (module) => red(`FAIL: test_add (${module}.T)\nRan 2 tests in 0s\n\nFAILED (failures=1)`);
  expect(newFailure(fails("old"), fails("new"))).toBe("test_add (old.T) now fails");
});

describe("a red baseline", () => {
  const texts = {
    "package.json": JSON.stringify({ scripts: { test: "no-such-runner" }, devDependencies: { "left-out": "1" } }),
    Makefile: "tool:\n\tno-such-runner\napp:\n\t./app.sh\n",
    "check.sh": "./app.sh 1",
    "check-tool.sh": "no-such-runner",
    "check-new.js": 'require("./src/new.js")',
    "check-package.js": 'require("left-out")',
  };

  test.concurrent.each([
    ["no-such-runner", "no-such-runner was not found"],
    ["sh check-tool.sh", "no-such-runner was not found"],
    ["./check.sh", "not executable"],
    ["./run-tests.sh", "was not found"],
    ["sh verify.sh", "verify.sh"],
    ["node verify.js", "verify.js does not exist"],
    ["npm run nothing", "Missing script"],
    ["npm test", "no-such-runner was not found"],
    ["make nothing", "No rule"],
    ["make tool", "no-such-runner was not found"],
    ["python3 -S -m pytest", "pytest is not installed"],
    ["node check-package.js", "left-out is not installed"],
    ["node check-new.js", null],
    ["python3 -m mypkg", null],
    ["sh check.sh", null],
    ["make app", null],
    ["node cli.js | grep -q ok", null],
    ["grep -q fixed src/new.js", null],
  ])("%s: %p", async (command, cause) => {
    using box = new Sandbox();
    box.write(texts);
    box.env.npm_config_update_notifier = "false";
    const files = { paths: new Set(Object.keys(texts)), read: (path) => texts[path] ?? "" };
    const run = await runShell(box.machine(), command, { cwd: box.repo, timeoutSeconds: 30 });
    expect(run.code).not.toBe(0);
    const found = whyCannotRun(readTestRun(run), commandFiles([command], "", files), files)?.cause ?? null;
    expect(found).toEqual(cause && expect.stringContaining(cause));
  });
});
