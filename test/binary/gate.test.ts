import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { AGREE, BLOCK, BUGGY, CLEAN, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";
import { until } from "../support/sandbox.ts";

const gate = (box, ...args) => box.godmode(["work", "gate", "--json", ...(args.length ? args : ["--test", "true"])]);
const verify = (box, ...args) => box.godmode(["work", "verify", "--json", ...args]);
const statuses = ({ json }) => Object.values(json.checklist).map(({ status }) => status);

async function agreed(box, ...flags) {
  box.plantBug().write({ "src/cart.js": FIXED });
  expect((await box.review(...flags)).exit).toBe(0);
}

test.concurrent("a submodule's unseen code is named in the review and the receipt", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.git("clone", "-q", ".", "library");
  const unreviewed = [{ path: "library", state: "condensed", reason: "submodule" }];
  expect(await box.review()).toMatchObject({ exit: 0, json: { unreviewed } });
  expect((await gate(box)).exit).toBe(0);
  expect((await verify(box)).json.receipt.unreviewed).toEqual(unreviewed);
});

test.concurrent("a passing gate leaves a receipt that survives a reword and a squash, but not an edit", async () => {
  using box = new Scripted();
  await agreed(box);
  const passed = await box.godmode(["work", "gate", "--test", "touch written-by-tests; echo '3 passed, 0 failed'"]);
  expect(passed.exit).toBe(0);
  expect(passed.stdout).toMatch(
    /principles.*\n.*architecture.*\n.*tests +passed: 3 passed.*\n.*consensus +agreed in round 1/,
  );
  expect(passed.stdout).toMatch(/1\. Merge.*\n.*2\. Fix first.*\n.*3\. Override/);
  expect(existsSync(join(box.repo, "written-by-tests"))).toBe(false);
  expect(box.git("status", "--porcelain")).toBe("M src/cart.js");
  expect((await box.godmode(["work", "state-get"])).json.last_round).toEqual({});

  box.commit({});
  box.git("commit", "--amend", "-qm", "Reworded");
  box.git("switch", "-q", "main");
  box.git("merge", "-q", "--squash", "feature");
  box.commit({});
  const { exit, json } = await verify(box, "HEAD", "--lineages", "3");
  expect(exit).toBe(0);
  expect(json.receipt).toMatchObject({ round: 1, override: null, lineages: ["openai", "google", "moonshot"] });
  expect((await verify(box, "HEAD", "--lineages", "4")).exit).toBe(1);

  box.write({ "src/cart.js": `${FIXED} ` });
  expect((await verify(box)).exit).toBe(1);
  box.commit({});
  box.git("notes", "--ref=godmode", "copy", "HEAD~1^{tree}", "HEAD^{tree}");
  expect((await verify(box, "HEAD")).exit).toBe(1);
});

test.concurrent("unreviewed or stale code is undecided, and its files are named", async () => {
  using box = new Scripted();
  expect(await gate(box)).toMatchObject({ exit: 2, json: { error: { code: "gate.empty" } } });
  box.write({ "src/cart.js": FIXED });
  expect((await gate(box)).exit).toBe(2);
  await box.review();
  box.write({ "late.js": "1\n" });
  expect(await gate(box)).toMatchObject({ exit: 2, json: { stale_files: ["late.js"], receipt: null } });
});

test.concurrent.each([
  ["fewer lineages", ["--lineages", "1"]],
  ["named agents", ["--agents", "a,b"]],
  ["a narrower target", ["uncommitted"]],
])("a review with %s does not satisfy the gate", async (_, flags) => {
  using box = new Scripted().plantBug();
  box.commit({});
  box.write({ "more.js": "1\n" });
  expect((await box.review(...flags)).exit).toBe(0);
  expect((await gate(box)).exit).toBe(2);
});

