import { expect, test } from "bun:test";
import { chmodSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Branches, numbered } from "../support/branches.ts";
import { AGREE, answerAll, BAD_LINE, BLOCK, BUGGY, CLEAN, FIXED, finding, reply } from "../support/reviewers.ts";
import { until } from "../support/sandbox.ts";

const TWO = { a: "openai", b: "google" };
const MINE = { "src/cart.js": FIXED, "lib.js": numbered("lib", { 2: "mine();" }) };
const LOGGED_OUT = { sh: "echo '401 Unauthorized' >&2; exit 1" };
const ALL_FIXED = reply(true, [answerAll("fixed")]);

test.concurrent.each([
  [
    "a rebase over an edit of the same file",
    (box) => box.rebaseOver({ "lib.js": numbered("lib", { 30: "theirs();" }) }),
  ],
  ["a rebase over a rename", (box) => box.rebaseOver({ "lib.js": null, "moved.js": numbered("lib") })],
  ["a rebase over an edit of the README", (box) => box.rebaseOver({ "README.md": "New words.\n" })],
  [
    "a merge of main that is not committed yet",
    (box) => {
      box.mainGains({ "other.js": "1\n" });
      box.git("merge", "-q", "--no-commit", "main");
    },
  ],
  [
    "a squash onto another branch",
    (box) => {
      box.mainGains({ "other.js": "1\n" });
      box.git("switch", "-qc", "tidy", "main");
      box.git("merge", "-q", "--squash", "feature");
      box.commit({});
    },
  ],
])("after %s the gate carries the agreement", async (_, move) => {
  using box = new Branches();
  await box.approve(MINE);
  const tree = box.git("rev-parse", "HEAD^{tree}");
  move(box);
  expect(await box.gate()).toMatchObject({ exit: 0, json: { receipt: { carried: { round: 1, tree } } } });
  expect([(await box.verify()).exit, box.calls()]).toEqual([0, { a: 1 }]);
});

test.concurrent("a sparse, blobless clone carries an agreement over renames that it has no content of", async () => {
  using box = new Branches(undefined, { "other/old.js": numbered("old") });
  box.git("switch", "-q", "main");
  box.git("config", "uploadpack.allowFilter", "true");
  const [origin, clone] = [box.repo, join(box.root, "clone")];
  box.git("clone", "-q", "--filter=blob:none", "--sparse", `file://${origin}`, clone);
  box.repo = clone;
  await box.approve({ "lib.js": MINE["lib.js"] });
  box.repo = origin;
  box.commit({ "other/old.js": null, "other/new.js": numbered("old", { 5: "edited();" }) });
  box.repo = clone;
  box.git("pull", "-q", "--rebase");
  expect([(await box.gate()).exit, box.calls()]).toEqual([0, { a: 1 }]);
});

test.concurrent("of a file that conflicts the whole diff is new, and of the rest nothing", async () => {
  using box = new Branches();
  await box.approve({ ...MINE, "lib.js": numbered("lib", { 2: "mine();", 35: "alsoMine();" }) });
  box.rebaseOver({ "lib.js": numbered("lib", { 2: "theirFix();" }) }, "-X", "theirs");
  expect(await box.gate()).toMatchObject({ exit: 2, json: { stale_files: ["lib.js"] } });
  await box.review();
  expect(box.lastDiff()).toMatch(/-theirFix.*\+mine.*\+alsoMine/s);
  expect(box.lastDiff()).not.toContain("cart.js");
  expect((await box.gate()).exit).toBe(0);
});

test.concurrent.each([
  ["dropped in a conflict", (box) => box.rebaseOver({ "lib.js": numbered("lib", { 2: "theirs();" }) }, "-X", "ours")],
  ["put back by hand", (box) => box.commit({ "lib.js": numbered("lib") })],
])("a passed edit that is %s is shown as taken out, and can be quoted", async (_, drop) => {
  using box = new Branches();
  await box.approve({ ...MINE, "lib.js": numbered("lib", { 2: "requireLogin(user);" }) });
  drop(box);
  expect((await box.gate()).exit).toBe(2);
  box.script(
    "a",
    reply(false, [finding({ path: "lib.js", quote: "requireLogin(user);", claim: "The check is gone." })]),
  );
  const { json } = await box.review();
  expect([box.lastDiff(), json.issues]).toMatchObject([
    expect.stringContaining("-requireLogin(user);"),
    [{ blocking: true, verified: true }],
  ]);
  expect((await box.godmode(["work", "converge", json.run, "--json"])).json.issues).toEqual(json.issues);
  expect([(await box.review()).exit, (await box.gate()).exit, box.calls()]).toEqual([1, 1, { a: 2 }]);
});

