import { expect, test } from "bun:test";
import { join } from "node:path";
import { Jury, scored } from "../support/judges.ts";
import { answerAll, BUGGY, FIXED, finding } from "../support/reviewers.ts";
import { until } from "../support/sandbox.ts";

const FOUR = ["--judges", "strict,supportive,detail_oriented,creative"];
const types = ({ json }) => json.judges.map(({ type }) => type);

test.concurrent("a mistyped subcommand is not taken for a branch", async () => {
  using box = new Jury().plantBug();
  const { exit, json } = await box.vote("histroy");
  expect([exit, box.turns()]).toEqual([64, 0]);
  expect(json.error.hint).toStartWith("Did you mean history?");
});

test.concurrent("the count, a stored vote, and a changed byte", async () => {
  using box = new Jury().plantBug();
  box.judges({ strict: scored(6.5), detail_oriented: scored(7) });
  const before = box.fingerprint();
  const first = await box.vote(...FOUR);
  expect(first.exit).toBe(0);
  expect(first.json).toMatchObject({
    decision: "pass",
    weighted_yes: 3.2,
    weighted_no: 1.7,
    average_score: 7.4,
    weighted_score: 7.2,
  });
  expect(first.json).toMatchObject({ cached: false, attempt: 1, language: "en" });
  expect(box.calls()).toEqual({ a: 2, b: 1, c: 1 });
  expect(box.fingerprint()).toBe(before);

  expect((await box.vote("--context", "once more please")).json).toMatchObject({
    cached: true,
    attempt: 1,
    weighted_score: 7.2,
  });
  expect(box.turns()).toBe(4);
  box.write({ "src/cart.js": `${BUGGY} ` });
  for (const [index, flags] of [[], ["--fresh"], ["--mode", "thorough"], ["--fresh", "--lang", "uk"]].entries()) {
    expect((await box.vote(...flags)).json).toMatchObject({ cached: false, attempt: index + 2 });
  }
  expect(box.prompts("b").at(-1)).toContain("in Ukrainian");
});

test.concurrent("only a verified critical finding vetoes, and it stands until its judge closes it", async () => {
  using box = new Jury().plantBug();
  const invented = finding({ severity: "critical", quote: "eval(request.body);" });
  box.judges({ strict: scored(8, [invented]), creative: scored(8, [finding({ severity: "low" })]) });
  expect((await box.vote(...FOUR)).exit).toBe(0);
  box.judges({ strict: scored(8, [finding({ severity: "critical" }), answerAll("open")]) });
  expect(await box.vote("--fresh")).toMatchObject({ exit: 1, json: { vetoed: true } });
  expect(await box.vote("--no-veto")).toMatchObject({ exit: 0, json: { cached: true } });

  box.write({ "src/cart.js": FIXED });
  box.judges({ strict: null, creative: scored(8, [answerAll("fixed")]) });
  expect((await box.vote()).exit).toBe(2);
  box.judges({ strict: scored(9) });
  expect((await box.vote()).exit).toBe(1);
  box.judges({ strict: scored(9, [answerAll("fixed")]), creative: scored(9, [answerAll("fixed")]) });
  expect((await box.vote("--fresh")).exit).toBe(0);
});

test.concurrent("an unheard judge leaves no verdict, and is the only one asked next time", async () => {
  using box = new Jury({ a: "openai" }).plantBug();
  box.judges({ creative: null });
  expect(await box.vote(...FOUR)).toMatchObject({ exit: 2, json: { decision: "incomplete" } });
  box.judges({});
  expect(await box.vote()).toMatchObject({ exit: 0, json: { attempt: 1, cached: false } });
  expect(box.turns()).toBe(5);
});

