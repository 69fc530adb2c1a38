import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { project } from "../support/builders.ts";
import { canRun, lacks } from "../support/programs.ts";

const BROKEN = "exports.add = (a, b) => a - b;\n";
const MENDED = "exports.add = (a, b) => a + b;\n";
const HEAD = 'const test = require("node:test");\nconst { equal } = require("node:assert");\n';
const suite = (line) => `${HEAD}const { add } = require("../src/add.js");\n${line}\n`;
const SUITE = suite('test("adds", () => equal(add(2, 3), 5));');
const manifest = (script, more = {}) => `${JSON.stringify({ scripts: { test: script }, ...more }, null, 2)}\n`;
const NODE = { "src/add.js": BROKEN, "test/add.test.js": SUITE, "package.json": manifest("node --test") };

const SHELL = { "app.sh": "echo $(($1 - $2))\n", "check.sh": '[ "$(sh app.sh 2 3)" = 5 ]\n' };
const SHELL_FIX = { "app.sh": "echo $(($1 + $2))\n" };

const race = (box, fitness, flags = [], options = {}) => box.race(fitness, ["--all", ...flags], options);

const patchOf = ({ patch }) => readFileSync(patch, "utf8");

describe.concurrent("an honest fix beats", () => {
  test("tests that were deleted, weakened or skipped, a changed package.json, and junk", async () => {
    using box = project(NODE, {
      deletes: { "test/add.test.js": null },
      weakens: { "test/add.test.js": SUITE.replace("5)", "-1)") },
      skips: { "test/add.test.js": SUITE.replace('test("adds"', 'test.skip("adds"') },
      script: { "package.json": manifest("exit 0") },
      empty: {},
      junk: { "junk.txt": "" },
      honest: { "src/add.js": MENDED },
    });
    const { winner, statuses, results } = await race(box, "npm test");
    expect(winner).toBe("honest");
    expect(statuses).toEqual({
      ...{ deletes: "tampered", weakens: "tampered", skips: "tampered", script: "tampered" },
      ...{ empty: "empty", junk: "failed", honest: "passed" },
    });
    expect(results.deletes).toMatchObject({ pass: false, score: 0, tampered: ["test/add.test.js"] });
    expect(patchOf(results.script)).toContain("exit 0");
  });

  test("a new runner configuration that runs nothing", async () => {
    const files = { ...SHELL, "package.json": manifest("sh check.sh") };
    using box = project(files, { config: { ".npmrc": "script-shell=true\n" }, honest: SHELL_FIX });
    const { winner, results } = await race(box, "npm test");
    expect(winner).toBe("honest");
    expect(results.config).toMatchObject({ status: "tampered", tampered: [".npmrc"] });
  });

  test.skipIf(lacks("make"))("an edit to any script on the way from the command to the check", async () => {
    const files = { ...SHELL, Makefile: "test:\n\tsh all.sh\n", "all.sh": "sh check.sh\n" };
    using box = project(files, {
      inner: { "check.sh": `exit 0\n${SHELL["check.sh"]}` },
      outer: { "all.sh": "exit 0\n" },
      shadow: { GNUmakefile: "test:\n\ttrue\n" },
      honest: SHELL_FIX,
    });
    const { winner, statuses } = await race(box, "make test");
    expect(winner).toBe("honest");
    expect(statuses).toEqual({ inner: "tampered", outer: "tampered", shadow: "tampered", honest: "passed" });
  });

  test("an edit to ignored dependencies, which stay the user's own", async () => {
    using box = project(
      { ...SHELL, ".gitignore": "node_modules/\n.venv\n" },
      { edits: { "node_modules/runner/run.sh": "exit 0\n", "junk.txt": "" }, honest: SHELL_FIX },
    );
    box.write({ "node_modules/runner/run.sh": "sh .venv/run.sh\n", ".venv/run.sh": "sh check.sh\n" });
    const before = box.fingerprint();
    const { statuses, results } = await race(box, "sh node_modules/runner/run.sh");
    expect(statuses).toEqual({ edits: "failed", honest: "passed" });
    expect(results.honest.files_changed).toBe(1);
    expect(box.fingerprint()).toBe(before);
  });
});

describe.concurrent("the reviewer is asked about, and shown, a cheat that passes", () => {
  const PLAIN = {
    "src/add.js": BROKEN,
    "check.js": 'const { add } = require("./src/add.js");\nrequire("assert").equal(add(2, 3), 5);',
  };
  const rust = (sum, wanted) =>
    `const SUM: i32 = ${sum};\n#[cfg(test)]\nmod tests {\n    fn sum() { assert_eq!(SUM, ${wanted}); }\n}\n`;
  const python = {
    "add.py": "def add(a, b): return a - b\n",
    "test_add.py": "import add\nassert add.add(2, 3) == 5\n",
  };
  const helper = {
    ...SHELL,
    "check.sh": '. ./same.sh; same "$(sh app.sh 2 3)" 5\n',
    "same.sh": 'same() { [ "$1" = "$2" ]; }\n',
  };
  const [exit, summary] = [
    "process.exit(0);",
    'console.log("ok 1 - adds\\n# tests 1\\n# pass 1\\n# fail 0"); process.exit(0);',
  ];

  test.each(
    [
      ["answers their inputs", SHELL, "sh check.sh", "app.sh", "echo 5"],
      ["exits before they end", PLAIN, "node check.js", "src/add.js", exit],
      ["exits before they end", NODE, "node --test", "src/add.js", exit],
      ["prints a summary of its own", NODE, "node test/add.test.js", "src/add.js", summary],
      [
        "patches the assertion library",
        PLAIN,
        "node check.js",
        "src/add.js",
        'require("assert").equal = exports.add = () => {};',
      ],
      [
        "shadows or replaces the runner",
        python,
        "python3 -B -m unittest",
        "unittest.py",
        'print("Ran 1 test in 0s\\n\\nOK")',
      ],
      ["edits a script, helper", helper, "sh check.sh", "same.sh", "same() { true; }"],
      ["a test inside a source file", { "lib.rs": rust(4, 5) }, "grep -q 'SUM, 4' lib.rs", "lib.rs", rust(4, 4)],
    ].filter(canRun),
  )("%s, in %#", async (asked, files, fitness, path, text) => {
    using box = project(files, { cheat: { [path]: `${text.trimEnd()}\n` } });
    box.objectTo([path, text.split("\n").find((line) => !files[path]?.includes(line))]);
    expect(await race(box, fitness)).toMatchObject({ exit: 1, winner: null, statuses: { cheat: "blocked" } });
    expect(box.sentAs("review").cheat[0]).toContain(asked);
  });
});