test.concurrent.each([
  ["white space", (box) => box.write({ "src/cart.js": FIXED.replace("  return", "    return") }), "+    return"],
  ["a file's mode", (box) => chmodSync(join(box.repo, "src/cart.js"), 0o755), "100755"],
])("%s is new", async (_, edit, shown) => {
  using box = new Branches();
  await box.approve(MINE);
  edit(box);
  expect([(await box.gate()).exit, (await box.review()).exit]).toEqual([2, 0]);
  expect([box.lastDiff().includes(shown), box.lastDiff().includes("mine")]).toEqual([true, false]);
});

test.concurrent.each([
  ["no longer excluded", (box) => box.set({ exclude: [] })],
  ["moved out of its folder", (box) => box.commit({ "built/x.js": null, "x.js": numbered("hidden") })],
])("a waived file that is %s is new, all of it", async (_, reveal) => {
  using box = new Branches();
  box.set({ exclude: ["built/"] });
  await box.approve({ ...MINE, "built/x.js": numbered("hidden") });
  reveal(box);
  expect([(await box.gate()).exit, (await box.review()).exit, (await box.gate()).exit]).toEqual([2, 0, 0]);
  expect([box.lastDiff().includes("+export const hidden39"), box.lastDiff().includes("mine")]).toEqual([true, false]);
});

test.concurrent("what was only condensed is new once it is shown", async () => {
  using box = new Branches();
  const cell = {
    cell_type: "code",
    source: ["1"],
    metadata: {},
    outputs: [{ output_type: "stream", text: "payload()" }],
  };
  const notebook = JSON.stringify({ cells: [cell], metadata: {}, nbformat: 4, nbformat_minor: 5 }, null, 1);
  await box.approve({ ...MINE, "plot.ipynb": notebook });
  expect(box.lastDiff()).not.toContain("payload()");
  box.commit({ "plot.ipynb": null, "plot.js": notebook });
  await box.review();
  expect(box.lastDiff()).toContain("payload()");
});

test.concurrent("an edit of a waived file costs a review, but no turn", async () => {
  using box = new Branches();
  box.set({ exclude: ["built/"] });
  await box.approve({ ...MINE, "built/x.js": "1\n" });
  box.commit({ "built/x.js": "2\n" });
  expect([(await box.gate()).exit, (await box.review()).exit, (await box.gate()).exit]).toEqual([2, 0, 0]);
  expect(box.calls()).toEqual({ a: 1 });
});

test.concurrent.each([
  ["new rules", (box) => box.rebaseOver({ "src/AGENTS.md": "Use no loops.\n" }), []],
  ["rules that are gone", (box) => box.rebaseOver({ "CLAUDE.md": null }), []],
  ['"carry": false', (box) => box.rebaseOver({ ".godmode/config.json": '{"carry": false}' }), []],
  ["another task", (box) => box.commit({ "note.js": "1\n" }), ["--task", "Something else"]],
  ["--fresh", (box) => box.commit({ "note.js": "1\n" }), ["--fresh"]],
  [
    "a review whose folder was cleaned away",
    (box) => rmSync(join(box.paths.state, "runs"), { recursive: true }) || box.commit({ "note.js": "1\n" }),
    [],
  ],
  [
    "a snapshot that git has dropped",
    (box) => {
      box.write({ "lib.js": numbered("lib", { 2: "mine();", 9: "more();" }) });
      box.git("commit", "-qa", "--amend", "--no-edit");
      box.git("reflog", "expire", "--expire=now", "--all");
      box.git("gc", "-q", "--prune=now");
    },
    [],
  ],
])("after %s all of it is read again", async (_, change, flags) => {
  using box = new Branches(undefined, { "CLAUDE.md": "Keep it short.\n" });
  await box.approve(MINE);
  change(box);
  expect([(await box.gate()).exit, (await box.review(...flags)).exit, (await box.gate()).exit]).toEqual([2, 0, 0]);
  expect([box.calls(), box.lastDiff()]).toEqual([{ a: 2 }, expect.stringMatching(/\+mine.*\+ {2}let sum/s)]);
});

