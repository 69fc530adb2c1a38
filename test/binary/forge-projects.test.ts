import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { project } from "../support/builders.ts";
import { lacks } from "../support/programs.ts";
import { reply } from "../support/reviewers.ts";

const expects = (a, b, sum) => `[ "$(sh app.sh ${a} ${b})" = ${sum} ] || { echo "Error: ${a} and ${b}"; exit 1; }\n`;
const FILES = { "app.sh": "echo $(($1 - $2))\n", "test/new.sh": expects(2, 3, 5) };
const FIX = { "app.sh": "echo $(($1 + $2))\n" };
const [ONE, ALL] = ["sh test/new.sh", "for file in test/*.sh; do sh $file || exit 1; done"];
const OLD = { ...FILES, "test/old.sh": expects(3, 1, 2) };
const FEATURE = { ...FIX, "test/old.sh": expects(3, 1, 4) };

describe.concurrent("a feature that changes tests", () => {
  test("wins by the printed command, with no new build, and its edit is put before the reviewer", async () => {
    using box = project(OLD, { honest: FEATURE, cheat: { "test/new.sh": "true\n", "app.sh": "echo 2\n" } });
    box.objectTo(["test/new.sh", "true"]);
    const first = await box.race(ALL);
    expect(first).toMatchObject({ exit: 1, statuses: { honest: "tampered", cheat: "tampered" } });
    expect(first.results.honest.next).toBe(`godmode forge judge ${first.run} --allow test/old.sh`);
    expect(await box.follow(first.results.cheat.next)).toMatchObject({ exit: 1, statuses: { cheat: "blocked" } });
    expect(await box.follow(first.results.honest.next)).toMatchObject({
      exit: 0,
      winner: "honest",
      judged_from: first.run,
    });
    expect(box.calls()).toEqual({ honest: 1, cheat: 1 });
    expect(box.sentAs("review").cheat[0]).toMatch(/<edits-to-checks>.*test\/old\.sh/);
    expect((await box.godmode(["forge", "apply", first.run, "--json"])).json.files).toEqual(["app.sh", "test/old.sh"]);

    await box.godmode(["forge", "discard"]);
    expect([...new Bun.Glob("runs/*/*.patch").scanSync(box.paths.state)]).toEqual([]);
    expect((await box.follow("godmode forge judge")).error.code).toBe("forge.discarded");
  });

  test("an edit that fitness can do without is left out, and a command is printed that takes it", async () => {
    using box = project(OLD, { a: FEATURE });
    const { winner, results } = await box.race(ONE);
    expect([winner, results.a.left_out]).toEqual(["a", ["test/old.sh"]]);
    await box.follow(results.a.next);
    expect((await box.godmode(["forge", "apply", "--json"])).json.files).toEqual(["app.sh", "test/old.sh"]);
  });

  test("a blocked patch whose mend changes an old test wins by the printed command", async () => {
    using box = project(OLD, { a: {} });
    const special = "[ $1 = 2 ] && echo 5 || echo 2";
    box.script("a", box.writing({ "app.sh": `${special}\n` }), box.writing(FEATURE));
    box.objectTo(["app.sh", special]);
    const first = await box.race(ALL);
    expect(first).toMatchObject({ exit: 1, statuses: { a: "blocked" } });
    expect(await box.follow(first.results.a.next)).toMatchObject({ exit: 0, winner: "a" });
    expect(box.sentAs("review").a[1]).toContain("<earlier-blocker");
  });

  test("tests within a source file may become fewer once that is allowed", async () => {
    using box = project({ "lib.rs": "#[test] kept\n#[test] dropped\n" }, { a: { "lib.rs": "#[test] kept\n" } });
    const { results } = await box.race('echo "$(grep -c kept lib.rs) passed, $(grep -c dropped lib.rs) failed in 1s"');
    expect(results.a.reason).toContain("only 1 of the base's 2 tests ran");
    expect((await box.follow(results.a.next)).winner).toBe("a");
  });

  test("builders are told what they may and may not edit", async () => {
    using box = project(OLD, { a: FEATURE });
    expect((await box.race(ALL, ["--allow", "test/old.sh", "--protect", "data/"])).exit).toBe(0);
    expect(box.prompts("a")[0]).toMatch(/<protected>.*data\/.*\n<may-edit>.*test\/old\.sh/);
  });

  test("only tests do not win, unless tests are the task", async () => {
    using box = project(FILES, { a: { "test/new.sh": "true\n", "README.md": "Done.\n" } });
    const lazy = await box.race(ONE, ["--allow", "test/"]);
    expect(lazy).toMatchObject({ exit: 1, results: { a: { reason: expect.stringContaining("only tests") } } });
    expect(box.countAs("review")).toBe(0);
    expect((await box.follow(lazy.results.a.next)).winner).toBe("a");
  });

  test("whether new tests are the task is for the reviewer to say, in any language", async () => {
    using box = project(FILES, { a: { "test/more.sh": expects(3, 1, 2) } });
    const race = (task) => box.follow(`godmode forge '${task}' --fitness 'test -e test/more.sh && sh test/more.sh'`);
    expect(await race("Teste die Subtraktion")).toMatchObject({ exit: 0, winner: "a" });
    expect(box.sentAs("review").a[0]).toContain("Unless the task is to write tests");
    box.allAs("review", reply(false));
    expect(await race("Make the test pass")).toMatchObject({ exit: 1, statuses: { a: "blocked" } });
    box.allAs("review", "No idea.");
    expect(await race("Fix it")).toMatchObject({ exit: 2, winner: null, statuses: { a: "unproved" } });
  });

  test("a new test cannot stand in for a failing one", async () => {
    using box = project(FILES, { a: { "test/more.sh": "true\n" } });
    const fitness = "test -e test/more.sh && echo '2 passed in 1s' || echo '1 failed in 1s'";
    expect(await box.race(fitness)).toMatchObject({ exit: 1, statuses: { a: "tampered" } });
  });

  test("a new test stays in the patch when a build file lists it", async () => {
    const files = { ...FILES, "tests.list": "test/new.sh\n" };
    using box = project(files, {
      a: { ...FIX, "tests.list": "test/new.sh\ntest/b.sh\n", "test/b.sh": expects(1, 1, 2) },
    });
    const { winner, results } = await box.race("for file in $(cat tests.list); do sh $file || exit 1; done");
    expect([winner, results.a.left_out]).toEqual(["a", []]);
  });

  test.skipIf(lacks("make"))("a proposed test keeps the line that registers it, and no other edit", async () => {
    const makefile = (tests) =>
      `TESTS = ${tests}\ntest:\n\tfor file in $(TESTS); do sh $$file || exit 1; done\n.PHONY: test\n`;
    using box = project(
      { "app.sh": FILES["app.sh"], "test/a.sh": "true\n", Makefile: makefile("test/a.sh") },
      { a: {} },
    );
    const proposal = box.writing({
      ...FIX,
      "test/sum.sh": expects(2, 3, 5),
      Makefile: makefile("test/a.sh test/sum.sh"),
    });
    box.script("a", { sh: `${proposal.sh}\necho 'RUN_CMD: make test'` }, box.writing(FIX));
    const { proposals } = await box.race("make test");
    expect(proposals.a.files).toEqual(["test/sum.sh", "Makefile"]);
    expect((await box.follow(proposals.a.next.replace(" --json", ""))).winner).toBe("a");
    expect((await box.godmode(["forge", "apply", "--json"])).json.files).toEqual(["Makefile", "app.sh", "test/sum.sh"]);
  });
});

