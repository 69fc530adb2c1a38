import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { compiled, lfsPointer, notebook, PNG } from "../support/files.ts";
import { answerAll, BAD_LINE, BLOCK, BUGGY, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";

const ONE = { a: "openai" };
const gate = (box) => box.godmode(["work", "gate", "--json", "--test", "true"]);
const dismiss = (box, path, ...flags) =>
  box.godmode(["work", "dismiss", path, "--json", ...(flags.length ? flags : ["--reason", "Built from the tag"])]);
const preExisting = (element) => element.replace("<finding ", '<finding pre-existing="true" ');

function withLibrary() {
  const box = new Scripted(ONE).plantBug();
  box.write({ "src/cart.js": FIXED, "lib/auth.so": compiled() });
  return box;
}

test.concurrent.each([
  ["ignoring", (box) => box.write({ ".git/info/exclude": "lib/auth.so\n" })],
  ["excluding", (box) => box.set({ exclude: ["*.so"] })],
  ["dismissing", (box) => dismiss(box, "lib/auth.so")],
])("an unseen file is no verdict, and %s it costs no turn", async (_, waive) => {
  using box = withLibrary();
  const { exit, stdout } = await box.godmode(["work", "review"]);
  expect([exit, (await gate(box)).exit]).toEqual([2, 2]);
  expect(stdout).toMatch(/1 file unseen.*Unseen: lib\/auth.so \(binary\).*godmode work dismiss lib\/auth.so/s);
  await waive(box);
  expect([(await box.review()).exit, (await gate(box)).exit, box.calls().a]).toEqual([0, 0, 1]);
});

test.concurrent("a vote and a lone review give no yes either, until the file is dismissed", async () => {
  using box = withLibrary();
  box.script("a", "<findings><score>9</score></findings>\n## DONE\n");
  const vote = () => box.godmode(["vote", "--judges", "strict"]);
  expect(await vote()).toMatchObject({
    exit: 2,
    stdout: expect.stringMatching(/while a file is unseen.*work dismiss lib/s),
  });
  box.script("a", reply(true));
  expect(await box.godmode(["review", "a"])).toMatchObject({
    exit: 2,
    stdout: expect.stringContaining("work dismiss lib"),
  });
  await dismiss(box, "lib/auth.so");
  expect([(await vote()).exit, box.calls().a, (await box.godmode(["review", "a"])).exit]).toEqual([0, 2, 0]);
});

test.concurrent("a dismissal waives only an unseen file, only with that content, and is in the receipt", async () => {
  using box = withLibrary();
  expect((await dismiss(box, "src/cart.js")).json.error.code).toBe("dismiss.not_unseen");
  expect((await dismiss(box, "lib/none.so")).json.error.code).toBe("dismiss.unknown");
  await box.review();
  const fromFolder = await box.godmode(["work", "dismiss", "auth.so", "--reason", "Checked"], {
    cwd: join(box.repo, "lib"),
  });
  expect(fromFolder).toMatchObject({ exit: 0, stdout: expect.stringContaining("lib/auth.so") });
  expect((await gate(box)).json.receipt).toMatchObject({
    unreviewed: [{ path: "lib/auth.so", state: "waived", reason: "dismissed" }],
    dismissals: [{ file_path: "lib/auth.so", reason: "Checked" }],
  });
  expect((await box.godmode(["work", "verify", "--allow-dismissed"])).stdout).toContain(
    "Waived: lib/auth.so (dismissed)",
  );
  await dismiss(box, "lib/auth.so", "--undo");
  expect((await box.review()).exit).toBe(2);
  await dismiss(box, "lib/auth.so");
  box.write({ "lib/auth.so": compiled("other") });
  expect((await box.review()).exit).toBe(2);
});

test.concurrent("a file on a branch that is not checked out can be dismissed", async () => {
  using box = withLibrary();
  box.commit({});
  box.git("switch", "-q", "main");
  expect((await box.review("branch", "feature")).exit).toBe(2);
  await dismiss(box, "lib/auth.so");
  expect([(await box.review("branch", "feature")).exit, box.calls().a]).toEqual([0, 1]);
});

test.concurrent("committing reviewed work costs no turn, and a task takes the place of the messages", async () => {
  using box = new Scripted(ONE).plantBug();
  await box.review();
  box.commit({}, "Loop on purpose");
  expect([(await box.review()).exit, box.calls().a]).toEqual([0, 1]);
  await box.review("--fresh");
  await box.review("--fresh", "--task", "Speed up the cart");
  expect(box.prompts("a").map((prompt) => prompt.includes("Loop on purpose"))).toEqual([false, true, false]);
});

test.concurrent.each([
  ["is excluded", (box) => box.set({ exclude: ["new.js"] })],
  ["stops being text", (box) => box.write({ "new.js": Buffer.concat([Buffer.from(BUGGY), compiled()]) })],
  ["moves into LFS", (box) => box.write({ "new.js": lfsPointer(BUGGY) })],
  ["moves to an excluded folder", (box) => box.write({ "new.js": null, "vendor/new.js": BUGGY })],
])("a blocker stays open when its file %s", async (_, hide) => {
  using box = new Scripted(ONE);
  box.set({ exclude: ["vendor/"] });
  box.write({ "new.js": BUGGY });
  box.script("a", reply(false, [finding({ path: "new.js" })]), reply(true, [answerAll("fixed")]));
  const [{ id }] = (await box.review()).json.issues;
  hide(box);
  box.git("switch", "-qc", "elsewhere");
  expect(await box.review()).toMatchObject({ exit: 1, json: { issues: [{ id, blocking: true, not_shown: true }] } });
});

test.concurrent.each([
  ["an old fault blocks", BUGGY, reply(false, [finding()]), 1, "outside the change"],
  [
    "one that its reviewer calls pre-existing is only listed",
    BUGGY,
    reply(true, [preExisting(finding())]),
    0,
    "pre-existing",
  ],
  ["a new fault blocks whatever it is called", FIXED, reply(true, [preExisting(finding())]), 1, null],
  ["so does a new copy of an old line", `${BAD_LINE}\n`, reply(true, [preExisting(finding({ line: 0 }))]), 1, null],
])("%s", async (_, base, said, code, tag) => {
  using box = new Scripted(ONE, { "src/cart.js": base });
  box.write({ "src/cart.js": `${base.includes("total") ? "" : base}${BUGGY}// Totals are in cents.\n` });
  box.script("a", said);
  const { exit, json } = await box.review();
  expect([exit, json.issues[0].outside_change]).toEqual([code, tag !== null]);
  const again = await box.godmode(["work", "converge", json.run]);
  expect([again.exit, /outside the change|pre-existing/.exec(again.stdout)?.[0] ?? null]).toEqual([code, tag]);
});

test.concurrent("a line from an earlier round is still the change's own, and one excuse does not bind another reviewer", async () => {
  using box = new Scripted({ a: "openai", b: "google" }).plantBug();
  await box.review();
  box.write({ "notes.txt": "More.\n" });
  box.script("a", reply(true, [preExisting(finding())]));
  expect(await box.review()).toMatchObject({ exit: 1, json: { issues: [{ outside_change: false }] } });

  using old = new Scripted({ a: "openai", b: "google" }, { "src/cart.js": BUGGY });
  old.write({ "notes.txt": "More.\n" });
  old.script("a", reply(true, [preExisting(finding())]));
  old.script("b", BLOCK);
  expect(await old.review()).toMatchObject({ exit: 1, json: { issues: [{ blocking: true, outside_change: true }] } });
});

test.concurrent("an old critical fault does not veto a vote", async () => {
  using box = new Scripted(ONE, { "src/cart.js": BUGGY });
  box.write({ "notes.txt": "More.\n" });
  const scored = (element) => `<findings>${element}<score>9</score></findings>\n## DONE\n`;
  const critical = finding({ severity: "critical" });
  box.script("a", scored(preExisting(critical)), scored(critical));
  const vote = () => box.godmode(["vote", "--judges", "strict", "--fresh"]);
  expect(await vote()).toMatchObject({ exit: 0, stdout: expect.stringContaining("pre-existing") });
  expect(await vote()).toMatchObject({ exit: 1, stdout: expect.stringContaining("outside the change") });
});

const marked = (mark, count) => Array.from({ length: count }, (_, at) => `call(${mark}, ${at});`);
const text = (lines) => `${lines.join("\n")}\n`;
/** For each kind of file: its extension, what the base has, and what the change makes of it, given lines to add. */
const KINDS = {
  added: ["js", null, text],
  edited: ["py", "keep()\n", (lines) => `keep()\n${text(lines)}`],
  nul: ["js", null, (lines) => `// \0\n${text(lines)}`],
  latin1: ["c", null, (lines) => Buffer.from(`// caf\xe9\n${text(lines)}`, "latin1")],
  large: ["sql", "select 1;\n".repeat(101_000), (lines) => "select 1;\n".repeat(101_000) + text(lines)],
  noDiff: ["min.js", null, text],
  disguised: ["png", null, text],
  notebook: ["ipynb", notebook(["x = 1"]), (lines) => notebook(lines, "plot")],
  image: ["png", null, (lines) => Buffer.concat([PNG, compiled(lines[0])])],
  generated: ["gen", null, text],
  excluded: ["vendor", null, text],
  deleted: ["rb", "bye\n", () => null],
  utf16: ["ps1", null, (lines) => Buffer.from(text(lines), "utf16le")],
  lfs: ["js", null, (lines) => lfsPointer(text(lines))],
  secret: ["env", null, text],
};
const UNSEEN = ["utf16", "lfs", "secret"];

test("for any mix of files, a yes means that each passing lineage answered every added line, or its file is reported", async () => {
  const kind = fc.oneof(
    { arbitrary: fc.constantFrom(...Object.keys(KINDS).filter((name) => !UNSEEN.includes(name))), weight: 10 },
    { arbitrary: fc.constantFrom(...UNSEEN), weight: 1 },
  );
  const files = fc.array(fc.tuple(kind, fc.constantFrom(1, 30, 500)), { minLength: 3, maxLength: 7 });
  const exits = new Set();
  const property = fc.asyncProperty(files, fc.nat(20), async (chosen, failing) => {
    const change = chosen.map(([name, count], at) => {
      const [extension, before, after] = KINDS[name];
      const lines = marked(`mark${at}`, count);
      return { name, path: `d${at % 2}/f${at}.${extension}`, before, lines, after: after(lines) };
    });
    const base = Object.fromEntries(change.flatMap(({ path, before }) => (before ? [[path, before]] : [])));
    using box = new Scripted(
      { a: "openai", b: { lineage: "google", pack_limit: 20_000 } },
      { ...base, ".gitattributes": "*.gen linguist-generated\n*.min.js -diff\n" },
    );
    box.set({ exclude: ["*.vendor"] });
    box.write(Object.fromEntries(change.map(({ path, after }) => [path, after])));
    // One file may be more than an agent can stand: it fails on each prompt that ends that file.
    const fatal = change[failing]?.lines.at(-1) ?? "nothing of the kind";
    box.script("a", { sh: 'say; touch "$prompt.answered"' });
    box.script("b", { sh: `grep -qF '${fatal}' "$prompt" && exit 1; say; touch "$prompt.answered"` });

    const { exit, json } = await box.review();
    exits.add(exit);
    const isBlind = change.some(({ name }) => UNSEEN.includes(name));
    if (!isBlind && !change[failing]) expect(exit).toBe(0);
    if (exit !== 0) return;
    const reported = json.unreviewed
      .filter(({ state }) => state === "condensed" || state === "waived")
      .map(({ path }) => path);
    for (const agent of ["a", "b"]) {
      const answered = box
        .prompts(agent)
        .filter((_, at) => existsSync(join(box.scripts, agent, `prompt.${at}.answered`)));
      const read = new Set(answered.flatMap((prompt) => prompt.split("\n")));
      for (const { path, lines } of change.filter(
        ({ name, path }) => name === "notebook" || !reported.includes(path),
      )) {
        expect([path, lines.filter((line) => !read.has(`+${line}`))]).toEqual([path, []]);
      }
    }
  });
  await fc.assert(property, { seed: 14, numRuns: 14, endOnFailure: true });
  expect([...exits].sort()).toEqual([0, 2]);
});

test.concurrent("a file that only an opinion on another branch found unseen can be dismissed", async () => {
  using box = withLibrary();
  box.commit({});
  box.git("switch", "-q", "main");
  const opinion = async () => (await box.godmode(["review", "a", "branch", "feature"])).exit;
  expect([await opinion(), (await dismiss(box, "lib/auth.so")).exit, await opinion()]).toEqual([2, 0, 0]);
});

test.concurrent("a patch whose bytes are not UTF-8 is refused, not altered", async () => {
  using box = new Scripted(ONE);
  const patch = (line) =>
    Buffer.concat([Buffer.from("--- /dev/null\n+++ b/a.txt\n@@ -0,0 +1 @@\n+caf"), line, Buffer.from("\n")]);
  const review = (line) => box.godmode(["work", "review", "--json", "--patch", "-"], { stdin: patch(line) });
  expect((await review(Buffer.from([0xe9]))).json.error.message).toContain("not UTF-8");
  expect([(await review(Buffer.from("\ufffd"))).exit, box.calls().a]).toEqual([0, 1]);
});

test.concurrent("a change of nothing but a binary has no verdict until it is dismissed, which costs no more turns", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.write({ "src/cart.js": "\0\0" });
  const { exit, json } = await box.review();
  expect([exit, json.unreviewed]).toEqual([2, [{ path: "src/cart.js", state: "unseen", reason: "binary" }]]);
  await box.godmode(["work", "dismiss", "src/cart.js", "--reason", "Built from the tag"]);
  expect([(await box.review()).exit, box.calls().a]).toEqual([0, 1]);
});