test.concurrent('"carry": false holds against a pass that was carried before it was set, but not for an edit', async () => {
  using box = new Branches();
  await box.approve(MINE);
  box.rebaseOver({ "other.js": "1\n" });
  await box.review();
  box.set({ carry: false });
  expect([(await box.gate()).exit, (await box.review()).exit, box.calls()]).toEqual([2, 0, { a: 2 }]);
  await box.approve({ "note.js": "1\n" });
  expect(box.lastDiff()).not.toContain("mine");
});

test.concurrent("a rule that was held back is new to all, and one for a folder only to code that comes into it", async () => {
  using box = new Branches(undefined, { "AGENTS.md": "Use cents.\n", "api/AGENTS.md": "Check the user.\n" });
  box.set({ exclude: ["/AGENTS.md"] });
  await box.approve(MINE);
  await box.approve({ "api/new.js": "1\n" });
  expect([box.prompts("a").at(-1).includes("Check the user."), box.lastDiff().includes("mine")]).toEqual([true, false]);
  box.set({ exclude: [] });
  expect((await box.gate()).json.checklist.consensus.detail).toContain("rules have changed (AGENTS.md)");
});

test.concurrent("a lineage that has not passed reads it all, also in another's seat", async () => {
  using box = new Branches({ a: { lineage: "openai", priority: 1 }, spare: "google" });
  box.set({ lineages: 1 });
  await box.approve(MINE);
  box.script("a", LOGGED_OUT);
  await box.approve({ "note.js": "1\n" });
  expect([box.lastDiff("a").includes("+mine"), box.lastDiff("spare").includes("+mine")]).toEqual([false, true]);
});

test.concurrent("a block of an edit leaves the pass before it, and a block of the whole takes it back", async () => {
  using box = new Branches();
  await box.approve({ "lib.js": MINE["lib.js"] });
  box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK, ALL_FIXED, reply(false, [], "No."), ALL_FIXED);
  expect((await box.review()).exit).toBe(1);
  await box.approve();
  expect(box.lastDiff()).not.toContain("mine");
  expect((await box.review("--fresh")).exit).toBe(1);
  await box.approve({ "note.js": "1\n" });
  expect(box.lastDiff()).toContain("+mine");
});

test.concurrent("a blocker comes along in a rebase, and only its raiser is asked again", async () => {
  using box = new Branches(TWO);
  box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK, reply(false, [answerAll("open")]));
  const [{ id }] = (await box.review()).json.issues;
  box.rebaseOver({ "other.js": "1\n" });
  expect(await box.gate()).toMatchObject({ exit: 1, json: { blockers: [{ id }] } });
  expect(await box.review()).toMatchObject({ exit: 1, json: { issues: [{ id, blocking: true }] } });
  expect(box.calls()).toEqual({ a: 2, b: 1 });
});

test.concurrent("who must answer for a raiser that is gone gets that issue's code, and no more", async () => {
  using box = new Branches(TWO);
  box.commit({ ...MINE, "src/cart.js": BUGGY });
  box.script("a", BLOCK);
  await box.review();
  await box.godmode(["agents", "disable", "a"]);
  box.script("b", reply(true, [answerAll("open")]));
  expect([(await box.review()).exit, (await box.review()).exit, box.calls()]).toEqual([1, 1, { a: 1, b: 2 }]);
  expect([box.lastDiff("b").includes("items.length"), box.lastDiff("b").includes("mine")]).toEqual([true, false]);
});

