import { expect, test } from "bun:test";
import { openRepo } from "../../src/repo/open.ts";
import { snapshotWorktree } from "../../src/repo/snapshot.ts";
import { Sandbox } from "../support/sandbox.ts";

const COMMIT = "git -C libs/one commit -q --allow-empty -m Two";
const CONFLICT = `id=$(git rev-parse :libs/one); git rm -q --cached libs/one
for stage in 2 3; do printf '160000 %s %s\\tlibs/one\\n' $id $stage; done | git update-index --index-info`;

test.each([
  ["untouched", ":", []],
  ["at another commit", COMMIT, []],
  ["edited", "echo 2 > libs/one/file", ["libs/one"]],
  ["with staged work", "echo 2 > libs/one/file; git -C libs/one add file", ["libs/one"]],
  ["with a new file", "echo 2 > libs/one/new", ["libs/one"]],
  ["not checked out", "rm -rf libs/one; mkdir libs/one", []],
  ["removed", "rm -rf libs", []],
  ["now a file", "rm -rf libs/one; echo 2 > libs/one", []],
  ["now a plain folder", "rm -rf libs/one/.git", []],
  ["below what is now a link", "mv libs moved; ln -s moved libs", []],
  ["outside a sparse checkout", "git update-index --skip-worktree libs/one; rm -rf libs", []],
  ["in conflict", `${CONFLICT}; ${COMMIT}`, []],
])("a submodule that is %s is recorded as git add would", async (_, script, leftOut) => {
  using box = new Sandbox({ "a.txt": "a\n" });
  const sh = (line) => expect(Bun.spawnSync(["sh", "-ec", line], { cwd: box.repo, env: box.env }).exitCode).toBe(0);
  sh("git init -q libs/one; cd libs/one; echo 1 > file; git add .; git commit -qm One");
  box.commit({});
  sh(script);
  const snapshot = await snapshotWorktree(await openRepo(box.machine()));
  box.git("add", "--all", "--sparse");
  expect(snapshot).toEqual({ tree: box.git("write-tree"), leftOut });
});
