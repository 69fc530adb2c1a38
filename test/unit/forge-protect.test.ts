import { describe, expect, test } from "bun:test";
import { commandFiles } from "../../src/forge/fitness/command-files.ts";
import { keepsRunner } from "../../src/forge/fitness/manifest.ts";
import { isGuardedScript, onlyAdds, protectionOf } from "../../src/forge/fitness/protect.ts";

const filesOf = (texts) => ({ paths: new Set(Object.keys(texts)), read: (path) => texts[path] ?? "" });
const scripts = (entries) => JSON.stringify({ scripts: entries });
const EMPTY = ["src/app.js", "src/x.ts", "cli.js", "app.sh", "check.js", "check.py", "a.sh", "b.sh", "tools/c.sh"]
  .concat(["expected.txt", "out.txt", "in.txt", "ci/fast.json", "mypkg/__main__.py", "convert.py", "pkg/go.js"])
  .map((path) => [path, ""]);

describe("following a command", () => {
  test.each([
    ["grep -q fixed src/app.js", {}, []],
    ["grep -c fixed ci/fast.json && test -f out.txt", {}, []],
    ["python -m mypkg", {}, []],
    ["npx tsc src/x.ts", {}, []],
    ["pytest --cov src", {}, []],
    ["node src/app.js", {}, []],
    ["node --check pkg/go.js", {}, []],
    ["python convert.py | grep -q ok", {}, []],
    ['[ "$(python convert.py)" = ok ]', {}, []],
    ["diff <(node cli.js) expected.txt", {}, ["expected.txt"]],
    ["node check.js | grep -q ok", {}, ["check.js"]],
    ["CI=1 timeout 60 uv run python -W error check.py", {}, ["check.py"]],
    ["own-runner check.js", {}, ["check.js"]],
    ["./a.sh", {}, ["a.sh"]],
    ["cd pkg && node go.js", {}, ["pkg/go.js"]],
    ["sh a.sh", { "a.sh": "./app.sh\r\n./b.sh\r\n", "b.sh": "sh a.sh; node check.js" }, ["a.sh", "b.sh", "check.js"]],
    ["sh a.sh", { "a.sh": "./b.sh 1 2 || exit 1\n. ./b.sh" }, ["a.sh"]],
    [
      "sh tools/c.sh",
      { "tools/c.sh": 'D="$(dirname "$0")"\nif true; then "$D/../check.py"; fi' },
      ["check.py", "tools/c.sh"],
    ],
    [
      "npm test",
      { "package.json": scripts({ pretest: "./a.sh", test: "run-s u:*", "u:x": "node check.js", start: "./b.sh" }) },
      ["a.sh", "check.js"],
    ],
    [
      "make -j 2 check",
      {
        Makefile: "all:\n\t./b.sh\ncheck: prep\n\t@$(PY) check.py\nprep:\n\t./a.sh\n",
      },
      ["Makefile", "a.sh", "check.py"],
    ],
    ["just", { justfile: "first:\n  ./a.sh\n\nsecond:\n  ./b.sh\n" }, ["a.sh", "justfile"]],
  ])("%s", (command, texts, checks) => {
    const files = filesOf({ ...Object.fromEntries(EMPTY), ...texts });
    const found = [...commandFiles([command], "", files).checks];
    expect(found.filter((path) => files.paths.has(path)).sort()).toEqual(checks);
  });

  test("starts in the subfolder, and guards only the scripts that can run", () => {
    const files = filesOf({
      "pkg/package.json": scripts({ ci: "yarn build && node go.js", preci: "", build: "", postbuild: "", docs: "" }),
      "pkg/go.js": "",
    });
    const calls = commandFiles(["npm run ci"], "pkg", files);
    expect([...calls.checks]).toEqual(["pkg/go.js"]);
    const names = ["ci", "preci", "postbuild", "test:unit", "start", "docs"];
    expect(names.filter((name) => isGuardedScript(calls, name))).toEqual(["ci", "preci", "postbuild", "test:unit"]);
  });
});