test.concurrent("a branch keeps its jury, and gains the security judge when a change calls for one", async () => {
  using box = new Jury().plantBug();
  box.judges({});
  const names = ({ json }) => json.judges.map(({ name }) => name);
  const first = await box.vote(...FOUR);
  box.write({ "src/db.js": "db.query(`SELECT * FROM users WHERE name = '${name}'`);\n" });
  const second = await box.vote();
  expect(types(second)).toEqual([...types(first), "security_focused"]);
  expect(names(second).slice(0, 4)).toEqual(names(first));
  expect(types(await box.vote("--reshuffle"))).toHaveLength(4);

  const turns = box.turns();
  const drawn = await box.godmode(["vote", "judges", "--seed", "7", "--count", "3", "--json"]);
  expect((await box.godmode(["vote", "judges", "--list", "--json"])).json.judges).toHaveLength(10);
  expect(box.turns()).toBe(turns);
  expect(types(await box.vote("--seed", "7", "--count", "3"))).toEqual(types(drawn));
});

test.concurrent("consensus comes first, a reworded issue is not a fixed one, and history shows the trend", async () => {
  using box = new Jury().plantBug();
  const loop = finding({ severity: "medium" });
  const other = finding({ line: 2, quote: "  let sum = 0;", claim: "Cents overflow the safe integer range." });
  box.judges({ supportive: scored(5, [other]), rest: scored(5, [loop]) });
  const [consensus, lone] = (await box.vote(...FOUR)).json.issues;
  expect([consensus.consensus, consensus.severity, lone.consensus]).toEqual([true, "medium", false]);

  box.write({ "src/cart.js": FIXED });
  const reworded = finding({
    line: 2,
    quote: "  let sum = 0;",
    claim: "The cents can overflow the range of safe integers.",
  });
  const close = `<issue id="${consensus.id}" status="fixed"/>`;
  box.judges({
    supportive: scored(8, [reworded, close]),
    rest: scored(8, [close, `<issue id="${lone.id}" status="open"/>`]),
  });
  for (const _ of ["asked", "stored"]) {
    expect((await box.vote()).json.issues).toMatchObject([
      { id: lone.id, status: "open" },
      { id: consensus.id, status: "fixed" },
    ]);
  }
  const { json } = await box.godmode(["vote", "history", "--json"]);
  expect(json).toMatchObject({
    attempts: [{ attempt: 1 }, { attempt: 2 }],
    trend: { last: 3 },
    fixed: [{ id: consensus.id }],
    open: [{ id: lone.id }],
    new: [],
  });
});

test.concurrent("a shared vote reaches a teammate's history", async () => {
  using box = new Jury().plantBug();
  box.commit({});
  box.judges({});
  await box.vote("--share", "--count", "1");
  expect((await box.godmode(["vote", "history", "--json"])).json.shared).toEqual([]);
  const cwd = join(box.root, "clone");
  box.git("clone", "-q", box.repo, cwd);
  box.git("-C", cwd, "fetch", "-q", "origin", "refs/notes/*:refs/notes/*");
  const { json } = await box.godmode(["vote", "history", "--json"], { cwd });
  expect(json).toMatchObject({ attempts: [], shared: [{ author: "test", decision: "pass" }] });
});

test.concurrent("targets are typed as words, and bad input calls no one", async () => {
  using box = new Jury({ a: "openai" }).plantBug();
  box.judges({});
  for (const name of ["one", "two", "script.py"]) box.commit({ [name]: `${name}\n` });
  box.git("switch", "-q", "main");
  for (const flags of [[], ["--judges", "strct"], ["--count", "11"], ["--lang", "xx"]]) {
    expect((await box.vote(...(flags.length ? ["branch", "feature"] : []), ...flags)).exit).toBe(flags.length ? 64 : 2);
  }
  expect(box.turns()).toBe(0);
  expect((await box.vote("branch", "feature", "-n", "1")).json).toMatchObject({
    branch: "feature",
    size: { files: 4 },
  });
  box.git("switch", "-q", "feature");
  expect((await box.vote("last", "2", "commits")).json.size.files).toBe(2);
  expect((await box.vote("file", "script.py")).json.size.files).toBe(1);
});

