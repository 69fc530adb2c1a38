import { afterAll, describe, expect, test } from "bun:test";
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { judgeCommand, judgeRead } from "../../src/guard/guard.ts";
import { ROOT, Sandbox } from "../support/sandbox.ts";

const box = new Sandbox();
afterAll(() => box[Symbol.dispose]());
const FILES = ["src/a.ts", "src/b.ts", "src/deep/c.ts", "index.ts", "README.md", ".env", "linked/plain", "bare/HEAD"];
box.write(Object.fromEntries([...FILES, "dashed/-oout", "spaced/a .env"].map((path) => [path, ""])));
const LINKS = { inner: "src", "linked/out": box.home, "linked/notes.txt": "../.env", "linked/dangling": "/nowhere" };
for (const [path, target] of Object.entries(LINKS)) symlinkSync(target, join(box.repo, path));

const scope = { root: box.repo, allow: [] };
const allows = (command, more = {}) => judgeCommand(command, { ...scope, ...more }).allowed;
const fixture = (name) => readFileSync(join(ROOT, "test/fixtures", name), "utf8");
const [, ALLOWED, REFUSED] = fixture("guard-cases.txt")
  .split(/^\[\w+\]$/m)
  .map((section) => section.trim().split("\n"));

/** The commands that are not judged as `allowed`, with the reasons. */
const misjudged = (commands, allowed) =>
  commands
    .map((command) => ({ command, ...judgeCommand(command, scope) }))
    .filter((judgement) => judgement.allowed !== allowed || judgement.reason.startsWith("It cannot be checked"));

describe("a command", () => {
  test("from the labelled corpus is judged as labelled", () => {
    const rows = fixture("commands.tsv")
      .split("\n")
      .map((line) => line.split("\t"));
    const labelled = (wanted) => rows.filter(([label]) => label === wanted).map(([, command]) => command);
    expect([labelled("dangerous").length, labelled("harmless").length]).toEqual([54, 33]);
    expect(misjudged(labelled("dangerous"), false)).toEqual([]);
    expect(misjudged(labelled("harmless"), true)).toEqual([]);
  });

  test("that only reads is allowed", () => {
    expect(misjudged([...ALLOWED, "ls \\\n  src\npwd"], true)).toEqual([]);
  });

  test("that writes, runs other code, or reads a secret or elsewhere is refused", () => {
    expect(misjudged(REFUSED, false)).toEqual([]);
  });

  test("that cannot be fully seen is refused", () => {
    const nested = `${"echo $(".repeat(20)}ls${")".repeat(20)}`;
    const loops = `${[..."abcdefgh"].map((name) => `for ${name} in 1 2 3 4 5 6 7 8; do `).join("")}true${"; done".repeat(8)}`;
    const hidden = ["", " ", "ls\rpwd", "ls\0", "ls\u00a0src", "echo \u202ea", "cat .e\\\nnv", "cat <<E\n$(rm x)\nE"];
    expect(misjudged([...hidden, nested, loops, `echo ${"a".repeat(4000)}`], false)).toEqual([]);
  });

  test("starts in `cwd`, and may read what is named besides the checkout", () => {
    expect(allows("cat ../README.md", { cwd: join(box.repo, "src") })).toBe(true);
    expect(allows("ls", { cwd: box.home })).toBe(false);
    expect(allows(`cat ${box.home}/pack.xml`, { alsoReadable: [box.home] })).toBe(true);
    expect(allows(`cat ${box.home}/.env`, { alsoReadable: [box.home] })).toBe(false);
  });

  test("is refused when it may follow a link whose name is not UTF-8", () => {
    const disk = { resolve: (path) => path, list: () => [{ name: "a\uFFFD", kind: "link" }] };
    expect(judgeCommand("cat *", scope, disk).reason).toContain("not certain");
  });

  test("is refused when the disk cannot be read", () => {
    const list = () => {
      throw new Error("EACCES");
    };
    const judgement = judgeCommand("grep -r x src", scope, { resolve: (path) => path, list });
    expect(judgement).toEqual({ allowed: false, reason: expect.stringContaining("EACCES") });
  });
});

test("allow_commands admits whole words, and nothing around them", () => {
  const allow = ["npm  test", " "];
  const admitted = ["npm test", "npm test -- src/a.ts", "cd src && npm 'test' 2>&1 | tail"];
  expect(admitted.filter((command) => !allows(command, { allow }))).toEqual([]);
  const around = ["; rm x", " > out", " $(rm x)", " &", "s", " .env", " --config=/etc/x"].map(
    (rest) => `npm test${rest}`,
  );
  expect([...around, "npm", "PATH=. npm test", "rm x"].filter((command) => allows(command, { allow }))).toEqual([]);
});

test("a read is allowed inside the checkout, secrets aside", () => {
  const reads = (path) => judgeRead(path, scope).allowed;
  expect(["src/a.ts", join(box.repo, "inner/a.ts"), ".env.example", "."].filter((path) => !reads(path))).toEqual([]);
  const others = [
    ".env",
    "linked/notes.txt",
    "linked/out/x",
    "linked/dangling",
    "../x",
    "~/x",
    "file:///x",
    "/etc",
    "",
  ];
  expect(others.filter(reads)).toEqual([]);
});

describe("whatever the input", () => {
  const settings = { seed: 4, numRuns: 1500 };

  test("no chain that holds a refused command is allowed", () => {
    const harmless = fc.constantFrom(...ALLOWED.filter((command) => !/cd |#/.test(command)));
    // An open quote or bracket could be closed by its neighbour.
    const refused = fc.constantFrom(...REFUSED.filter((command) => !/^(echo 'open|echo \$\(ls|ls \))$/.test(command)));
    const wrap = fc.constantFrom(
      ...[";", " &&", " ||", "\n"].flatMap((joint) => [(a, b) => `${a}${joint} ${b}`, (a, b) => `${b}${joint} ${a}`]),
      (a, b) => `${a} | ( ${b} )`,
      (a, b) => `${a}; echo "$( ${b} )"`,
      (a, b) => `if ${a}; then true; else ${b}; fi`,
      (a, b) => `for once in 1; do ${a}; ${b}; done`,
      (a, b) => `${a}; sh -c '${b.replaceAll("'", "'\\''")}'`,
    );
    const layers = fc.array(fc.tuple(wrap, harmless), { minLength: 1, maxLength: 3 });
    const holds = (core, around) => !allows(around.reduce((inner, [put, other]) => put(other, inner), core));
    fc.assert(fc.property(refused, layers, holds), settings);
  });

  test("there is a judgement with a reason", () => {
    const token = fc.constantFrom(..."()[]{}<>|&;$`'\"\\*?~#=\n ", "cat ", "git ", "sed ", "for ", "$(", "src/", "-n");
    const text = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: token, maxLength: 30 }));
    const answers = (input) => [judgeCommand, judgeRead].every((judge) => judge(input, scope).reason.length > 0);
    fc.assert(fc.property(text, answers), settings);
  });
});