test.concurrent("tests decide by running, and only the base can waive them", async () => {
  using box = new Scripted(undefined, { "src/cart.js": CLEAN, ".gitignore": "deps/\n" });
  box.write({ ".godmode/config.json": '{"test": false}', "deps/tool": "" });
  await agreed(box);
  expect(statuses(await gate(box, "--task-id", "feature"))).toEqual(["pass", "pass", "unknown", "pass"]);
  expect(await gate(box, "--test", "echo broken; false")).toMatchObject({
    exit: 1,
    json: { checklist: { tests: { output: "broken" } } },
  });
  expect((await gate(box, "--test", "test -e deps/tool")).exit).toBe(0);
  box.set({ test: false });
  expect((await gate(box, "--task-id", "feature")).json.receipt.tests.command).toBeNull();
  expect(await gate(box, "--in-place", "--test", "echo >> src/cart.js")).toMatchObject({
    exit: 2,
    json: { stale_files: ["src/cart.js"] },
  });
});

test.concurrent("an unseen file holds the gate until it is excluded, and one that was excluded until it is read", async () => {
  using box = new Scripted().plantBug();
  box.write({
    "src/cart.js": FIXED,
    "sly.js": "run(theHiddenThing);\n",
    "logo.png": Buffer.from([137, 80, 0, 1, 2, 10]),
  });
  box.set({ exclude: ["sly.js"] });
  expect((await box.review()).exit).toBe(2);
  const consensus = async () => (await gate(box)).json.checklist.consensus;
  expect(await consensus()).toMatchObject({ status: "unknown", detail: "no reviewer saw the changes to logo.png" });
  box.set({ exclude: ["logo.png"] });
  expect(await consensus()).toMatchObject({ status: "unknown", detail: expect.stringContaining("sly.js") });
  box.set({ exclude: ["logo.png", "sly.js"] });
  expect((await gate(box)).exit).toBe(0);
});

test.concurrent("a dismissal is told to reviewers and shown in the receipt, and no new bug hides in it", async () => {
  using box = new Scripted().plantBug();
  box.script("a", reply(false, [finding({ category: "architecture" })]));
  const [{ id }] = (await box.review()).json.issues;
  expect(statuses(await gate(box))).toEqual(["pass", "fail", "pass", "fail"]);
  expect((await box.godmode(["work", "dismiss", id])).exit).toBe(64);
  expect((await box.godmode(["work", "dismiss", id, "--reason", "Arrays carry a sentinel"])).exit).toBe(0);
  expect((await gate(box)).json.receipt.dismissals).toMatchObject([{ id, reason: "Arrays carry a sentinel" }]);

  box.write({ "src/cart.js": `${"// Moved down.\n".repeat(10)}${BUGGY}` });
  expect(await box.review()).toMatchObject({ exit: 0, json: { issues: [{ id, status: "dismissed" }] } });
  expect(box.prompts("b").at(-1)).toContain("Arrays carry a sentinel");
  for (const other of [
    { severity: "critical" },
    { claim: "Quantities are ignored, so bulk orders are undercharged." },
  ]) {
    box.script("a", reply(false, [finding(other)]));
    const { json } = await box.review("--fresh");
    expect(json.issues.filter(({ status }) => status === "new")).toMatchObject([{ blocking: true, ...other }]);
  }
});

test.concurrent("a bare rejection can be dismissed, and the dismissal undone", async () => {
  using box = new Scripted().plantBug();
  box.script("a", reply(false, [], "The approach is wrong."));
  const [{ id }] = (await box.review()).json.issues;
  await box.godmode(["work", "dismiss", id, "--reason", "Agreed with the team"]);
  expect((await box.review()).exit).toBe(0);
  await box.godmode(["work", "dismiss", id, "--undo"]);
  expect((await gate(box)).exit).toBe(1);
});

