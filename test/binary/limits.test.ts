import { expect, test } from "bun:test";
import { existsSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { finding, reply, Scripted } from "../support/reviewers.ts";
import { writeFiles } from "../support/sandbox.ts";

const REVIEW = ["work", "review"];
const ENDLESS = "/dev/zero";

/** Stages `count` copies of a text without writing as many files. */
function stage(box, count, text) {
  const git = (args, stdin) =>
    Bun.spawnSync(["git", ...args], { cwd: box.repo, env: box.env, stdin: new Blob([stdin]) });
  const oid = git(["hash-object", "-w", "--stdin"], text).stdout.toString().trim();
  git(["update-index", "--index-info"], Array.from({ length: count }, (_, n) => `100644 ${oid}\tmade/${n}\n`).join(""));
}

test.concurrent.each([
  ["too many files", [...REVIEW, "staged"], /20001 files.*smaller target/, (box) => stage(box, 20_001, "x\n")],
  [
    "too large a diff",
    [...REVIEW, "staged"],
    /over 100 MB.*smaller target/,
    (box) => stage(box, 112, `${"x".repeat(899)}\n`.repeat(1000)),
  ],
  ["an endless patch", [...REVIEW, "--patch", ENDLESS], /over 100 MB.*shorter/],
  ["an endless plan", [...REVIEW, "--planning-doc", ENDLESS], /over 4 MB.*shorter/],
  ["endless context", [...REVIEW, "--context-file", ENDLESS], /over 4 MB.*shorter/],
  ["endless answers", [...REVIEW, "--prior-rounds-file", ENDLESS], /over 4 MB.*shorter/],
  [
    "context that fills the pack",
    [...REVIEW, "--context-file", "~/notes"],
    /limit is 200000.*Shorten/,
    (box) => writeFiles(box.home, { notes: "word ".repeat(170_000) }),
  ],
  ["a long config", REVIEW, /over 1 MB.*right file/, (box) => box.configure(" ".repeat(1_000_001))],
  [
    "a long project config",
    [...REVIEW, "uncommitted"],
    /config.json at \w+ is over 1 MB.*right file/,
    (box) => box.git("branch", "-f", "main", box.commit({ ".godmode/config.json": " ".repeat(2_000_000) })),
  ],
  ["a deep config", REVIEW, /line 1.*32 levels.*brackets/, (box) => box.configure(`{"exclude": ${"[".repeat(1e5)}`)],
  [
    "a long judge",
    ["vote"],
    /over 64 KB.*Shorten/,
    (box) => writeFiles(box.paths.config, { "judges/long.md": "x".repeat(64_001) }),
  ],
])("%s is refused before anyone is asked", async (_, args, explanation, prepare = undefined) => {
  using box = new Scripted({ a: "openai" }).plantBug();
  prepare?.(box);
  const { exit, json } = await box.godmode([...args, "--json"]);
  expect([exit, box.calls().a]).toEqual([64, 0]);
  expect(`${json.error.message} ${json.error.hint}`).toMatch(explanation);
});

const flood = (about) =>
  reply(
    true,
    Array.from({ length: 201 }, (_, n) => finding({ ...about, claim: `Fault ${n}.` })),
  );

test.concurrent.each([
  ["lesser findings passes", { severity: "low" }, 0, /201 findings.*No blocker is lost/],
  ["true blockers blocks", {}, 1, /201 findings.*cannot count as a pass/],
  ["invented blockers gives no verdict", { quote: "launchTheRockets(now);" }, 2, /201 findings.*smaller change/],
])("a reply with too many %s", async (_, about, code, explanation) => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", flood(about));
  const { exit, json, stderr } = await box.review();
  expect([exit, json.per_agent.a.findings.length, box.calls().a]).toEqual([code, 200, 1]);
  expect(stderr).toMatch(explanation);
  if (code === 2) expect(JSON.stringify(json.per_agent.a)).toContain("gave a reply that lists 201 findings");
});

test("a run clears away what an old crash left", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  const left = join(box.paths.cache, "scratch/agent-old123");
  writeFiles(left, { x: "" });
  utimesSync(left, 1, 1);
  expect([(await box.review()).exit, existsSync(left)]).toEqual([0, false]);
});
