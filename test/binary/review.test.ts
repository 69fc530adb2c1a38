import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, statSync } from "node:fs";
import { AGREE, BAD_LINE, BUGGY, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";
import { writeFiles } from "../support/sandbox.ts";

const INVENTED = finding({ quote: "return launchTheRockets(now);" });
const alone = () => new Scripted({ a: "openai" }).plantBug();

test.concurrent.each([
  ["a verified blocker under agree", [reply(true, [finding()])], "block", 1],
  ["a bare disagree", [reply(false, [], "The design is wrong.")], "block", 1],
  ["a disagree on an invented quote", [reply(false, [INVENTED])], "block", 2],
  ["an invented blocker under agree", [reply(true, [INVENTED])], "none", 2],
  ["no verdict", ["I am reviewing it now."], "none", 2],
  ["partial with a lesser finding", [reply("partial", [finding({ severity: "medium" })])], "pass", 1],
  ["a verdict that is repaired", ["Looks fine.", AGREE], "pass", 2],
  ["a quote that is repaired", [reply(true, [INVENTED]), reply(true, [finding()])], "block", 2],
  ["a repair that drops a proven blocker", [reply(false, [finding(), INVENTED]), AGREE], "block", 2],
])("%s", async (_, steps, vote, calls) => {
  using box = alone();
  box.script("a", ...steps);
  const { exit, json } = await box.review();
  expect([json.per_agent.a.vote, exit, box.calls().a]).toEqual([vote, { pass: 0, block: 1, none: 2 }[vote], calls]);
  expect(json.issues.some(({ blocking }) => blocking)).toBe(vote === "block");
});

test("the JSON, the run folder and the untouched repository; converge decides from the folder alone", async () => {
  using box = new Scripted().plantBug();
  box.script("a", reply(false, [finding({ path: "b/src/cart.js", line: 99 })]));
  box.script("b", { sh: "echo x > src/cart.js; git stash >/dev/null 2>&1; say" });
  const before = box.fingerprint();
  const { exit, json } = await box.review();
  expect([exit, box.fingerprint()]).toEqual([1, before]);
  const place = { file_path: "src/cart.js", line_number: 3 };
  expect(json).toMatchObject({
    ...{ decision: "disagree", round: 1, unreviewed: [], missing_lineages: [], disagreeing_lineages: ["openai"] },
    ...{ total_findings: 1, verified_findings: 1, unverified_findings: 0, unverified_blockers: [] },
    lineage_status: { openai: "disagree", google: "agree", moonshot: "agree" },
    by_lineage: { openai: [{ agent: "a", agree: false, verdict: "false" }] },
    per_agent: {
      a: { verdict: "false", verdict_reason: "As listed.", done_marker: true, failure: null, usage: null },
      b: { verdict: "true", touched: ["src/cart.js"] },
    },
    severity_counts: { high: 1 },
    blockers: [{ agent: "a", evidence: place }],
    issues: [{ ...place, severity: "high", verified: true, status: "new", findings: [{ agent: "a", index: 0 }] }],
  });
  expect(JSON.parse(box.read(`${json.dir}/converge.json`))).toEqual(json);
  for (const name of ["pack.xml", "pack-meta.json", "a-findings.md", "converge.json", "SUMMARY.md"]) {
    expect(statSync(`${json.dir}/${name}`).mode & 0o777).toBe(0o600);
  }
  expect((await box.godmode(["runs", "show", json.run, "--json"])).json.result).toEqual(json);

  rmSync(box.repo, { recursive: true });
  const again = () => box.godmode(["work", "converge", json.run, "--json"], { cwd: box.home });
  expect((await again()).json).toEqual(json);
  writeFiles(json.dir, { "a-findings.md": "", "stale-findings.md": AGREE });
  expect((await again()).exit).toBe(2);
  writeFiles(json.dir, { "a-findings.md": AGREE });
  expect((await again()).exit).toBe(0);
});

test.concurrent("a file sent beside the change does not hide the snapshot's version from the quote check", async () => {
  using box = alone();
  box.commit({ "src/cart.js": BUGGY });
  box.write({ "src/cart.js": FIXED });
  box.script("a", reply(true, [finding()]), AGREE);
  const { exit, json } = await box.review("last", "commit", "--extra-files", "src/cart.js");
  expect([exit, json.issues[0]?.line_number]).toEqual([1, 3]);
});

test.concurrent("--out replaces its own files and never the user's", async () => {
  using box = new Scripted().plantBug();
  box.write({ "../book/SUMMARY.md": "Mine.", "../out/audit-findings.md": "Mine." });
  expect((await box.review("--out", "../book")).json.error.code).toBe("input.out");
  expect([box.read("../book/SUMMARY.md"), box.calls().a]).toEqual(["Mine.", 0]);

  expect((await box.review("--out", "../out", "--agents", "a")).exit).toBe(0);
  const second = await box.review("--out", "../out", "--agents", "b", "--prior-rounds-file", "../out/SUMMARY.md");
  const replies = readdirSync(second.json.dir).filter((name) => name.endsWith("-findings.md"));
  expect(replies.sort()).toEqual(["audit-findings.md", "b-findings.md"]);
  await box.review("--out", "../out", "commit:nowhere");
  expect(existsSync(`${second.json.dir}/converge.json`)).toBe(false);
});

test.concurrent("--out never adds to the change", async () => {
  using box = alone();
  box.write({ "build/old.txt": "x", "notes/a.md": "x", ".gitignore": "build/\n*.json\n" });
  const before = box.git("status", "--porcelain", "-uall");
  for (const folder of ["notes", "."]) expect((await box.review("--out", folder)).json.error.code).toBe("input.out");
  for (const folder of ["build", "new", "new"]) expect((await box.review("--out", folder)).exit).toBe(0);
  expect(box.git("status", "--porcelain", "-uall")).toBe(before);
});

test.concurrent.each([
  ["escape codes", "\u001b[2J\u001b]0;title\u0007\u009b1A\r\b\u202e gone"],
  ["words", "word ".repeat(400)],
  ["text without spaces", "数组越界".repeat(300)],
  ["marks without width", `a${"\u0301".repeat(9000)}`],
])("the report is plain, under 8 KB and within 80 columns for %s", async (_, text) => {
  using box = alone();
  const findings = Array.from({ length: 30 }, (_, n) =>
    finding({ severity: n % 2 ? "high" : "low", claim: `${n} ${text}`, quote: n < 2 ? BAD_LINE : `${n} ${text}` }),
  );
  box.script("a", reply(false, findings));
  const { stdout, stderr } = await box.godmode(["work", "review"]);
  expect(stdout).toStartWith("✗ DISAGREE");
  expect(stdout + stderr).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
  expect(Buffer.byteLength(stdout)).toBeLessThan(8000);
  expect(stdout.split("\n").filter((line) => Bun.stringWidth(line) > 80 && !line.includes(box.root))).toEqual([]);
});

test.concurrent("the demo finds its bug, says that it is scripted, and is not listed as a yes", async () => {
  using box = new Scripted({}, null);
  const { exit, stdout } = await box.godmode(["demo"]);
  expect(exit).toBe(0);
  expect(stdout).toMatch(/scripted[\s\S]*DISAGREE[\s\S]*src\/cart.js:3/);
  expect((await box.godmode(["runs", "list"])).stdout).toMatch(/demo +done/);
});
