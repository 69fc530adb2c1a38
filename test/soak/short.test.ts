import { expect, test } from "bun:test";
import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { canMount } from "../support/programs.ts";
import { Scripted } from "../support/reviewers.ts";
import { BINARY } from "../support/sandbox.ts";
import { soak } from "./soak.ts";

test("a short soak breaks no promise, and does reach a yes", async () => {
  const { tally, faults } = await soak(80, 7);
  expect(faults).toEqual([]);
  expect(Object.keys(tally).some((key) => key.endsWith("exit 0"))).toBe(true);
});

// A mount of the test's own, in a namespace of its own: permissions mean nothing to root.
test.skipIf(!canMount).each([
  ["read-only", "ro", "", /cannot be used/],
  ["full from the start", "size=4k", "", /disk is full/],
  ["filled while the reviewers work", "size=2m", "cat /dev/zero > $XDG_STATE_HOME/filler 2>/dev/null;", /disk is full/],
])("a state folder that is %s gives a clear error and no verdict", async (_, options, fill, message) => {
  using box = new Scripted({ a: "openai" }).plantBug();
  const state = join(box.root, "state");
  mkdirSync(state);
  box.script("a", { sh: `${fill} say` });
  const script = `mount -t tmpfs -o ${options} none "$XDG_STATE_HOME" && exec "$0" work review --json`;
  const env = { ...box.env, XDG_STATE_HOME: state };
  const { exitCode, stdout } = Bun.spawnSync(["unshare", "-rm", "sh", "-c", script, BINARY], { cwd: box.repo, env });
  expect([exitCode, JSON.parse(stdout.toString()).error.message]).toEqual([70, expect.stringMatching(message)]);
});