test.concurrent("a shared dismissal holds for others only from the base branch", async () => {
  using mine = new Scripted().plantBug();
  mine.script("a", BLOCK);
  const [{ id }] = (await mine.review()).json.issues;
  await mine.godmode(["work", "dismiss", id, "--reason", "Known", "--share"]);
  const shared = { ".godmode/config.json": mine.read(".godmode/config.json") };

  using early = new Scripted().plantBug();
  using late = new Scripted(undefined, { "src/cart.js": CLEAN, ...shared }).plantBug();
  early.write(shared);
  for (const box of [early, late]) box.script("a", BLOCK);
  expect([(await early.review()).exit, (await late.review()).exit]).toEqual([1, 0]);
});

test.concurrent("an override covers one snapshot and not the tests, and verify needs a flag for it", async () => {
  using box = new Scripted().plantBug();
  box.script("a", BLOCK);
  await box.review();
  await box.godmode(["work", "override", "Hotfix"]);
  expect((await gate(box, "--test", "false")).exit).toBe(1);
  expect(await gate(box)).toMatchObject({ exit: 0, json: { receipt: { override: "Hotfix" } } });
  expect([(await verify(box)).exit, (await verify(box, "--allow-override")).exit]).toEqual([1, 0]);
  box.write({ "src/cart.js": `${BUGGY}\n` });
  expect((await gate(box)).exit).toBe(2);
  box.everyone(AGREE);
  expect((await box.review()).exit).toBe(1);
});

test.concurrent("a self-review is marked, and verify needs a flag for it", async () => {
  using box = new Scripted({ a: "anthropic" });
  await agreed(box, "--author", "claude", "--self-review");
  expect((await gate(box)).json.checklist.consensus.detail).toContain("SELF-REVIEW");
  expect([(await verify(box)).exit, (await verify(box, "--allow-self-review")).exit]).toEqual([1, 0]);
});

test.concurrent("a minor bug asks no model, within 50 lines and 3 files", async () => {
  using box = new Scripted();
  await agreed(box, "--mode", "minor-bug");
  expect((await gate(box)).exit).toBe(0);
  expect([(await verify(box)).exit, (await verify(box, "--allow-minor-bug")).exit]).toEqual([1, 0]);
  for (const files of [{ x: "1\n".repeat(47) }, { x: "1\n", y: "1\n", z: "1\n" }]) {
    box.write(files);
    expect((await box.review("--mode", "minor-bug")).json.error.code).toBe("work.not_minor");
  }
  expect(box.calls()).toEqual({ a: 0, b: 0, c: 0 });
});

test.concurrent("a major bug has its diagnosis reviewed, then its fix, and its test must fail without the fix", async () => {
  using box = new Scripted(undefined, { "src/cart.js": BUGGY });
  const flags = ["--mode", "major-bug", "--failing-test", "check.sh"];
  box.write({ "check.sh": "! grep -q '<=' src/cart.js\n", "planning/bugfix-main.md": "The bound is inclusive.\n" });
  expect(await box.review(...flags)).toMatchObject({ exit: 0, json: { stage: "plan", round: 1 } });
  expect((await gate(box)).exit).toBe(2);
  box.write({ "src/cart.js": FIXED });
  expect(await box.review(...flags)).toMatchObject({ exit: 0, json: { stage: "code", round: 1 } });
  expect((await gate(box, "--test", "true")).exit).toBe(1);
  expect((await gate(box, "--test", "sh check.sh")).exit).toBe(0);
});

test.concurrent("a plan is quoted, agreed, and then held against the code", async () => {
  using box = new Scripted();
  const step = "Sum the prices in floating point.";
  box.write({ "../plan.md": `# Totals\n\n${step}\n` });
  box.script("a", reply(false, [finding({ path: "plan.md", line: 9, quote: step, claim: "Floats lose cents." })]));
  const flags = ["--mode", "plan", "--planning-doc", "../plan.md"];
  const [issue] = (await box.review(...flags)).json.issues;
  expect(issue).toMatchObject({ verified: true, line_number: 3 });

  box.write({ "../plan.md": "# Totals\n\nSum whole cents.\n" });
  box.everyone(reply(true, [`<issue id="${issue.id}" status="fixed"/>`]));
  expect((await box.godmode(["work", "review", ...flags])).stdout).toMatch(
    /## Reviewer agreement\n\nAgreed in round 2/,
  );
  box.write({ "src/cart.js": FIXED });
  expect((await box.review()).json.round).toBe(1);
  expect(box.prompts("a").at(-1)).toMatch(/<doc path="plan.md" agreed="true">.*\n\nSum whole cents/);
});