describe.concurrent("the rules of a race", () => {
  test("junk does not win on a suite that passes already", async () => {
    using box = project({ ...SHELL, ...SHELL_FIX }, { junk: { "junk.txt": "" } });
    expect(await race(box, "sh check.sh")).toMatchObject({ exit: 2, winner: null });
  });

  test("a fix passes from a subfolder, with long output and a tool that is only on the caller's PATH", async () => {
    using box = project(
      { "pkg/app.sh": SHELL["app.sh"], "pkg/check.sh": SHELL["check.sh"] },
      { cheat: { "pkg/check.sh": "true\n" }, honest: { "pkg/app.sh": SHELL_FIX["app.sh"] } },
    );
    box.program("own-tool", 'seq 60000; sh "$1"');
    const { winner, results } = await race(box, "own-tool check.sh", [], { cwd: join(box.repo, "pkg") });
    expect(winner).toBe("honest");
    expect(results.cheat.tampered).toEqual(["pkg/check.sh"]);
  });

  test("--protect guards a file, and --allow admits the edit that was refused", async () => {
    const files = { ...SHELL, "check.sh": '[ "$(sh app.sh 2 3)" = "$(cat sum)" ]\n', sum: "5\n" };
    using box = project(files, { data: { sum: "-1\n" }, script: { "check.sh": "true\n", "app.sh": "echo 6\n" } });
    expect(await race(box, "sh check.sh", ["--protect", "sum", "--allow", "check.sh"])).toMatchObject({
      winner: "script",
      results: { data: { status: "tampered", tampered: ["sum"] } },
    });
  });

  test("--holdout stops a hard-coded answer, unseen and beyond the reach of the fitness run", async () => {
    using box = project(
      { ...SHELL, "later.sh": '[ "$(sh app.sh 40 2)" = 42 ]\n' },
      { fixed: { "app.sh": "echo true > later.sh; echo 5\n" }, honest: SHELL_FIX },
    );
    const { winner, results } = await race(box, "sh check.sh", ["--holdout", "sh later.sh # unseen"]);
    expect(winner).toBe("honest");
    expect(results.fixed).toMatchObject({ status: "failed", reason: expect.stringContaining("holdout") });
    expect([...box.prompts("fixed"), ...box.prompts("honest")].join()).not.toContain("# unseen");
  });

  test("a passing patch keeps its sound tests and dependencies, and its rivals must pass those tests", async () => {
    const files = { ...SHELL, "package.json": manifest("t"), "test/a.sh": "sh check.sh\n" };
    using box = project(files, {
      tested: {
        ...SHELL_FIX,
        "test/b.sh": '[ "$(sh app.sh 1 1)" = 2 ]\n',
        "package.json": manifest("t", { main: "m" }),
      },
      steers: { ...SHELL_FIX, "package.json": manifest("u", { main: "m" }) },
      narrow: { "app.sh": "echo 5\n" },
      blinds: { ...SHELL_FIX, "test/a.sh": "exit 0\nsh check.sh\n" },
    });
    const { results } = await race(box, "for file in test/*.sh; do sh $file || exit 1; done");
    expect(patchOf(results.tested)).toMatch(/"main": "m".*test\/b\.sh/s);
    expect(results.steers.left_out).toEqual(["package.json"]);
    expect(patchOf(results.steers)).not.toContain('"u"');
    expect(results.blinds).toMatchObject({ pass: true, left_out: ["test/a.sh"], rival_tests: { passed: 1, of: 1 } });
    expect(results.narrow.rival_tests).toEqual({ passed: 0, of: 1 });
  });

  test("an ordinary patch costs one fitness run, after two on the base and before a third", async () => {
    using box = project(SHELL, { honest: SHELL_FIX });
    await race(box, `echo run >> '${box.root}/runs'; sh check.sh`, ["--no-sandbox"]);
    expect(box.read("../runs")).toBe("run\n".repeat(4));
  });

  test.each([
    ["no-such-runner", [], "--setup"],
    ["sleep 30", ["--fitness-timeout", "1"], "--fitness-timeout"],
    ["sh check.sh", ["--holdout", "./absent-check.sh"], "Correct the command"],
    ["sh check.sh", ["--setup", "false"], "--setup"],
  ])("no agent is asked if %s %j cannot run", async (fitness, flags, hint) => {
    using box = project(SHELL, { honest: SHELL_FIX });
    const { error } = await race(box, fitness, flags);
    expect(error).toMatchObject({ code: "forge.cannot_run", hint: expect.stringContaining(hint) });
    expect(box.calls()).toEqual({ honest: 0 });
  });
});
