import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Builders } from "../../support/builders.ts";
import { githubToken } from "../../support/fake-credentials.ts";
import { BUGGY, FIXED } from "../../support/reviewers.ts";

const gate = (box, command, ...flags) => box.godmode(["work", "gate", "--json", "--test", command, ...flags]);

/** A project whose CSV files are kept by the real git-lfs. */
function withLfs(files = {}) {
  const box = new Builders({ a: "openai", b: "google" }, { "src/cart.js": BUGGY });
  symlinkSync(Bun.which("git-lfs"), join(box.bin, "git-lfs"));
  box.git("lfs", "install", "--skip-repo");
  box.git("lfs", "track", "*.csv");
  box.commit({ "data/é 1.csv": "one\n", ...files });
  expect(box.git("show", "HEAD:data/é 1.csv")).toStartWith("version ");
  return box;
}

const READS_ONE = 'grep -qx one "data/é 1.csv"';

test("the gate's copy has LFS content from the store, the working file and a submodule", async () => {
  using box = withLfs();
  using library = withLfs({ "lib.csv": "library\n" });
  box.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", library.repo, "lib");
  box.commit({});
  box.write({ "src/cart.js": FIXED, "new.csv": "uncommitted\n" });
  box.set({ exclude: ["new.csv"] });
  expect((await box.review()).exit).toBe(0);
  const before = box.fingerprint();
  const reads = `${READS_ONE} && grep -qx uncommitted new.csv && grep -qx library lib/lib.csv`;
  expect((await gate(box, 'echo x > "data/é 1.csv"; false')).exit).toBe(1);
  expect(box.fingerprint()).toBe(before);
  expect((await gate(box, `${reads} && git diff --exit-code`)).exit).toBe(0);
});

test("a failure where content was never downloaded is no verdict, and the next step mends it", async () => {
  using box = withLfs();
  box.env.GIT_LFS_SKIP_SMUDGE = "1";
  box.git("clone", "-q", `file://${box.repo}`, "../clone");
  box.repo = join(box.root, "clone");
  box.write({ "src/cart.js": FIXED });
  await box.review();
  const { exit, json } = await gate(box, READS_ONE);
  expect([exit, json.checklist.tests.next]).toEqual([2, expect.stringContaining("`git lfs fetch`")]);
  box.git("lfs", "fetch");
  expect((await gate(box, READS_ONE)).exit).toBe(0);
});

test("a pointer that no attribute hands to LFS stays a pointer, as in any clone", async () => {
  using box = withLfs();
  box.git("rm", "-q", ".gitattributes");
  box.write({ "data/é 1.csv": `${box.git("show", "HEAD:data/é 1.csv")}\n` });
  box.commit({ ".gitattributes": "*.bin filter=lfs\n" });
  box.write({ "src/cart.js": FIXED });
  await box.review();
  expect((await gate(box, READS_ONE)).exit).toBe(1);
});

test("content that the unfixed code lacks is no failure without the fix", async () => {
  using box = withLfs();
  const flags = ["--mode", "major-bug", "--failing-test", "test/cart.test.sh"];
  box.set({ exclude: ["*.csv"] });
  box.write({ "test/cart.test.sh": "exit 0\n", "planning/bugfix-main.md": "The bound is inclusive.\n" });
  await box.review(...flags);
  box.write({ "src/cart.js": FIXED, "data/é 1.csv": "one\ntwo\n", ".git/lfs": null });
  expect((await box.review(...flags)).exit).toBe(0);
  const { exit, json } = await gate(box, READS_ONE);
  expect([exit, json.checklist.tests.detail]).toEqual([2, expect.stringContaining("before the fix")]);
});

test("a builder gets LFS content that holds no credential, and its patch holds only what it changed", async () => {
  using box = withLfs({ "keys.csv": `${githubToken()}\n`, "rates.csv": "old\n" });
  box.everyone({ sh: `${READS_ONE} && ! grep -q ghp_ keys.csv && echo done > made.txt; echo Done.` });
  const { exit, run } = await box.race(`${READS_ONE} && grep -q ghp_ keys.csv && test -f made.txt`);
  expect(exit).toBe(0);
  expect((await box.godmode(["forge", "diff", run])).stdout.match(/^diff .*/gm)).toEqual([
    "diff --git a/made.txt b/made.txt",
  ]);
});