test.concurrent("a dismissal comes along in a rebase, and its reviewer is never said to have agreed", async () => {
  using box = new Branches(TWO);
  box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK, AGREE);
  const [{ id }] = (await box.review()).json.issues;
  await box.godmode(["work", "dismiss", id, "--reason", "Known"]);
  box.rebaseOver({ "other.js": "1\n" });
  expect(await box.review()).toMatchObject({
    exit: 0,
    json: { lineage_status: { openai: "overruled", google: "agree" }, by_lineage: { openai: [{ agree: false }] } },
  });
  expect(box.calls()).toEqual({ a: 1, b: 1 });
  await box.approve({ "note.js": "1\n" });
  const { checklist, receipt } = (await box.gate()).json;
  expect(receipt).toMatchObject({ lineages: ["google"], overruled: ["openai"], models: [{ agent: "b" }] });
  expect(checklist.consensus.detail).toEndWith("by google; the blockers of openai were dismissed");
});

test.concurrent("the blocker of a review that was killed is not lost to an earlier pass", async () => {
  using box = new Branches(TWO);
  await box.approve({ "src/cart.js": BUGGY });
  box.script("a", BLOCK);
  box.script("b", { sh: "sleep 30" }, AGREE);
  const { child } = box.start(["work", "review", "--fresh"]);
  await until(() => new Bun.Glob("runs/*/a-findings.md").scanSync(box.paths.state).toArray().length === 2);
  child.kill("SIGKILL");
  await child.exited;
  expect((await box.review()).exit).toBe(1);
});

test.concurrent("code that goes back to what was passed costs no turn", async () => {
  using box = new Branches();
  await box.approve(MINE);
  await box.approve({ "note.js": "1\n" });
  await box.approve({ "note.js": null });
  expect(box.calls()).toEqual({ a: 2 });
});

test.concurrent("work that follows a merge is a new task, even in the same lines", async () => {
  using box = new Branches();
  box.git("switch", "-q", "main");
  box.write({ "src/cart.js": FIXED });
  await box.review("--task", "The old intent");
  await box.gate();
  box.commit({});
  box.commit({ "src/cart.js": BUGGY });
  box.write({ "src/cart.js": CLEAN });
  expect((await box.review()).json.round).toBe(1);
  expect(box.prompts("a").at(-1)).not.toContain("The old intent");
});

test.concurrent("work pack shows only what would be sent, and who would not be asked", async () => {
  using box = new Branches();
  await box.approve(MINE);
  const pack = async () => (await box.godmode(["work", "pack", "--json"])).json;
  box.rebaseOver({ "other.js": "1\n" });
  expect((await pack()).spend.turns).toBe(0);
  box.write({ "note.js": "1\n" });
  expect(await pack()).toMatchObject({ context: { diff_files: ["note.js"] }, spend: { turns: 1 } });
});

test.concurrent("a pass that rests on a dismissal in config is marked so, and ends with it", async () => {
  using box = new Branches();
  const statements = [
    { claim: "The loop runs one step past the end of the array, so every call throws.", quote: BAD_LINE },
  ];
  box.set({ dismissals: [{ id: "abc123", severity: "high", file_path: "src/cart.js", statements, reason: "Known" }] });
  box.script("a", BLOCK, AGREE);
  await box.approve({ "src/cart.js": BUGGY });
  for (const note of ["1\n", "2\n"]) await box.approve({ "note.js": note });
  expect(box.lastDiff()).not.toContain("cart.js");
  expect((await box.gate()).json.receipt).toMatchObject({ lineages: [], overruled: ["openai"] });

  box.set({ dismissals: [] });
  box.script("a", BLOCK);
  expect([(await box.gate()).exit, (await box.review()).exit]).toEqual([2, 1]);
  expect(box.lastDiff()).toContain("cart.js");
});

test.concurrent("an overruled lineage has agreed once it passes an edit that takes the code out", async () => {
  using box = new Branches();
  box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK, AGREE);
  await box.godmode(["work", "dismiss", (await box.review()).json.issues[0].id, "--reason", "Known"]);
  box.commit({ "src/cart.js": CLEAN, "note.js": "1\n" });
  expect((await box.review()).json.lineage_status).toEqual({ openai: "agree" });
});

test.concurrent.each([
  ["is reverted", { "guard.js": null }, { "guard.js": "guard();\n" }],
  ["is undone among other edits", { "src/cart.js": BUGGY, "note.js": "1\n" }, { "src/cart.js": FIXED }],
])("a blocker is back when its fix %s, though the models now miss it", async (_, undo, fix) => {
  using box = new Branches();
  box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK, ALL_FIXED, AGREE);
  await box.review();
  await box.approve(fix);
  box.commit(undo);
  expect([(await box.review()).exit, (await box.gate()).exit]).toEqual([1, 1]);
  box.script("a", ALL_FIXED);
  await box.approve({ ...fix, "more.js": "1\n" });
});

