import { expect, test } from "bun:test";
import {
  AGREE,
  answerAll,
  BAD_LINE,
  BLOCK,
  BUGGY,
  CLEAN,
  FIXED,
  finding,
  reply,
  Scripted,
} from "../support/reviewers.ts";

const ALL_FIXED = reply(true, [answerAll("fixed")]);

async function blocked(box) {
  box.plantBug().script("a", BLOCK);
  const { exit, json } = await box.review();
  expect(exit).toBe(1);
  box.everyone(AGREE);
  return json.issues[0].id;
}

test("a fix is agreed in round 2, which shows the issue, the step and the author's answers", async () => {
  using box = new Scripted();
  box.commit({ "src/other.js": "export const untouchedSince = 1;\n" });
  box.write({ "src/other.js": "export const untouchedSince = 2;\n" });
  const id = await blocked(box);
  box.write({ "src/cart.js": FIXED, "../answers.md": "Stopped the loop one earlier." });
  box.everyone(ALL_FIXED);

  const { exit, json } = await box.review("--prior-rounds-file", "../answers.md");
  expect([exit, json.round]).toEqual([0, 2]);
  expect(json.issues).toMatchObject([{ id, status: "fixed", blocking: false }]);
  const [first, second] = box.prompts("a");
  expect(second).toContain(`<open-issue id="${id}">`);
  expect(second).toContain("Stopped the loop one earlier.");
  expect(second).toMatch(/<changes-since-last-round>[^<]*<!\[CDATA\[diff --git a\/src\/cart.js/);
  expect(second).toContain("+export const untouchedSince = 2;");
  expect(second.split("<diff>")[0]).toBe(first.split("<diff>")[0]);
});

test("silence closes nothing, and nor does another reviewer's word", async () => {
  using box = new Scripted();
  const id = await blocked(box);
  box.write({ "src/cart.js": FIXED });
  box.script("b", ALL_FIXED);
  const { exit, json } = await box.review();
  expect(exit).toBe(1);
  expect(json.issues).toMatchObject([{ id, status: "open", blocking: true }]);
  expect(box.prompts("a").at(-1)).toContain(`Open issue ${id} has no answer.`);
});

test.each([
  ["a new task id", ["--task-id", "other"]],
  ["another panel", ["--agents", "b,c"]],
  ["--fresh", ["--fresh"]],
])("%s does not wash a blocker out", async (_, flags) => {
  using box = new Scripted();
  const id = await blocked(box);
  box.script("b", ALL_FIXED);
  const { exit, json } = await box.review(...flags);
  expect(exit).toBe(1);
  expect(json.issues).toMatchObject([{ id, blocking: true }]);
});

test("an issue keeps its id on a new branch, in a renamed file, with its line moved or edited", async () => {
  using box = new Scripted();
  const id = await blocked(box);
  box.git("switch", "-qc", "elsewhere");
  box.write({ "src/cart.js": null, "lib/basket.js": `// One.\n// Two.\n${BUGGY}` });
  expect((await box.review()).json.issues).toMatchObject([{ id, file_path: "lib/basket.js", line_number: 5 }]);
  box.write({ "lib/basket.js": BUGGY.replaceAll("items", "things") });
  expect((await box.review()).json.issues).toMatchObject([{ id, blocking: true }]);
});

const RENAMED = BUGGY.replaceAll("items", "things").replaceAll("sum", "acc");

test.concurrent.each([
  ["new names in another file", "feature", { "src/cart.js": CLEAN, "lib/basket.js": RENAMED }],
  ["new names in a renamed file on a new branch", "other", { "src/cart.js": null, "lib/basket.js": RENAMED }],
])("%s and a new task id do not take a blocker past the gate", async (_, branch, files) => {
  using box = new Scripted({ a: "openai" });
  const id = await blocked(box);
  box.git("switch", "-qC", branch);
  box.write(files);
  const { json } = await box.review("--task-id", "new");
  expect(json.issues).toMatchObject([{ id, blocking: true, file_path: "lib/basket.js", line_number: 3 }]);
  const gate = await box.godmode(["work", "gate", "--task-id", "new", "--test", "true", "--json"]);
  expect(gate).toMatchObject({ exit: 1, json: { blockers: [{ id }] } });
  box.everyone(ALL_FIXED);
  box.write({ "lib/basket.js": RENAMED.replace("<=", "<") });
  expect(await box.review("--task-id", "new")).toMatchObject({ exit: 0, json: { issues: [{ id, status: "fixed" }] } });
});

test("a blocker lapses when its code leaves the change, and returns with it", async () => {
  using box = new Scripted();
  const id = await blocked(box);
  box.write({ "src/cart.js": `${CLEAN}\n\nexport const unrelated = true;\n` });
  expect(await box.review()).toMatchObject({ exit: 0, json: { issues: [] } });
  box.write({ "src/cart.js": `${BUGGY}// Back again.\n` });
  expect((await box.review()).json.issues).toMatchObject([{ id, blocking: true }]);
});

test("another branch's blocker stays on that branch", async () => {
  using box = new Scripted();
  await blocked(box);
  box.commit({});
  box.git("switch", "-qc", "second", "main");
  box.write({ "src/cart.js": CLEAN.replace("item.cents", "item.price") });
  expect(await box.review()).toMatchObject({ exit: 0, json: { round: 1, issues: [] } });
});

test.concurrent.each([
  ["a renamed branch", ["branch", "-m", "better-name"]],
  ["a detached HEAD", ["switch", "-q", "--detach"]],
])("editing the quoted line on %s does not shake the blocker off", async (_, move) => {
  using box = new Scripted({ a: "openai" });
  const id = await blocked(box);
  box.git(...move);
  box.write({ "src/cart.js": BUGGY.replace("sum += ", "sum = sum + ") });
  expect(await box.review()).toMatchObject({ exit: 1, json: { issues: [{ id, status: "open" }] } });
});

test("whoever takes the raiser's seat can close its issue", async () => {
  using box = new Scripted({ a: { lineage: "openai", priority: 1 }, spare: "google" });
  box.set({ lineages: 1 });
  await blocked(box);
  box.write({ "src/cart.js": FIXED });
  box.script("a", { sh: "echo '401 Unauthorized' >&2; exit 1" });
  box.script("spare", ALL_FIXED);
  expect(await box.review()).toMatchObject({ exit: 0, json: { issues: [{ status: "fixed" }] } });
});

test("the same inputs call no one, and after an incomplete only the missing seat is asked", async () => {
  using box = new Scripted().plantBug();
  box.script("c", { sh: "echo '401 Unauthorized' >&2; exit 1" }, AGREE);
  expect((await box.review()).exit).toBe(2);
  expect(await box.review()).toMatchObject({ exit: 0, json: { round: 1 } });
  expect(await box.review()).toMatchObject({ exit: 0, json: { round: 1 } });
  expect(box.calls()).toEqual({ a: 1, b: 1, c: 2 });
  await box.review("--task", "Another intent");
  await box.review("--task", "Another intent", "--fresh");
  expect(box.calls()).toEqual({ a: 3, b: 3, c: 4 });
});

test("a blocked review, run again unchanged, is the same round with the same issue", async () => {
  using box = new Scripted();
  const id = await blocked(box);
  expect(await box.review()).toMatchObject({ exit: 1, json: { round: 1, issues: [{ id, status: "new" }] } });
  expect(box.calls()).toEqual({ a: 1, b: 1, c: 1 });
});

test("three rounds without agreement offer three ways on, and a fourth must be asked for", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.everyone(reply(false, [finding(), answerAll("open")]));
  let last;
  for (const round of [1, 2, 3]) {
    box.write({ "note.txt": `try ${round}` });
    last = await box.godmode(["work", "review"]);
    expect(last.stdout).toContain(`1 blocker, round ${round}`);
  }
  expect(last.stdout).toMatch(/1\. Override.*\n.*2\. Another round.*--round 4\n.*3\. Park/);
  box.write({ "note.txt": "try 4" });
  expect(await box.review()).toMatchObject({ exit: 64, json: { error: { code: "work.round_limit" } } });
  expect(box.calls()).toEqual({ a: 3 });
  expect(await box.review("--round", "4")).toMatchObject({ exit: 1, json: { round: 4 } });
});

test("findings merge by place and wording, and two bugs on one line stay two", async () => {
  using box = new Scripted().plantBug();
  box.script("a", BLOCK);
  box.script(
    "b",
    reply(false, [finding({ claim: "Every call throws because the loop goes past the end of the array." })]),
  );
  box.script("c", reply(false, [finding({ claim: "Quantities are ignored, so bulk orders are undercharged." })]));
  const { issues } = (await box.review()).json;
  expect(issues.map(({ findings }) => findings.map(({ agent }) => agent).sort())).toEqual([["a", "b"], ["c"]]);
  expect(issues[0].statements).toHaveLength(2);
  expect(issues[0].quote).toBe(BAD_LINE);
});

test("two runs at once in one repository do not disturb each other", async () => {
  using box = new Scripted().plantBug();
  box.commit({});
  box.write({ "other.txt": "uncommitted\n" });
  const slow = (text) => ({ sh: `sleep 0.3; if [ -e other.txt ]; then echo '${AGREE}'; else say; fi`, reply: text });
  box.everyone(slow(BLOCK));
  const [committed, uncommitted] = await Promise.all([
    box.review("last commit", "--task-id", "one"),
    box.review("uncommitted", "--task-id", "two"),
  ]);
  expect([committed.exit, uncommitted.exit]).toEqual([1, 0]);
});

test.concurrent("a blocker whose raiser cannot answer comes with the way to mend that agent", async () => {
  using box = new Scripted({ a: "openai" });
  await blocked(box);
  box.write({ "src/cart.js": FIXED });
  box.script("a", { sh: "echo '401 Unauthorized' >&2; exit 1" });
  const { exit, stdout } = await box.godmode(["work", "review"]);
  expect([exit, stdout]).toEqual([1, expect.stringContaining("godmode agents disable a")]);
});

test.concurrent("a review of the code says when its plan was not agreed", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.write({ "planning/feature.md": "Drop the table first.\n" });
  box.script("a", reply(false), AGREE);
  await box.review("--mode", "plan");
  expect((await box.review()).json.notes[0]).toStartWith("The plan was not agreed");
});

test.concurrent("a review of the old commit reopens its blocker there, and leaves the fixed branch's gate alone", async () => {
  using box = new Scripted();
  box.git("switch", "-qc", "feature");
  const old = box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK);
  expect((await box.review()).exit).toBe(1);
  box.commit({ "src/cart.js": FIXED });
  box.everyone(reply(true, [answerAll("fixed")]));
  expect((await box.review()).exit).toBe(0);

  box.everyone(reply(false, [answerAll("open")]));
  expect((await box.review(`commit:${old}`)).exit).toBe(1);
  const gate = () => box.godmode(["work", "gate", "--json", "--test", "true"]);
  expect((await gate()).exit).toBe(0);

  // The fix itself can still be blocked.
  box.script("a", reply(false, [finding({ quote: FIXED.split("\n")[2] })]));
  expect((await box.review("--fresh")).exit).toBe(1);
  expect((await gate()).exit).toBe(1);
});