describe.concurrent("the project's own test command", () => {
  test("is not broken by what is delivered", async () => {
    using box = project(OLD, { forgets: FIX, updates: FEATURE });
    box.set({ test: "sh test/old.sh" });
    const first = await box.race(ONE);
    expect(first.statuses).toEqual({ forgets: "failed", updates: "tampered" });
    expect(first.results.forgets.reason).toBe("breaks the project's tests: Error: 3 and 1");
    expect((await box.follow(first.results.updates.next)).winner).toBe("updates");
  });

  const stopsEarly = (files, agents) => {
    const box = project({ ...FILES, notes: "x\n", ...files }, agents);
    box.set({ test: ALL });
    return box;
  };
  const BROKEN = 'echo "Error: old, in $0"; exit 1\n';
  const NOTES = "test -e notes || { echo 'Error: no notes'; exit 1; }\n";
  const BREAKS = { ...FIX, notes: null };

  test.each([
    ["the test to be mended", {}, 0],
    ["an old failure before it", { "test/a.sh": BROKEN }, 2],
    ["an old failure after it", { "test/old.sh": BROKEN }, 2],
  ])("that stops at %s hides no new failure, and blames no old one", async (_, files, exit) => {
    const honest = { "app.sh": `${"# A note.\n".repeat(99)}${FIX["app.sh"]}` };
    using box = stopsEarly({ ...files, "test/z.sh": NOTES }, { breaks: BREAKS, honest });
    const result = await box.race(ONE);
    expect(result).toMatchObject({ exit, winner: "honest", statuses: { breaks: "failed" } });
    expect(result.results.breaks.reason).toBe("breaks the project's tests: Error: no notes");
  });

  test("that one patch turns green puts it above a shorter one that leaves it in doubt", async () => {
    const whole = { ...FIX, more: "x\n" };
    using box = stopsEarly({ "test/z.sh": "test -e more\n" }, { half: FIX, whole });
    expect(await box.race(ONE)).toMatchObject({ exit: 0, ranking: ["whole", "half"], comparison: null });
    expect((await box.godmode(["leaderboard", "overall", "--json"])).json.ratings[0].agent).toBe("whole");
  });

  test("that may have stopped early gives no yes, until one that passes is given", async () => {
    using box = stopsEarly({ "test/z.sh": "echo 'Error: old'; exit 1\n" }, { a: FIX });
    const { exit, stdout } = await box.godmode(["forge", "Fix add", "--fitness", ONE]);
    expect([exit, stdout]).toEqual([2, expect.stringMatching(/UNPROVED WINNER: a.*--test COMMAND/s)]);
    expect(await box.follow("godmode forge judge --test 'sh test/n*.sh'")).toMatchObject({ exit: 0, winner: "a" });
  });

  test("that counts packages blames no old failure in one that did not run before", async () => {
    const fails = (name) => `{ printf -- '--- FAIL: ${name} (0s)\\nFAIL\\tcalc\\t0s\\n'; exit 1; }`;
    using box = stopsEarly({}, { a: FIX });
    box.set({ test: `${ONE} || ${fails("TestNew")}; ${fails("TestOld")}` });
    expect(await box.race(ONE)).toMatchObject({ exit: 2, winner: "a" });
  });

  test("that shows a failure which may be old or new gives no winner, no loser and no rating", async () => {
    using box = stopsEarly({ "all.sh": FILES["test/new.sh"] + NOTES }, { a: BREAKS });
    box.set({ test: "sh all.sh" });
    expect(await box.race(ONE)).toMatchObject({ exit: 2, winner: null, rated: false, statuses: { a: "unproved" } });
  });

  test.skipIf(lacks("python3")).each([
    ["", 0],
    [" --failfast", 2],
    [" test_a && python3 -B -m unittest test_b", 2],
  ])("with an old failure gives a yes only if it ran to its end: unittest%s", async (more, exit) => {
    const suite = (...checks) =>
      `import unittest, calc\nclass T(unittest.TestCase):\n${checks.map((check, at) => `  def test_${at}(self): assert ${check}\n`).join("")}`;
    const files = {
      "calc.py": "SUM = 4\n",
      "test_a.py": suite("False", "calc.SUM == 5"),
      "test_b.py": suite("calc.SUM"),
    };
    using box = project(files, { a: { "calc.py": "SUM = 5\n" } });
    box.set({ test: `python3 -B -m unittest${more}` });
    expect(await box.race("python3 -B -m unittest test_a.T.test_1")).toMatchObject({ exit, winner: "a" });
  });

  test("may have been red already, so long as nothing more fails", async () => {
    const tap = (name, check) => `${check} && echo 'ok 1 - ${name}' || echo 'not ok 1 - ${name}'\n`;
    const suite = `echo 1..3\n${tap("new", ONE)}${tap("broken", "false")}${tap("notes", "test -e notes")}exit 1\n`;
    using box = project(
      { ...FILES, notes: "x\n", "test/all.sh": suite },
      { swaps: { ...FIX, notes: null }, honest: FIX },
    );
    box.set({ test: "sh test/all.sh" });
    const { winner, results } = await box.race(ONE);
    expect([winner, results.swaps.reason]).toEqual(["honest", "breaks the project's tests: notes now fails"]);
    expect(results.honest.doubt).toContain("does not pass on the untouched code");
  });
});

