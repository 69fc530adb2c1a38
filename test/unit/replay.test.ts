import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { openRepo } from "../../src/repo/open.ts";
import { replay } from "../../src/repo/replay.ts";
import { Sandbox } from "../support/sandbox.ts";

const lines = (name, edits = {}) =>
  Array.from({ length: 30 }, (_, index) => `${edits[index] ?? `${name} ${index}`}\n`).join("");
const START = { "lib/a.txt": lines("a"), "b.txt": lines("b"), ".gitattributes": "b.txt merge=union\n" };

/** Makes `mine` on a branch and `theirs` on main, and replays the one onto the other. */
async function replayed(box, mine, theirs) {
  const treeOf = (ref) => box.git("rev-parse", `${ref}^{tree}`);
  const baseTree = treeOf("HEAD");
  box.git("switch", "-qc", "feature");
  box.commit(typeof mine === "function" ? (mine() ?? {}) : mine);
  box.git("switch", "-q", "main");
  box.commit(theirs);
  box.git("switch", "-q", "feature");
  const before = box.fingerprint();
  const repo = await openRepo(box.machine());
  const result = await replay(repo, { baseTree, tree: treeOf("feature") }, treeOf("main"));
  expect(box.fingerprint()).toBe(before);
  return { ...result, read: async (path) => (await repo.own(["cat-file", "-p", `${result.tree}:${path}`])).toString() };
}

test.concurrent.each([
  ["edits far apart in one file", { "lib/a.txt": lines("a", { 2: "mine" }) }, { "lib/a.txt": lines("a", { 25: "x" }) }],
  [
    "the same edit on both sides",
    { "b.txt": lines("b", { 2: "both" }), new: "1\n" },
    { "b.txt": lines("b", { 2: "both" }) },
  ],
  ["my rename and their edit", { "b.txt": null, "c ü.txt": lines("b") }, { "b.txt": lines("b", { 9: "x" }) }],
  ["their rename and my edit", { "b.txt": lines("b", { 9: "mine" }) }, { "b.txt": null, "c.txt": lines("b") }],
  ["a binary file and a deletion", { "x.bin": Buffer.from([0, 1, 2]), "b.txt": null }, { other: "1\n" }],
])("a replay of %s is the tree that git rebases to", async (_, mine, theirs) => {
  using box = new Sandbox(START);
  const result = await replayed(box, mine, theirs);
  box.git("rebase", "-q", "main");
  expect(result).toMatchObject({ tree: box.git("rev-parse", "HEAD^{tree}"), conflicts: [] });
});

test.concurrent("among repeated lines, a replay places an edit where a rebase does", async () => {
  const file = (letters) => ({ "repeats.txt": `${[...letters].join("\n")}\n` });
  using box = new Sandbox(file("acabaaaab"));
  const { tree } = await replayed(box, file("acbbaaaaab"), file("acabacybaaab"));
  box.git("rebase", "-q", "main");
  expect(tree).toBe(box.git("rev-parse", "HEAD^{tree}"));
});

test.concurrent("a replay keeps a file's new mode", async () => {
  using box = new Sandbox(START);
  const executable = () => chmodSync(join(box.repo, "lib/a.txt"), 0o755);
  const { tree } = await replayed(box, executable, { "lib/a.txt": lines("a", { 3: "x" }) });
  box.git("rebase", "-q", "main");
  expect(tree).toBe(box.git("rev-parse", "HEAD^{tree}"));
});

test.concurrent("a conflict is named whatever the merge driver, and the other files are still replayed", async () => {
  using box = new Sandbox(START);
  const { conflicts, read } = await replayed(
    box,
    { "b.txt": lines("b", { 2: "mine" }), "lib/a.txt": lines("a", { 2: "mine" }) },
    { "b.txt": lines("b", { 2: "theirs" }), "lib/a.txt": lines("a", { 25: "theirs" }) },
  );
  expect([conflicts, await read("b.txt"), await read("lib/a.txt")]).toEqual([
    ["b.txt"],
    lines("b", { 2: "mine" }),
    lines("a", { 2: "mine", 25: "theirs" }),
  ]);
});

test.concurrent.each([
  ["my deletion and their edit", { "b.txt": null }, { "b.txt": lines("b", { 2: "x" }) }, "b.txt"],
  ["my edit and their deletion", { "b.txt": lines("b", { 2: "x" }) }, { "b.txt": null }, "b.txt"],
  ["two new files of one name", { new: "mine\n" }, { new: "theirs\n" }, "new"],
])("%s conflict", async (_, mine, theirs, path) => {
  using box = new Sandbox(START);
  expect((await replayed(box, mine, theirs)).conflicts).toEqual([expect.stringContaining(path)]);
});

test.concurrent("their new file stays in a folder that I have moved", async () => {
  using box = new Sandbox(START);
  const { read } = await replayed(box, { "lib/a.txt": null, "pub/a.txt": lines("a") }, { "lib/new": "1\n" });
  expect(await read("lib/new")).toBe("1\n");
});

test.concurrent("my rename of a file that they have rewritten conflicts under both names", async () => {
  using box = new Sandbox(START);
  const mine = { "b.txt": null, "c.txt": lines("b", { 2: "mine" }) };
  expect((await replayed(box, mine, { "b.txt": lines("theirs") })).conflicts.sort()).toEqual(["b.txt", "c.txt"]);
});