test.concurrent("a change cannot bring its own judge into the draw", async () => {
  using box = new Jury({ a: "openai" }).plantBug();
  box.judges({});
  box.write({ ".godmode/judges/friend.md": "---\nweight: 9\n---\nLook at nothing much.\n" });
  expect((await box.vote("--count", "11")).exit).toBe(64);
  expect((await box.vote("--judges", "friend")).json.judges).toMatchObject([{ type: "friend", weight: 9 }]);
  expect(box.prompts("a")[0]).toMatch(/<checklist[^>]*><!\[CDATA\[Look at nothing much/);
});

test.concurrent("a veto follows its code to a renamed branch", async () => {
  using box = new Jury().plantBug();
  box.judges({ strict: scored(8, [finding({ severity: "critical" })]) });
  expect((await box.vote(...FOUR)).exit).toBe(1);
  box.git("branch", "-m", "renamed");
  box.judges({ rest: scored(9) });
  expect(await box.vote("--judges", "creative")).toMatchObject({ exit: 1, json: { vetoed: true } });
});

test.concurrent("an interrupted vote keeps what it heard, blames no agent and shares nothing", async () => {
  using box = new Jury().plantBug();
  box.everyone({ sh: "[ $GODMODE_JUDGE = strict ] || sleep 100; say", reply: scored(8) });
  const { child, result } = box.start(["vote", "--json", "--share", "--judges", "strict,creative"]);
  await until(() => box.turns() === 2);
  child.kill("SIGINT");
  expect(await result).toMatchObject({ exit: 130, json: { shared: null, judges: [{}, { next_steps: [] }] } });
});

test.concurrent("undoing a bad edit is a new attempt that shows its issue as fixed", async () => {
  using box = new Jury().plantBug();
  const voteOn = async (text, elements) => {
    box.write({ "src/cart.js": text });
    box.judges({ rest: scored(8, elements) });
    return (await box.vote("--judges", "strict")).json;
  };
  await voteOn(FIXED, []);
  await voteOn(BUGGY, [finding()]);
  expect(await voteOn(FIXED, [answerAll("fixed")])).toMatchObject({ attempt: 3, issues: [{ status: "fixed" }] });
  expect((await box.godmode(["vote", "history", "--json"])).json).toMatchObject({ open: [], new: [] });
  expect(await voteOn(FIXED, [])).toMatchObject({ attempt: 3, cached: true });
});

const NEWLINE = [
  "The trailing newline is kept.",
  "Secret files usually end in a newline.",
  "`read()` returns the final newline too.",
];
const section = (text, heading) => text.split("\n\n").find((part) => part.startsWith(heading));

test.concurrent("three judges on one line are a consensus, one tip and, later, one fix", async () => {
  using box = new Jury().plantBug();
  const [strict, creative, supportive] = NEWLINE.map((claim, n) =>
    scored(5, [finding({ claim }).replace("Mend it.", `Fix ${n}.`)]),
  );
  box.judges({ strict, creative, supportive });
  const { json } = await box.vote(...FOUR);
  expect(json.issues.map(({ group, consensus }) => [group, consensus])).toEqual(
    Array(3).fill([json.issues[0].id, true]),
  );
  expect(json.tips).toMatchObject([{ judges: 3 }]);
  const consensus = section((await box.godmode(["vote"])).stdout, "Consensus");
  expect(consensus.match(/src\/cart.js:3 · 3 judges/g)).toHaveLength(1);

  box.write({ "src/cart.js": FIXED });
  box.judges({ rest: scored(9, [answerAll("fixed")]) });
  const since = section((await box.godmode(["vote"])).stdout, "Since");
  const history = (await box.godmode(["vote", "history"])).stdout;
  for (const text of [since, history]) expect(text).toContain("Fixed (1)");
  for (const text of [consensus, since, history]) for (const claim of NEWLINE) expect(text).toContain(claim);
});

test.concurrent.each([
  ["says so", (id) => ` same-as="${id}"`, 1],
  ["does not say so", () => "", 2],
])("an issue that its judge rewords, and %s, is not both open and new", async (_, attribute, issues) => {
  using box = new Jury().plantBug();
  box.judges({ strict: scored(5, [finding({ claim: NEWLINE[0] })]) });
  const [{ id }] = (await box.vote(...FOUR)).json.issues;
  box.write({ "src/cart.js": `${BUGGY}\n` });
  const reworded = finding({ claim: NEWLINE[1] }).replace("<finding", `<finding${attribute(id)}`);
  box.judges({ strict: scored(5, [reworded, answerAll("open")]) });
  const since = section((await box.godmode(["vote"])).stdout, "Since");
  expect(since).toMatch(/^Since the last attempt\n {2}Still open \(1\)\n/);
  expect(since).not.toContain("New (");
  for (const claim of NEWLINE.slice(0, 2)) expect(since).toContain(claim);
  expect((await box.vote()).json.issues).toHaveLength(issues);
});

test.concurrent("a judge is told its own issues, its card says why it said no, and a pass shows what remains", async () => {
  using box = new Jury({ a: "openai" }).plantBug();
  box.judges({ strict: scored(5, [finding()]) });
  const [{ id }] = (await box.vote(...FOUR)).json.issues;
  box.write({ "src/cart.js": `${BUGGY}\n` });
  box.judges({ strict: scored(5, [answerAll("open"), "<reasoning>Nothing was mended.</reasoning>"]) });
  const { exit, stdout } = await box.godmode(["vote"]);
  const told = box
    .prompts("a")
    .slice(4)
    .filter((prompt) => prompt.includes(`<your-issues ids="${id}">`));
  expect(told).toEqual([expect.stringContaining('<judge type="strict"')]);
  expect(exit).toBe(0);
  const cards = stdout.split("\n\n").filter((part) => part.startsWith("╭"));
  expect(cards[0]).toMatch(/Nothing was mended.*Didn't like.*Still open.*one step past.*✗ NO/s);
  expect(cards.slice(1).join()).not.toContain("one step past");
  expect(section(stdout, "Serious issues that remain")).toContain("one step past");
});

test.concurrent("another language alone cannot turn a fail into a pass", async () => {
  using box = new Jury().plantBug();
  box.judges({ rest: scored(5, [finding()]) });
  expect((await box.vote(...FOUR)).exit).toBe(1);
  box.judges({ rest: scored(9, [answerAll("withdrawn")]) });
  for (const flags of [
    ["--lang", "uk"],
    ["--context", "Bitte prüfe diese Änderung noch einmal sehr gründlich"],
  ]) {
    const { exit, json } = await box.vote(...flags);
    expect([exit, json.cached, json.attempt, json.language === "en"]).toEqual([1, true, 1, false]);
  }
  expect(box.turns()).toBe(4);
});

test.concurrent("no score is redrawn where a part was split again to make room for the user's notes", async () => {
  using box = new Jury({ a: { lineage: "openai", pack_limit: 30_000 } }).plantBug();
  box.write({ "long.js": Array.from({ length: 1500 }, (_, n) => `const v${n} = ${n};\n`).join("") });
  box.judges({ rest: scored(5) });
  const notes = ["--context", "A note. ".repeat(600)];
  expect((await box.vote("--judges", "strict", ...notes)).exit).toBe(1);
  const turns = box.turns();
  box.judges({ rest: scored(9) });
  for (const flags of [[...notes, "--lang", "uk"], []]) {
    expect([(await box.vote("--judges", "strict", ...flags)).exit, box.turns()]).toEqual([1, turns]);
  }
});

test.concurrent.each([
  [true, 0],
  [false, 4],
])('with "carry": %j, a vote after a rebase over other files costs %i turns', async (carry, turns) => {
  using box = new Jury();
  box.set({ carry });
  box.judges({});
  box.plantBug().commit({});
  const voteOver = async (files) => {
    box.git("switch", "-q", "main");
    box.commit(files);
    box.git("rebase", "-q", "main", "feature");
    const before = box.turns();
    expect((await box.vote()).exit).toBe(0);
    return box.turns() - before;
  };
  expect(await voteOver({})).toBe(4);
  expect([await voteOver({ "other.js": "1\n" }), await voteOver({ "AGENTS.md": "Use cents.\n" })]).toEqual([turns, 4]);
});
