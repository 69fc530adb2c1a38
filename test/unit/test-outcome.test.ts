import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { openRepo } from "../../src/repo/open.ts";
import { readTestRun } from "../../src/workspace/test-outcome.ts";
import { runTests, withCopy } from "../../src/workspace/tests.ts";
import { canRun } from "../support/programs.ts";
import { Sandbox } from "../support/sandbox.ts";

const FILES = { "package.json": "{}", "needs.js": 'require("./gone")', ".gitignore": ".env\nnode_modules\n" };

const PLAIN = { level: "none", grants: "everything" };

async function run(box, command, setup = {}) {
  const repo = await openRepo(box.machine());
  const usual = { scratch: box.root, subfolder: "", timeoutSeconds: 0, sandbox: PLAIN, ignoredFiles: "all" };
  return withCopy(repo, repo.headTree, { ...usual, ...setup }, (copy) => runTests(copy, command));
}

test.each(
  [
    [`${process.execPath} run check`, 'Script not found "check"'],
    ["node check.js", "check.js does not exist"],
    [`${process.execPath} check.ts`, "check.ts does not exist"],
    ["sh check.sh", "check.sh"],
    ["python3 check.py", "check.py does not exist"],
    ["python3 -S -m pytest", "pytest is not installed"],
    ["no-such-runner", "no-such-runner was not found"],
    ["./needs.js", "./needs.js is not executable"],
  ].filter(canRun),
)("%s did not start", async (command, cause) => {
  using box = new Sandbox(FILES);
  const { outcome, startFailure } = await run(box, command);
  expect([outcome, startFailure.cause]).toEqual(["did not start", expect.stringContaining(cause)]);
});

test("a script that starts and cannot import the code has failed, and did not load", async () => {
  using box = new Sandbox(FILES);
  expect(await run(box, "node needs.js")).toMatchObject({ outcome: "failed", failedToLoad: true, startFailure: null });
});

test.each([
  ["passed", 0, "3 passed in 0.1s"],
  ["failed", 0, "1 failed, 2 passed in 0.1s"],
  ["failed", 1, "AssertionError"],
  ["failed", 1, "No module named 'pytest'\n1 failed in 0.1s"],
  ["no test ran", 0, "2 skipped in 0.1s"],
  ["no test ran", 0, "make: Nothing to be done for 'test'.\n"],
  ["no test ran", 0, "make: 'test' is up to date.\nmake: Leaving directory '/app'\n"],
  ["passed", 0, "make: 'test' is up to date.\nall checks hold\n"],
  ["no test ran", 1, '> echo "Error: no test specified" && exit 1\n\nError: no test specified\n'],
  ["failed", 0, "Test Suites: 1 failed, 1 passed, 2 total\nTests:       3 passed, 3 total"],
  ["failed", 0, " Test Files  1 passed (1)\n      Tests  3 passed (3)\n     Errors  1 error"],
  ["failed", 0, "test result: ok. 2 passed; 0 failed\nerror: test failed, to rerun pass `--test api`"],
  ["failed", 0, "3 passed in 0.1s\nmake: *** [Makefile:2: test] Error 1"],
  ["passed", 0, "make: *** [Makefile:2: bad] Error 1\nValueError: logged\nFAIL: logged\n3 passed in 0.1s"],
  ["passed", 0, "make: [Makefile:2: clean] Error 1 (ignored)\nERROR: login failed for ada\nError: retrying"],
  [
    "passed",
    0,
    "PASS: 3 FAIL: 0\n3 PASSED, 0 FAILED\nXFAIL: slow\nFAILURES = 0\nPassed: 3, Failed: 0\n0 tests failed\nconnect failed: 111 refused\nok raises TypeError: bad\nLOGIN_FAILED",
  ],
  ["passed", 0, "✖ 2 problems (0 errors, 2 warnings)"],
  ["passed", 0, "java.io.IOException: logged\n\nBUILD SUCCESSFUL in 3s\n"],
  ["did not start", 0, "run.sh: 2: ./build/tests: not found\n"],
  ["did not start", 0, "python3: can't open file 'check.py': [Errno 2] No such file or directory\n"],
  ["did not start", 0, "sh: 1: jest: not found\n"],
  ["passed", 0, "sh: 1: pytest: not found\nRan 2 tests in 0.1s\n\nOK\n"],
  ["did not start", 1, '3 passed in 0.1s\nnpm error Missing script: "lint"'],
  ["did not start", 2, "make: pytest: No such file or directory\nmake: *** [Makefile:2: test] Error 127"],
])("%s: exit %d with %j", (outcome, code, output) => {
  expect(readTestRun({ code, output, timedOut: false, milliseconds: 0 }).outcome).toBe(outcome);
});

test.each(
  [
    `node -e 'require("assert").equal(1, 2)'`,
    `node -e 'throw new Error("no")'`,
    "python3 -c 'assert 1 == 2'",
    "python3 -c 'import cart'",
    "perl -e 'print qq(ok 1\\nnot ok 2\\n)'",
    "make -f Makefile",
    "cc broken.c",
    "cc asserts.c && ./a.out",
    "echo 'total: FAIL'",
    "echo '1 of 3 tests failed'",
    "echo 'Passed: 3, Failed: 1'",
    "diff -u broken.c asserts.c",
    "sh broken.c",
  ].filter(canRun),
)("a pipe in a script does not hide the failure of %s", async (command) => {
  using box = new Sandbox({
    "run.sh": `{ ${command}; } 2>&1 | tee log\necho Done\n`,
    Makefile: "test:\n\tfalse\n",
    "broken.c": "int main() { return }\n",
    "asserts.c": "#include <assert.h>\nint main() { assert(0); }\n",
  });
  expect(await run(box, "sh run.sh")).toMatchObject({ outcome: "failed", code: 0, counts: null });
});

test("a copy gets the ignored files that were asked for, and goes afterwards", async () => {
  using box = new Sandbox(FILES);
  box.write({ ".env": "A=1\n", "node_modules/x": "" });
  const list = async (ignoredFiles) => (await run(box, "git ls-files -o", { ignoredFiles })).output;
  expect(await list("all")).toBe(".env\nnode_modules/x\n");
  expect(await list("dependencies")).toBe("node_modules/x\n");
  expect(await list({ setup: "touch made" })).toBe("made\n");
  expect(await list({ setup: "echo broken; false" })).toBe("broken\n");
  const repo = await openRepo(box.machine());
  const setup = { scratch: box.root, subfolder: "", timeoutSeconds: 0, sandbox: PLAIN, ignoredFiles: "all" };
  expect(existsSync(await withCopy(repo, repo.headTree, setup, async ({ dir }) => dir))).toBe(false);
});