test.concurrent("a receipt whose review began past the default branch is refused", async () => {
  using box = new Scripted().plantBug();
  box.commit({});
  box.git("branch", "stacked");
  box.commit({ "more.js": "1\n" });
  const env = { GITHUB_BASE_REF: "stacked" };
  await box.godmode(["work", "review"], { env });
  expect((await box.godmode(["work", "gate", "--test", "true"], { env })).exit).toBe(0);
  expect((await verify(box)).json.reasons[0]).toContain("not on main");
});

test.concurrent("state and picks are printed as JSON", async () => {
  using box = new Scripted({ a: "openai", a2: "openai", b: "google", c: { lineage: "xai", disabled: true } });
  const pick = (...flags) => box.godmode(["work", "pick-agents", ...flags]);
  expect((await pick()).json).toEqual({ openai: "a", google: "b", _disabled_lineages: ["xai"] });
  expect(await pick("--exclude", "b")).toMatchObject({ exit: 1, json: { openai: "a2", google: null } });
  await agreed(box, "--agents", "a,b");
  await box.godmode(["work", "state-set", "--task-id", 'x"; y']);
  const state = { last_task_id: 'x"; y', last_round: { feature: 1 }, last_agents: ["a", "b"] };
  expect((await box.godmode(["work", "state-get"])).json).toEqual(state);
});

test.concurrent("exit 0 is no pass when tests failed or none ran, and a failed gate takes its receipt back", async () => {
  using box = new Scripted();
  await agreed(box);
  expect((await gate(box, "--test", "echo '0 passed, 0 failed'")).exit).toBe(2);
  expect([(await gate(box)).exit, (await verify(box)).exit, (await verify(box, "")).exit]).toEqual([0, 0, 64]);
  expect((await gate(box, "--test", "(echo '3 passed, 2 failed'; exit 1) | cat")).exit).toBe(1);
  expect((await verify(box)).exit).toBe(1);
  expect((await gate(box, "--test", "true", "--agents", "a")).exit).toBe(64);
});

test.concurrent("a suite that merely cannot run without the fix does not show a major bug", async () => {
  using box = new Scripted(undefined, { "src/cart.js": BUGGY });
  const flags = ["--mode", "major-bug", "--failing-test", "check.sh"];
  box.write({ "check.sh": "true\n", "planning/bugfix-main.md": "The bound is inclusive.\n" });
  await box.review(...flags);
  box.write({ "src/cart.js": FIXED, "go.sh": "sh check.sh\n" });
  await box.review(...flags);
  const tests = async (...args) => (await gate(box, ...args)).json.checklist.tests;
  expect(await tests("--test", "sh go.sh")).toMatchObject({
    status: "unknown",
    detail: expect.stringContaining("did not start"),
  });
  expect((await tests("--in-place", "--test", "git log -1 --format=%s | grep -qx Start")).status).toBe("unknown");
});

test.concurrent("--test runs where it was typed, and the configured command at the top", async () => {
  using box = new Scripted();
  box.set({ test: "test -e src/cart.js" });
  await agreed(box);
  const inSource = (...flags) => box.godmode(["work", "gate", ...flags], { cwd: join(box.repo, "src") });
  expect([(await inSource("--test", "test -e cart.js")).exit, (await inSource()).exit]).toEqual([0, 0]);
});

test.concurrent("a shared dismissal can be taken out of the project's config again", async () => {
  using box = new Scripted().plantBug();
  box.script("a", BLOCK);
  const [{ id }] = (await box.review()).json.issues;
  const sharedAfter = async (...flags) => {
    await box.godmode(["work", "dismiss", id, "--share", ...flags]);
    return box.read(".godmode/config.json").includes(id);
  };
  expect([await sharedAfter("--reason", "Checked"), await sharedAfter("--undo")]).toEqual([true, false]);
});

