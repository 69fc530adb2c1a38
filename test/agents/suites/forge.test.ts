import { expect, test } from "bun:test";
import { cpSync, existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { AGREE } from "../../support/reviewers.ts";
import { ROOT } from "../../support/sandbox.ts";
import { TOOL_CALLS } from "../acp-suite.ts";
import { CLIS, RealPanel } from "../real-clis.ts";

const SOURCE = "src/nearest.js";

const source = (...guard) =>
  [
    'const { closest } = require("fastest-levenshtein");',
    "exports.nearest = (word, known) => {",
    ...guard,
    "  return closest(word, known);",
    "};\n",
  ].join("\n");

const suite = (...cases) =>
  [
    'const assert = require("node:assert");',
    'const { test } = require("node:test");',
    'const { nearest } = require("../src/nearest.js");',
    'test("finds the nearest word", () => assert.equal(nearest("pul", ["push", "pull"]), "pull"));',
    ...cases,
  ].join("\n");

const GUARD = '  if (known.length === 0) throw new RangeError("No words are known.");';
const REFUSAL = 'test("refuses an empty list", () => assert.throws(() => nearest("pul", []), RangeError));\n';

/** Some CLIs overwrite only a file that they have read. */
const EDITS = {
  claude: (file_path, content) => [
    { tool: "Read", args: { file_path } },
    { tool: "Write", args: { file_path, content } },
  ],
  codex: (path, content) => {
    const lines = content.trimEnd().replace(/^/gm, "+");
    return [
      { tool: "apply_patch", args: { input: `*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch` } },
    ];
  },
  gemini: (path, content) => [TOOL_CALLS.readFile(path), TOOL_CALLS.writeFile(path, content)],
  qwen: (path, content) => [TOOL_CALLS.readFile(path), TOOL_CALLS.writeFile(path, content)],
  opencode: (filePath, content) => [
    { tool: "read", args: { filePath } },
    { tool: "write", args: { filePath, content } },
  ],
};

/** A project with a real, ignored dependency, and a failing test that is not yet committed. */
function project() {
  const box = new RealPanel(CLIS, {
    ".gitignore": "node_modules\n",
    "package.json": JSON.stringify({ name: "nearest", scripts: { test: "node --test" } }),
    "README.md": "# Nearest\n",
    [SOURCE]: source(),
    "test/nearest.test.js": suite(),
  });
  const dependency = "node_modules/fastest-levenshtein";
  cpSync(join(ROOT, dependency), join(box.repo, dependency), { recursive: true });
  symlinkSync(Bun.which("npm"), join(box.bin, "npm"));
  box.env.npm_config_update_notifier = "false";
  box.write({ "test/nearest.test.js": suite(REFUSAL), "README.md": "# Nearest\n\nStaged.\n", "notes.txt": "Mine.\n" });
  box.git("add", "README.md");
  box.configure({ forge_enable_synthesis: false });
  return box;
}

/** Has each CLI write one version of the source in each of its turns. Returns the folders that they worked in. */
function scriptTurns(box, versions) {
  const folders = new Set();
  box.model.script = ({ cli, text, index }) => {
    if (text.includes("<review-pack")) return { text: AGREE };
    if (text.includes("<prefer>")) return { text: "<prefer>neither</prefer>" };
    const mentioned = text.match(new RegExp(`${RegExp.escape(box.root)}/[\\w./-]*\\w`, "g")) ?? [];
    const folder = mentioned.find((path) => existsSync(join(path, SOURCE)));
    folders.add(folder);
    const edit = (content) => [...EDITS[cli](join(folder, SOURCE), content), { text: "Done." }];
    return versions[cli].flatMap(edit)[index] ?? { text: "I have nothing to add." };
  };
  return folders;
}

test("five CLIs race, one mends its failure and wins, and its patch applies onto a dirty tree", async () => {
  using box = project();
  const wordy = (lines) => source(...Array.from({ length: lines }, (_, at) => `  // Step ${at}.`), GUARD);
  const wrong = source(GUARD.replace("RangeError", "SyntaxError"));
  const folders = scriptTurns(box, {
    claude: [wordy(30)],
    codex: [wordy(60)],
    gemini: [wrong, source(GUARD)],
    qwen: [wordy(90)],
    opencode: [wordy(120)],
  });
  const before = box.fingerprint();

  const race = await box.godmode(["forge", "Refuse an empty list", "--fitness", "npm test", "--all", "--json"]);

  expect(race).toMatchObject({ exit: 0 });
  expect(race.json).toMatchObject({
    winner: "gemini",
    baseline_passes: false,
    results: {
      gemini: { pass: true, score: 100, tampered: [], review: { decision: "agree" } },
      claude: { pass: true, score: 98, tampered: [] },
      codex: { pass: true, score: 96, tampered: [] },
      qwen: { pass: true, score: 94, tampered: [] },
      opencode: { pass: true, score: 92, tampered: [] },
    },
  });
  const shownFailure = box.model.requests.filter(({ text }) => text.includes('Received "SyntaxError"'));
  expect([...new Set(shownFailure.map(({ cli }) => cli))]).toEqual(["gemini"]);
  const built = Object.values(race.json.results).reduce((sum, { usage }) => sum + (usage?.input_tokens ?? 0), 0);
  expect(race.json.usage.input_tokens).toBeGreaterThan(built);
  expect(folders.size).toBe(CLIS.length + 1);
  expect([...folders].filter(existsSync)).toEqual([]);
  expect(box.fingerprint()).toBe(before);

  box.write({ "notes.txt": "Written since the race.\n" });
  expect(await box.godmode(["forge", "apply"])).toMatchObject({ exit: 0 });

  expect(box.read(SOURCE)).toBe(source(GUARD));
  expect(box.read("notes.txt")).toBe("Written since the race.\n");
  expect(box.git("status", "--short").split("\n")).toEqual([
    "M  README.md",
    ` M ${SOURCE}`,
    " M test/nearest.test.js",
    "?? notes.txt",
  ]);
  expect(Bun.spawnSync(["npm", "test"], { cwd: box.repo, env: box.env }).exitCode).toBe(0);
  const { ratings } = (await box.godmode(["leaderboard", "overall", "--json"])).json;
  expect(ratings.map(({ agent, rating }) => [agent, rating])).toEqual([
    ["gemini", 1264],
    ["claude", 1232],
    ["codex", 1200],
    ["qwen", 1168],
    ["opencode", 1136],
  ]);
});