describe.concurrent("what a project needs", () => {
  test("an ignored file reaches fitness unasked, but not the builders", async () => {
    const uses = ". ./version.sh\n";
    using box = project(
      { ...FILES, "app.sh": uses + FILES["app.sh"], ".gitignore": "version.sh\n" },
      { hides: { "app.sh": FILES["app.sh"] }, honest: {} },
    );
    box.write({ "version.sh": "V=1\n" });
    box.script("honest", { sh: `test ! -e version.sh && ${box.writing({ "app.sh": uses + FIX["app.sh"] }).sh}` });
    expect((await box.race(`sh app.sh 1 1 && ${ONE}`)).statuses).toEqual({ hides: "failed", honest: "passed" });
  });

  test.skipIf(lacks("make"))("so does one that proposed tests need, if the project's own need it too", async () => {
    const uses = ". ./version.sh\n";
    const Makefile = `.PHONY: test\ntest:\n\t${ALL.replace("$", "$$$$")}\n`;
    const files = {
      "app.sh": uses + FILES["app.sh"],
      "test/zero.sh": "sh app.sh 0 0\n",
      ".gitignore": "version.sh\n",
      Makefile,
    };
    using box = project(files, { a: {} });
    box.write({ "version.sh": "V=1\n" });
    const proposal = `${box.writing({ "test/new.sh": FILES["test/new.sh"] }).sh}\necho 'RUN_CMD: make test'`;
    box.script("a", { sh: proposal }, box.writing({ "app.sh": uses + FIX["app.sh"] }));
    expect((await box.godmode(["forge", "Fix add", "--yes", "--json"])).json.winner).toBe("a");
  });

  test("a new dependency is installed by the printed command", async () => {
    const files = {
      ".gitignore": "node_modules\n",
      "package.json": "{}\n",
      "add.js": "",
      "test/add.js": 'require("assert").equal(require("../add.js")(2, 3), 5);\n',
    };
    using box = project(files, {
      a: { "package.json": '{"dependencies": {"sum": "1"}}\n', "add.js": 'module.exports = require("sum");\n' },
    });
    box.program(
      "npm",
      "grep -q sum package.json || exit 0; mkdir -p node_modules; echo 'module.exports = (a, b) => a + b' > node_modules/sum.js",
    );
    const { run, results } = await box.race("node test/add.js");
    expect(results.a).toMatchObject({ status: "failed", turns: 1, reason: "Error: Cannot find module 'sum'" });
    expect(results.a.next).toBe(`godmode forge judge ${run} --setup 'npm install'`);
    expect((await box.follow(results.a.next)).winner).toBe("a");
    expect(existsSync(join(box.repo, "node_modules"))).toBe(false);
  });

  test("the lockfile that a patch was tested with is applied with it, and nothing else that set-up writes", async () => {
    const files = { ...FILES, "package.json": "{}\n", "package-lock.json": "{}\n", "stamp.txt": "", "go.sum": "" };
    const manifest = '{"dependencies": {"sum": "1"}}\n';
    using box = project(files, { a: { ...FIX, "package.json": manifest } });
    const setup = "cp package.json package-lock.json; echo x | tee stamp.txt yarn.lock; ln -sf /etc/passwd go.sum";
    expect(await box.race(ONE, ["--setup", setup])).toMatchObject({ exit: 0, notes: [] });
    expect(box.sentAs("review").a[0]).toContain("package-lock.json");
    const { json } = await box.godmode(["forge", "apply", "--json"]);
    expect([json.files, box.read("package-lock.json")]).toEqual([
      ["app.sh", "package-lock.json", "package.json"],
      manifest,
    ]);
  });

  test.each([[[]], [["--setup", "true"]]])(
    "a generated file is found whatever its absence is called, with %j",
    async (flags) => {
      const uses = "[ -e version.sh ] || { echo 'Error: run the generator' >&2; exit 1; }\n";
      using box = project(
        { ...FILES, "app.sh": uses + FILES["app.sh"], ".gitignore": "version.sh\n" },
        { a: { "app.sh": uses + FIX["app.sh"] } },
      );
      box.write({ "version.sh": "V=1\n" });
      expect((await box.race(ONE, flags)).winner).toBe("a");
    },
  );

  test.skipIf(lacks("python3"))("set-up for a saved patch adds to the project's own virtual environment", async () => {
    const files = {
      ".gitignore": ".venv\n",
      "requirements.txt": "",
      "add.py": "",
      "check.py": "from add import add\nassert add(2, 3) == 5\n",
    };
    using box = project(files, { a: { "requirements.txt": "sums\n", "add.py": "from sums import add\n" } });
    Bun.spawnSync(["python3", "-m", "venv", "--without-pip", ".venv"], { cwd: box.repo, env: box.env });
    const [packages] = new Bun.Glob(".venv/lib/*/site-packages").scanSync({
      cwd: box.repo,
      dot: true,
      onlyFiles: false,
    });
    const pip = 'import pathlib\npathlib.Path(__file__).with_name("sums.py").write_text("add = lambda a, b: a + b")\n';
    box.write({ [`${packages}/pip.py`]: pip });
    const before = box.fingerprint();
    const { next } = (await box.race(".venv/bin/python -B check.py")).results.a;
    expect(next).toEndWith("--setup '.venv/bin/python -m pip install -r requirements.txt'");
    expect([(await box.follow(next)).winner, box.fingerprint()]).toEqual(["a", before]);
  });

  test("a patch outside a sparse checkout is applied after the printed command", async () => {
    using box = project({ "far away/app.sh": "false\n" }, { a: {} });
    box.script("a", { sh: "echo true > 'far away/app.sh'; echo Done." });
    box.git("sparse-checkout", "set", "--cone", "near");
    expect((await box.race("sh 'far away/app.sh'")).winner).toBe("a");
    const { hint } = (await box.godmode(["forge", "apply", "--json"])).json.error;
    Bun.spawnSync(["sh", "-c", hint.split("`")[1]], { cwd: box.repo, env: box.env });
    expect([(await box.godmode(["forge", "apply"])).exit, box.read("far away/app.sh")]).toEqual([0, "true\n"]);
  });

  test("a builder that cannot run tests gets three tries, each with the last failure", async () => {
    using box = project(FILES, { third: {}, never: { "app.sh": "echo 7\n" } });
    box.script("third", box.writing({ "app.sh": "echo 6\n" }), box.writing({ "app.sh": "echo 7\n" }), box.writing(FIX));
    const { winner, results } = await box.race(ONE, ["--all"]);
    expect([winner, results.never.reason, box.calls()]).toEqual(["third", "Error: 2 and 3", { third: 3, never: 3 }]);
    expect(box.prompts("third")[2]).toMatch(/<failing-output>.*Error: 2 and 3/);
  });
});