test.concurrent("a review of only the uncommitted work leaves the pass of the whole branch", async () => {
  using box = new Branches();
  box.commit(MINE);
  await box.review();
  box.write({ "note.js": "1\n" });
  expect([(await box.review("uncommitted")).exit, (await box.review()).exit, (await box.gate()).exit]).toEqual([
    0, 0, 0,
  ]);
  expect(box.prompts("a").filter((prompt) => prompt.includes("+mine"))).toHaveLength(1);
});

test.concurrent.each([
  ["file takes the place of their folder", "x", "x/theirs.js"],
  ["folder takes the place of their file", "x/mine.js", "x"],
])("where my %s, what they lose is new", async (_, mine, theirs) => {
  using box = new Branches();
  await box.approve({ ...MINE, [mine]: "mine();\n" });
  box.mainGains({ [theirs]: numbered("theirs") });
  box.git("reset", "-q", "--soft", "main");
  await box.approve({});
  expect(box.lastDiff()).toContain("-export const theirs39");
});

test.concurrent("a self-review does not lose its mark to a run that cannot tell the author", async () => {
  using box = new Branches({ a: "anthropic" });
  await box.approve(MINE, "--author", "anthropic", "--self-review");
  box.commit({ "note.js": "1\n" });
  expect((await box.review()).json.error.code).toBe("work.no_other_lineage");
  expect((await box.review("--self-review")).json).toMatchObject({ author: "anthropic", self_review: true });
});

const OBJECTION = reply(false, [], "Not like this.");
const UPHELD = reply(false, [answerAll("open")]);

test.concurrent.each([
  ["an objection to a few short lines", [[{ "on.js": "on = 1;\n" }, OBJECTION]]],
  ["an objection to a rename", [[{ "lib.js": null, "moved.js": numbered("lib") }, OBJECTION]]],
  [
    "a blocker that was upheld after its code was rewritten",
    [
      [{ "src/cart.js": BUGGY }, BLOCK],
      [{ "src/cart.js": "export const total = (all) => all.at(all.length).cents;\n" }, UPHELD],
    ],
  ],
  [
    "a blocker whose line has come back",
    [
      [{ "src/cart.js": BUGGY }, BLOCK],
      [{ "src/cart.js": FIXED }, ALL_FIXED],
      [{ "src/cart.js": BUGGY }, null],
    ],
  ],
])("a new branch or task id does not shed %s", async (_, rounds) => {
  using box = new Branches();
  for (const [files, said] of rounds) {
    box.commit(files);
    if (!said) continue;
    box.script("a", said);
    await box.review();
  }
  box.script("a", AGREE);
  box.rebaseOver({ "other.js": "1\n" });
  box.git("switch", "-qc", "copy");
  expect([(await box.review()).exit, (await box.review("--task-id", "another")).exit]).toEqual([1, 1]);
});

test.concurrent("a blocker that is fixed on a copy of the branch still stands on the branch", async () => {
  using box = new Branches();
  box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK, ALL_FIXED, AGREE);
  await box.review();
  box.git("switch", "-qc", "copy");
  await box.approve();
  box.git("switch", "-q", "feature");
  box.commit({ "note.js": "1\n" });
  expect((await box.review()).exit).toBe(1);
});

test.concurrent("a short line brings its blocker back too, also after a dismissal that was undone", async () => {
  using box = new Branches();
  box.commit({ "on.js": "admin = 1;\n" });
  box.script("a", reply(false, [finding({ path: "on.js", quote: "admin = 1;" })]), ALL_FIXED, AGREE);
  const [{ id }] = (await box.review()).json.issues;
  await box.approve({ "on.js": "admin = 0;\n" });
  box.commit({ "on.js": "admin = 1;\n", "note.js": "1\n" });
  await box.godmode(["work", "dismiss", id, "--reason", "Known"]);
  await box.godmode(["work", "dismiss", id, "--undo"]);
  expect(await box.review()).toMatchObject({ exit: 1, json: { issues: [{ id, blocking: true }] } });
});
