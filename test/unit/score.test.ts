import { describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { addedLint } from "../../src/forge/score/lint.ts";
import { measure } from "../../src/forge/score/measure.ts";
import { compareEntries, scoreOf } from "../../src/forge/score/score.ts";
import { diffChange } from "../../src/repo/diff.ts";
import { findRepo } from "../../src/repo/open.ts";
import { ROOT, Sandbox, writeFiles } from "../support/sandbox.ts";

/** The sandbox's repository holds the patched code, and a folder beside it the base. */
class Patched extends Sandbox {
  base = join(this.root, "base");

  constructor(before, after) {
    super(before);
    writeFiles(this.base, before);
    this.commit(after);
  }

  async files() {
    const [baseTree, tree] = this.git("rev-parse", "HEAD^^{tree}", "HEAD^{tree}").split("\n");
    return diffChange(await findRepo(this.machine()), { baseTree, tree, baseCommit: null });
  }

  async lint(timeoutSeconds = 30) {
    const repo = await findRepo(this.machine());
    const setup = { subfolder: "", timeoutSeconds, sandbox: { level: "none", grants: {} } };
    const folder = (dir) => ({ repo, dir, seenAt: dir, setup, confinement: null, setupFailure: null });
    return addedLint(folder(this.base), folder(this.repo), await this.files());
  }
}

const numbered = (count) => Array.from({ length: count }, (_, at) => `line ${at}\n`).join("");
const LONG = "x".repeat(121);

test.each([
  ["context is not counted", { "a.js": numbered(30) }, { "a.js": numbered(30).replace("line 9", "x") }, [2, 1, 0]],
  ["tests cost nothing", {}, { "a.js": "x\n", "a.test.js": `${LONG} \n`, "tests/b.py": numbered(9) }, [1, 1, 0]],
  ["code moved among tests counts", { "a.js": "x\n" }, { "a.js": null, "test/a.js": "x\n" }, [0, 1, 0]],
  ["a binary is a small edit", {}, { "a.png": "\0".repeat(9000) }, [10, 1, 0]],
  ["a moved binary has no lines", { "a.png": "\0a" }, { "a.png": null, "b.png": "\0a" }, [0, 1, 0]],
  ["a huge file is not free", {}, { "a.js": numbered(150_000) }, [500, 1, 0]],
  ["each file's style is read", {}, { "a.js": "x\n", "b.js": `x \n${LONG}\n++ x\t\n` }, [4, 2, 3]],
  ["old bad lines are not blamed", { "a.js": `x \n${LONG}\n` }, { "a.js": `x \n${LONG}y\nz\n` }, [3, 1, 0]],
  ["CRLF is no trailing space", {}, { "a.js": `${"😀".repeat(120)}\r\ny \r\n` }, [2, 1, 1]],
  ["data may run long", {}, { "a.json": `${LONG}  \n` }, [1, 1, 0]],
  [
    "documentation costs nothing",
    {},
    { "a.md": "x \n", CHANGELOG: "x\n", "NEWS.txt": "x\n", "docs/a.html": "x\n" },
    [0, 0, 0],
  ],
  [
    "what only looks like it counts",
    {},
    { "CMakeLists.txt": "x\n", "docs/conf.py": "x\n", "history.js": "x\n" },
    [3, 3, 0],
  ],
])("measure: %s", async (_, before, after, [lines, files, style]) => {
  using box = new Patched(before, after);
  expect(measure(await box.files())).toEqual({ lines, files, style });
});

describe("the score", () => {
  const CLEAN = { lines: 2, files: 1, style: 0, lint: 0, milliseconds: 10_999, rivalTests: { passed: 0, of: 0 } };

  test.each([
    [{}, 100, { diff: 30, lint: 15, style: 15, files: 10, duration: 5, tests: 25 }],
    [{ lines: 198 }, 88, { diff: 18.3 }],
    [{ lint: 3, style: 1 }, 97, { lint: 12.75, style: 14.25 }],
    [{ files: 3 }, 97, { files: 7.8 }],
    [{ files: 0 }, 100, { files: 10 }],
    [{ milliseconds: 305_000 }, 97, { duration: 2.5 }],
    [{ rivalTests: { passed: 1, of: 3 } }, 93, { tests: 18.33 }],
    [{ lines: 9999, files: 99, style: 99, lint: 99, milliseconds: 9e6, rivalTests: { passed: 0, of: 1 } }, 15, {}],
  ])("%j gives %d", (change, total, parts) => {
    expect(scoreOf({ ...CLEAN, ...change })).toMatchObject({ total, parts });
  });

  test("each tie-break outweighs all that follow it", () => {
    const order = ["lint", "style", "lines", "files", "milliseconds", "order"];
    const even = { score: 90, ...Object.fromEntries(order.map((key) => [key, 2000])) };
    const worseFrom = (at) => ({ ...even, ...Object.fromEntries(order.slice(at).map((key) => [key, 9000])) });
    expect(compareEntries({ ...worseFrom(0), score: 91 }, even)).toBeLessThan(0);
    for (const [at, key] of order.entries()) {
      expect(compareEntries({ ...worseFrom(at + 1), [key]: 1000 }, even)).toBeLessThan(0);
    }
    expect(compareEntries({ ...even, milliseconds: 2900, order: 0 }, even)).toBeLessThan(0);
  });
});

describe("added lint", () => {
  const NONE = { added: 0, linters: [], broken: [] };

  test("the real Biome: only new findings count, through a rename and in a package's folder", async () => {
    const old = `debugger;\n${Array.from({ length: 9 }, (_, at) => `export const v${at} = ${at};\n`).join("")}`;
    using box = new Patched(
      { "web/biome.json": "{}", "web/a.js": old, "web/old.js": `${old}// Old.\n` },
      {
        "web/a.js": `debugger;\n${old}`,
        "web/old.js": null,
        "web/moved.js": `${old}// Old.\n`,
        "web/--new é, x.js": "debugger;\n",
        "web/a.test.js": "debugger;\n",
        "outside.js": "debugger;\n",
      },
    );
    for (const dir of [box.base, box.repo]) symlinkSync(join(ROOT, "node_modules"), join(dir, "node_modules"));
    expect(await box.lint()).toEqual({ added: 2, linters: ["biome"], broken: [] });
  });

  test("nothing runs unless the base sets a linter up and it is installed", async () => {
    using box = new Patched({ "eslint.config.js": "" }, { "a.js": "x\n", "a.py": "x\n", "ruff.toml": "" });
    for (const name of ["npx", "ruff"]) box.program(name, `touch ${box.root}/ran`);
    expect(await box.lint()).toEqual(NONE);
    expect(existsSync(join(box.root, "ran"))).toBe(false);
  });

  test.each(["echo Traceback >&2; exit 1", "exit 2", "sleep 30"])(
    "a linter that does `%s` is broken",
    async (script) => {
      using box = new Patched({ "setup.cfg": "[flake8]\n" }, { "a.py": "x\n" });
      box.program("flake8", script);
      expect(await box.lint(0.3)).toEqual({ ...NONE, broken: ["flake8"] });
    },
  );

  test("silencing a linter costs as much as a finding", async () => {
    using box = new Patched(
      { ".flake8": "", "a.py": "x = 1  # noqa\n" },
      {
        ".flake8": "[flake8]\nignore = F\n",
        "a.py": "x = 2  # noqa\ny = 1  # type: ignore\nnoqa = 1\n",
        "a.ts": "// @ts-ignore\n/* eslint-disable */\n",
        "a.md": "Write `# noqa`.\n",
      },
    );
    box.program("flake8", "exit 0");
    expect(await box.lint()).toEqual({ added: 4, linters: ["flake8"], broken: [] });
  });
});
