import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { fleetTmux, screenOf } from "../support/panes.ts";
import { AGREE, BLOCK } from "../support/reviewers.ts";
import { until } from "../support/sandbox.ts";
import { ScriptedFleet } from "../support/scripted-fleet.ts";

const ONE = { a: "openai" };
const WITH_PEER = { a: "openai", peer: { lineage: "openai", priority: 200 } };
const OVERLOADED = { sh: "echo '✕ [API Error: 503 The model is overloaded.]'" };
const log = (box, { dir }, name) => box.read(join(dir, `${name}.log`));

/** Shell that asks to run `command`, and keeps the key that it is answered with. */
function asksFor(box, command) {
  const dialog = `Would you like to run the following command?\n$ ${command}\n› 1. Yes, proceed (y)\n2. Yes, always\n3. No (esc)`;
  return `echo '${dialog}'; read -r key; echo "$key" >> '${box.root}/keys'`;
}

test.concurrent("a provider error is retried once; after a second, a peer takes the seat or the seat fails", async () => {
  using box = new ScriptedFleet({ ...WITH_PEER, b: "google", c: "moonshot" });
  box.script("a", OVERLOADED);
  box.script("b", OVERLOADED, { sh: "sleep 5; answer" });
  box.script("c", OVERLOADED);

  const { exit, json } = await box.review();

  expect(exit).toBe(2);
  expect(box.calls()).toEqual({ a: 2, peer: 1, b: 2, c: 2 });
  expect(json.missing_lineages).toEqual(["moonshot"]);
  expect(log(box, json, "error-retries")).toMatch(/\ta\tretry\tprovider.*[\s\S]*\ta\tswap to peer\t/);
  expect(box.read(join(json.dir, "c-findings.md"))).toMatch(/overloaded[\s\S]*\n1\. .*\n2\. .*\n3\. /);
});

test.concurrent("a quota dialog swaps at once, and alarming code triggers nothing", async () => {
  using box = new ScriptedFleet({ ...WITH_PEER, b: "google" });
  box.script("a", { sh: "echo 'Usage limit reached for pro.\n● 1. Keep trying\n  2. Stop'" });
  const code = '// rate limit exceeded\nthrow new Error("fetch failed: 429");\nif (confirm("Proceed? (y/n)")) go();';
  box.script("b", { sh: `echo '${code}'; sleep 5.5; answer` });

  const { exit, json } = await box.review();

  expect(exit).toBe(0);
  expect(json.per_agent.a.failure.kind).toBe("quota");
  expect(box.calls()).toEqual({ a: 1, peer: 1, b: 1 });
  expect(box.typed("b")).toHaveLength(1);
});

test.concurrent("a popup is dismissed and the prompt sent again, up to a cap", async () => {
  using box = new ScriptedFleet({ a: "openai", b: "google" });
  const popup = { sh: "echo 'Select model   esc'" };
  box.script("a", popup, AGREE);
  box.script("b", popup);

  const { json } = await box.review();

  expect(json.missing_lineages).toEqual(["google"]);
  expect(box.calls()).toEqual({ a: 2, b: 4 });
  expect(log(box, json, "popup-dismissals")).toContain("\ta\tSelect model");
  expect((await box.godmode(["work", "status", "--run", json.run])).stdout).toMatch(/b .* POPUP-STUCK/);
});

test.concurrent("a harmless command is approved once, a write is refused, and the reviewer carries on", async () => {
  using box = new ScriptedFleet(ONE);
  const asks = ["cat src/cart.js", "cat src/cart.js", "touch made.txt"].map((command) => asksFor(box, command));
  box.script("a", { sh: `${asks.join("\n")}\nanswer` });

  const { exit, json } = await box.review();

  expect(exit).toBe(0);
  expect(box.read(join(box.root, "keys"))).toBe("1\n1\n3\n");
  expect(log(box, json, "approvals")).toContain("\ta\tcat src/cart.js\t");
  expect(log(box, json, "destructive-blocks")).toContain("\ta\ttouch made.txt\t");
  expect((await box.godmode(["work", "permissions", "1", "--json"])).json).toMatchObject({
    approvals: [{ agent: "a", request: "cat src/cart.js", run: json.run }],
    repeated: [{ request: "cat src/cart.js", count: 2 }],
    refusals: [{ request: "touch made.txt" }],
  });
});

test.concurrent('with "on_refused": "wait" the agent stays stuck until a person answers', async () => {
  using box = new ScriptedFleet(ONE);
  box.set({ on_refused: "wait" });
  box.script("a", { sh: `${asksFor(box, "touch made.txt")}\nanswer` });
  const watcher = box.start(["work", "status", "--watch"]);
  const review = box.review();
  await until(() => box.calls().a === 1);
  await Bun.sleep(4500);
  await until(async () => /tmux +PERM-PROMPT/.test((await box.godmode(["work", "status"])).stdout));

  expect((await box.godmode(["work", "approve", "a"])).exit).toBe(1);
  expect(existsSync(join(box.root, "keys"))).toBe(false);
  fleetTmux(box, "send-keys", "-t", "=a:", "3", "Enter");

  expect(await review).toMatchObject({ exit: 0, stderr: expect.stringContaining("godmode fleet attach a") });
  watcher.child.kill("SIGINT");
  expect(await watcher.result).toMatchObject({ exit: 130, stdout: expect.stringMatching(/tmux +WORKING/) });
});

test.concurrent("approve and babysit answer prompts outside a run", async () => {
  using box = new ScriptedFleet(ONE);
  expect((await box.godmode(["work", "approve", "a"])).exit).toBe(1);
  box.script("a", { sh: `answer\n${asksFor(box, "ls src")}\n${asksFor(box, "git push")}` });
  await box.review();

  await until(() => screenOf(box, "a").includes("ls src"));
  expect((await box.godmode(["work", "approve", "a", "--json"])).json.action).toBe("approved");
  await until(() => screenOf(box, "a").includes("git push"));
  expect((await box.godmode(["work", "babysit", "--once", "--json"])).json.actions).toMatchObject([
    { action: "refused", subject: "git push" },
  ]);
  await until(() => box.read(join(box.root, "keys")) === "1\n3\n");
  expect(await box.godmode(["work", "approve", "a", "--json"])).toMatchObject({ exit: 0, json: { action: null } });
});

test.concurrent.each([
  ["lacks the read-check", 'say > "$findings"'],
  ["breaks off in a provider error", `say | grep -v DONE > "$findings"; ${OVERLOADED.sh}`],
])("a verified blocker counts though its answer %s, and the next one passes", async (_, sh) => {
  using box = new ScriptedFleet(ONE);
  box.script("a", { sh, reply: BLOCK }, AGREE);

  const { exit, json } = await box.review();

  expect([exit, json.blockers.length, box.calls().a]).toEqual([1, 1, 2]);
  expect((await box.godmode(["work", "converge", json.run])).exit).toBe(1);
});