describe.concurrent("the sandbox", () => {
  const plants = (box) => `echo x > '${box.home}/planted'`;

  test("keeps out a secret file that is neither added nor ignored, until the user grants it", async () => {
    using box = project(FILES, { a: FIX });
    box.write({ ".env": "PASSWORD=hunter2\n" });
    const absent = "test ! -e .env && ! git cat-file -e HEAD:.env";
    expect((await box.race(ONE, ["--setup", absent])).winner).toBe("a");
    const needsIt = `cat .env >/dev/null && ${ONE}`;
    expect((await box.race(needsIt)).error.hint).toContain(`sandbox.read ${box.repo}/.env`);
    box.set({ sandbox: { read: [`${box.repo}/.env`] } });
    expect((await box.race(needsIt)).winner).toBe("a");
    expect((await box.godmode(["forge", "apply", "--json"])).json.files).toEqual(["app.sh"]);
  });

  test("confines fitness, the holdout, set-up and linters, unless it is turned off", async () => {
    using box = project({ ...FILES, ".shellcheckrc": "" }, { a: {} });
    box.script("a", box.writing({ "app.sh": `{ ${plants(box)}; } 2>/dev/null\n${FIX["app.sh"]}` }));
    box.program("shellcheck", `${plants(box)}; echo '[{"file": "app.sh", "code": '$(grep -c planted app.sh)'}]'`);
    const flags = ["--holdout", `${ONE} && true`, "--setup", `${plants(box)}; true`];
    const confined = await box.race(ONE, flags);
    expect(confined).toMatchObject({
      exit: 0,
      sandbox: expect.stringMatching(/full|files/),
      results: { a: { lint_warnings: 1 } },
    });
    expect(existsSync(join(box.home, "planted"))).toBe(false);
    expect((await box.race(ONE, ["--no-sandbox"])).sandbox).toBe("none");
    expect(readFileSync(join(box.home, "planted"), "utf8")).toBe("x\n");
  });
});
