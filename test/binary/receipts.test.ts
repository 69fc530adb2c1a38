import { expect, test } from "bun:test";
import { join } from "node:path";
import { openRepo } from "../../src/repo/open.ts";
import { openDatabase } from "../../src/store/database.ts";
import { approvalOf } from "../../src/work/gate/approval.ts";
import { Branches, numbered } from "../support/branches.ts";
import { AGREE, BLOCK, BUGGY, CLEAN, FIXED, finding, reply } from "../support/reviewers.ts";

const refused = (text) => ({ exit: 1, json: { reasons: expect.arrayContaining([expect.stringContaining(text)]) } });

async function dismissed(box, flags = [], env = {}) {
  box.commit({ "src/cart.js": BUGGY });
  box.script("a", BLOCK);
  const [{ id }] = (await box.review()).json.issues;
  await box.godmode(["work", "dismiss", id, "--reason", "Known", ...flags], { env });
}

test.concurrent("a squash that undoes newer work has the tree of a receipt, and is refused", async () => {
  using box = new Branches();
  await box.approve();
  box.mainGains({ "fix.js": "check();\n" });
  expect((await box.verify("HEAD")).exit).toBe(0);
  box.git("reset", "-q", "--soft", "main");
  expect(await box.verify()).toMatchObject(refused("may undo"));
  box.commit({});
  expect(await box.verify("HEAD")).toMatchObject(refused("may undo"));
  expect(await box.gate()).toMatchObject({ exit: 2, json: { stale_files: ["fix.js"] } });
});

test.concurrent("a receipt holds for the base branch that it names, and one tree can have two", async () => {
  using box = new Branches();
  box.git("branch", "release");
  await box.approve(undefined, "--base", "release");
  expect(await box.verify("HEAD")).toMatchObject(refused("made against release"));
  const env = { CI_MERGE_REQUEST_TARGET_BRANCH_NAME: "release" };
  expect((await box.godmode(["work", "verify", "HEAD"], { env })).exit).toBe(0);
  await box.gate("--base", "main");
  expect([(await box.verify("HEAD")).exit, (await box.verify("HEAD", "--base", "release")).exit]).toEqual([0, 0]);
  expect((await box.verify("HEAD", "--base", "no-such-branch")).exit).toBe(64);
});

test.concurrent("another clone verifies from the notes alone, if it has the history to check the base", async () => {
  using box = new Branches();
  await box.approve();
  const verifyIn = (name, ...flags) => {
    const cwd = join(box.root, name);
    box.git("clone", "-q", "--branch=feature", ...flags, `file://${box.repo}`, cwd);
    box.git("-C", cwd, "fetch", "-q", "origin", "refs/notes/godmode:refs/notes/godmode");
    return box.godmode(["work", "verify", "HEAD", "--base", "main", "--json"], { cwd });
  };
  expect((await verifyIn("full")).exit).toBe(0);
  expect(await verifyIn("shallow", "--depth=1", "--no-single-branch")).toMatchObject(refused("--unshallow"));
});

test.concurrent.each([
  ["the same code", {}, ["--fresh"]],
  ["that commit", {}, ["commit:HEAD"]],
  ["one of its lines, after an edit elsewhere", { "note.js": "1\n" }, []],
])("a later review that blocks %s takes the receipt back", async (_, edit, flags) => {
  using box = new Branches();
  await box.approve({ "src/cart.js": BUGGY });
  box.write(edit);
  box.script("a", BLOCK);
  const { json } = await box.review(...flags);
  expect(await box.verify("HEAD")).toMatchObject(refused(`review ${json.run} blocked`));
});

test.concurrent("a blocker in a later edit leaves the receipt of the commit before it", async () => {
  using box = new Branches();
  await box.approve();
  box.write({ "src/cart.js": BUGGY });
  box.script("a", BLOCK);
  expect([(await box.review()).exit, (await box.verify("HEAD")).exit]).toEqual([1, 0]);
});