test.concurrent("a pass says when it is not committed yet, and tests that cannot start are no verdict", async () => {
  using box = new Scripted();
  await agreed(box);
  expect((await gate(box)).json.notes).toEqual([expect.stringContaining("not committed")]);
  box.commit({});
  expect(await gate(box)).toMatchObject({ exit: 0, json: { notes: [] } });
  const mistyped = await gate(box, "--test", "no-such-runner");
  expect([mistyped.exit, mistyped.json.checklist.tests.detail]).toEqual([2, "did not start"]);
});

test.concurrent("a receipt that was taken back stays so when a teammate's notes are merged in", async () => {
  using box = new Scripted();
  await agreed(box);
  await gate(box);
  const receipt = box.git("notes", "--ref=godmode", "list").split(" ");
  await gate(box, "--test", "false");
  box.git("notes", "--ref=theirs", "add", "-C", ...receipt);
  box.git("notes", "--ref=godmode", "merge", "-s", "cat_sort_uniq", "theirs");
  expect(box.git("notes", "--ref=godmode", "show", receipt[1]).split("\n")).toHaveLength(2);
  expect((await verify(box)).exit).toBe(1);
  await gate(box);
  expect((await verify(box)).exit).toBe(0);
});

test.concurrent("with no review that counts, nothing is called followed, and the next step keeps the task", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", { sh: "echo '401 Unauthorized' >&2; exit 1" });
  await box.review("--task-id", "price cache");
  const undecided = await gate(box);
  expect(statuses(undecided)).toEqual(["unknown", "unknown", "pass", "unknown"]);
  expect(undecided.json.checklist.consensus.next).toEndWith("works: godmode work review --task-id 'price cache'");
});

test.concurrent("a mode never says yes to what it was given and did not look at", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.write({ "planning/old.md": "An old plan.\n", "new.md": "The plan that is meant.\n" });
  const refused = [
    await box.review("--mode", "plan", "file", "new.md"),
    await box.review("--mode", "minor-bug", "--lineages", "1"),
  ];
  expect([...refused.map(({ exit }) => exit), box.calls()]).toEqual([64, 64, { a: 0 }]);
  expect((await box.review("--test", "false")).json.notes).toContainEqual(expect.stringContaining("was not run"));

  box.write({ planning: null, "new.md": null });
  const diagnosis = await box.godmode(["work", "review", "--mode", "major-bug", "--failing-test", "src/cart.js"]);
  expect(diagnosis.stdout).toMatch(/diagnosis round 1.*No fix was reviewed/s);

  box.git("update-index", "--add", "--cacheinfo", `160000,${box.git("rev-parse", "HEAD")},library`);
  expect((await box.review("staged", "--mode", "minor-bug")).json.error.code).toBe("work.not_minor");
});

test.concurrent("a blocker that arrives while the tests run fails the gate", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  await box.review();
  const [started, blocked] = [join(box.root, "started"), join(box.root, "blocked")];
  const gating = gate(box, "--test", `touch ${started}; until [ -e ${blocked} ]; do sleep 0.05; done`);
  await until(() => existsSync(started));
  box.script("a", BLOCK);
  await box.review("--fresh");
  await Bun.write(blocked, "");
  expect([(await gating).exit, (await verify(box)).exit]).toEqual([1, 1]);
});

test.concurrent("an earlier agreement does not pass while a later review runs, or after it was killed", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  await box.review();
  box.script("a", { sh: "sleep 30" });
  const { child } = box.start(["work", "review", "--fresh"]);
  await until(() => box.calls().a === 2);
  const running = await gate(box);
  child.kill("SIGKILL");
  await child.exited;
  expect([running.exit, (await gate(box)).exit]).toEqual([2, 2]);
  await box.review();
  expect((await gate(box)).exit).toBe(0);
});