describe("protected paths", () => {
  const rules = { commands: commandFiles([], "", filesOf({})), protect: [], allow: [], dependencies: ["env"] };

  test.each([
    ...["conftest.py", "tests/conftest.py", "pytest.ini", "sitecustomize.py"],
    ...[".npmrc", "bunfig.toml", ".mocharc.yml", "jest.config.cjs", "web/vitest.config.mts", "babel.config.json"],
    ...["src/__mocks__/db.js", "GNUmakefile", ".cargo/config.toml", "go.work", "node_modules", "env/lib/x.py"],
    ...["eslint.config.js", ".ruff.toml", ".shellcheckrc", "Conftest.py", "test/package.json"],
  ])("a new %s is taken out", (path) => {
    expect(protectionOf(rules)(path, true)).toBe("fixed");
  });

  test.each(["src/app.js", "shop/coverage.py", "src/config.js", "README.md", "environment.py"])(
    "%s is source",
    (path) => {
      expect(protectionOf(rules)(path, true)).toBe("source");
    },
  );

  test("--allow beats --protect, and takes a path literally too", () => {
    const of = protectionOf({ ...rules, protect: ["./data/", "*.sql"], allow: ["b.sql", "test/[id].js"] });
    const paths = ["data/x", "db/a.sql", "db/b.sql", "test/[id].js", "test/x.js"];
    expect(paths.map((path) => of(path, false))).toEqual(["fixed", "fixed", "allowed", "allowed", "test"]);
  });

  test("an edit is additive only if every line stays, in order", () => {
    expect(["a\nx\nb\ny\n", "b\na\n", "a\n//b\n"].map((text) => onlyAdds("a\nb\n", text))).toEqual([
      true,
      false,
      false,
    ]);
  });
});

describe("a manifest", () => {
  const [project, runner] = ['[project]\nname = "x"\n', '[tool.pytest.ini_options]\naddopts = "-q"\n'];
  const base = scripts({ test: "jest" });

  test.each([
    ["package.json", base, '{"dependencies": {"jest": "1"}, "scripts": {"docs": "d", "test": "jest"}}', true],
    ["package.json", "", '{"name": "new"}', true],
    ["package.json", base, scripts({ test: "true" }), false],
    ["package.json", base, scripts({ pretest: "x", test: "jest" }), false],
    ["package.json", '{"jest": {"roots": ["a"]}}', '{"jest": {"roots": ["b"]}}', false],
    ["package.json", base, '{"scripts":{"test":"jest"},"scripts":{"test":"true"}}', false],
    ["package.json", base, '{"scripts":7}', false],
    ["package.json", base, "{", false],
    ["pyproject.toml", project + runner, `${project}dependencies = ["a"]\n${runner}`, true],
    ["pyproject.toml", project + runner, project + runner.replace("-q", "--co"), false],
    ["pyproject.toml", "[tool]\n", '[tool]\npytest.ini_options.addopts = "--co"\n', false],
    ["Cargo.toml", "[package]\n", "[package]\nautotests = false\n", false],
    ["setup.cfg", "[metadata]\n[tool:pytest]\nx = 1", "[metadata]\na = 1\n\n[tool:pytest]\nx = 1\n", true],
    ["setup.cfg", "[metadata]\n", "[metadata]\n  [tool:pytest]\nx = 1\n", false],
    ["setup.cfg", "[tool:pytest]\n", "[DEFAULT]\nx = 1\n[tool:pytest]\n", false],
    ["setup.cfg", "[tool:pytest]\na =\n [b]\nx = 1\n", "[tool:pytest]\na =\n [b]\nx = 2\n", false],
  ])("%s, from %j to %j, keeps its runner: %p", (path, before, after, keeps) => {
    expect(keepsRunner(path, before, after, (name) => name.endsWith("test"))).toBe(keeps);
  });
});