test.concurrent.each([
  ["terminal", {}],
  ["claude", { CLAUDECODE: "1" }],
])("a dismissal made in %s is on the receipt, and verify needs a flag for it", async (place, env) => {
  using box = new Branches();
  await dismissed(box, [], env);
  const { receipt } = (await box.gate()).json;
  expect(receipt).toMatchObject({ lineages: [], overruled: ["openai"], dismissals: [{ dismissed_in: place }] });
  expect(await box.verify("HEAD")).toMatchObject(refused(`in ${place}`));
  expect((await box.verify("HEAD", "--allow-dismissed")).exit).toBe(0);
});

test.concurrent("a shared dismissal needs the flag until it is in the base's project config", async () => {
  using box = new Branches();
  await dismissed(box, ["--share"]);
  const shared = box.read(".godmode/config.json");
  await box.approve({});
  expect((await box.verify()).exit).toBe(1);
  box.rebaseOver({ ".godmode/config.json": shared });
  expect((await box.gate()).json.dismissals).toMatchObject([{ dismissed_in: "project config" }]);
  expect((await box.verify()).exit).toBe(0);

  using other = new Branches();
  other.set(JSON.parse(shared));
  other.script("a", BLOCK);
  await other.approve({ "src/cart.js": BUGGY });
  expect(await other.verify()).toMatchObject(refused("in user config"));
});

test.concurrent("a dismissed file needs the flag too", async () => {
  using box = new Branches();
  box.commit({ "src/cart.js": FIXED, "blob.bin": Buffer.alloc(200) });
  await box.review();
  await box.godmode(["work", "dismiss", "blob.bin", "--reason", "A fixture"]);
  expect((await box.gate()).exit).toBe(0);
  expect([(await box.verify()).exit, (await box.verify("--allow-dismissed")).exit]).toEqual([1, 0]);
});

test.concurrent("a dismissal of a lesser finding, or of code that has since merged, needs no flag", async () => {
  using box = new Branches();
  await dismissed(box);
  box.git("branch", "-f", "main");
  box.git("switch", "-qc", "next");
  box.commit({ "src/cart.js": `${BUGGY}\nexport const currency = "EUR";\n` });
  box.script("a", reply(true, [finding({ severity: "low", line: 7, quote: 'export const currency = "EUR";' })]));
  const [{ id }] = (await box.review()).json.issues;
  await box.godmode(["work", "dismiss", id, "--reason", "Only euros"]);
  expect((await box.gate()).json.receipt).toMatchObject({ lineages: ["openai"], dismissals: [{ id }] });
  expect((await box.verify()).exit).toBe(0);
});

test.concurrent("the gate says what nobody checked", async () => {
  using bare = new Branches();
  using ruled = new Branches(undefined, { "AGENTS.md": "Use cents.\n", "docs/architecture.md": "One module.\n" });
  bare.set({ test: false });
  ruled.set({ test: "true" });
  const lines = async (box) => {
    box.commit({ "src/cart.js": FIXED });
    await box.review();
    return (await box.godmode(["work", "gate"])).stdout.match(/[✓–] (principles|architecture|tests) +(not checked)?/g);
  };
  expect(await lines(bare)).toEqual(Array(3).fill(expect.stringMatching(/^–.*not checked/)));
  expect(await lines(ruled)).toEqual(Array(3).fill(expect.stringMatching(/^✓ \w+ +$/)));
});

test.concurrent("a commit's approval is told with no turn, whatever is checked out", async () => {
  using box = new Branches();
  const approval = async (ref, options = { branch: "feature" }) => {
    using db = openDatabase(box.paths);
    return (await approvalOf(db, await openRepo(box.machine()), ref, options)).status;
  };
  box.commit({ "src/cart.js": BUGGY });
  expect([await approval("feature"), await approval("main")]).toEqual(["none", "merged"]);
  box.script("a", BLOCK, AGREE);
  await box.review("--task-id", "named");
  expect(await approval("feature")).toBe("blocked");
  await box.godmode(["work", "override", "Hotfix"]);
  await box.gate();
  expect(await approval("feature")).toBe("receipt");

  box.git("switch", "-qc", "second", "main");
  box.commit({ "new.js": numbered("second") });
  await box.review();
  box.rebaseOver({ "other.js": "1\n" });
  const rebased = box.git("rev-parse", "HEAD");
  box.commit({ "late.js": "1\n" });
  box.git("switch", "-q", "main");
  box.write({ "dirty.js": "1\n" });
  const statuses = [await approval(rebased, { branch: "second" }), await approval(rebased, {})];
  expect([...statuses, await approval("second", { branch: "second" })]).toEqual(["agreement", "agreement", "none"]);
  expect(box.calls()).toEqual({ a: 2 });
});

test.concurrent("undoing a dismissal takes back the receipt that rests on it", async () => {
  using box = new Branches();
  await dismissed(box);
  const [{ id }] = (await box.gate()).json.receipt.dismissals;
  expect((await box.verify("--allow-dismissed")).exit).toBe(0);
  await box.godmode(["work", "dismiss", id, "--undo"]);
  expect(await box.verify("--allow-dismissed")).toMatchObject(refused("was undone"));
});

const GUARD = "export const lib7 = 7;";

test.concurrent.each([
  ["a line that it removed", (box) => box.commit({ "note.js": "1\n" }), [finding({ path: "lib.js", quote: GUARD })]],
  [
    "one of its lines in a file that has since moved",
    (box) => box.commit({ "src/cart.js": null, "cart.js": BUGGY }),
    [finding({ path: "cart.js" })],
  ],
  [
    "one of its lines on another branch",
    (box) => box.git("switch", "-qc", "copy") || box.commit({ "note.js": "1\n" }),
    [finding()],
  ],
  ["all of it after a rebase", (box) => box.rebaseOver({ "other.js": "1\n" }), []],
])("a receipt is taken back when a review blocks %s", async (_, goOn, findings) => {
  using box = new Branches();
  await box.approve({ "src/cart.js": BUGGY, "lib.js": numbered("lib").replace(`${GUARD}\n`, "") });
  const gated = box.git("rev-parse", "HEAD");
  goOn(box);
  box.script("a", reply(false, findings));
  const { json } = await box.review("--fresh");
  expect(await box.verify(gated)).toMatchObject(refused(`review ${json.run} blocked`));
});

test.concurrent("a dismissal comes along in a rebase over a rename of its file", async () => {
  using box = new Branches();
  await dismissed(box);
  box.rebaseOver({ "src/cart.js": null, "cart.js": CLEAN });
  expect(await box.gate()).toMatchObject({
    exit: 0,
    json: { receipt: { overruled: ["openai"], dismissals: [{ file_path: "cart.js" }] } },
  });
});

test.concurrent("a dismissal stays on the receipt when its code moves and gets other names", async () => {
  using box = new Branches();
  await dismissed(box);
  box.script("a", AGREE);
  await box.approve({ "src/cart.js": CLEAN, "sum.js": BUGGY.replaceAll("items", "rows").replaceAll("sum", "all") });
  expect(await box.verify("HEAD")).toMatchObject(refused("--allow-dismissed"));
});

test.concurrent("a receipt is taken back when another task blocks a short line of its new file, since renamed", async () => {
  using box = new Branches();
  await box.approve({ "new.js": numbered("new", { 3: "admin = 1;" }) });
  box.commit({ "new.js": null, "moved.js": numbered("new", { 3: "admin = 1;", 9: "more();" }) });
  box.script("a", reply(false, [finding({ path: "moved.js", quote: "admin = 1;" })]));
  const { json } = await box.review("--task-id", "another");
  expect(await box.verify("HEAD~")).toMatchObject(refused(`review ${json.run} blocked`));
});
