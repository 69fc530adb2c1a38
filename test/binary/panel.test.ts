import { expect, test } from "bun:test";
import { AGREE, Scripted } from "../support/reviewers.ts";

const CRASH = { sh: "exit 3" };
const LOGGED_OUT = { sh: "echo 'Error: 401 Unauthorized' >&2; exit 1" };
const agent = (lineage, priority) => ({ lineage, priority });
const BENCH = { a: agent("openai", 1), a2: agent("openai", 2), b: agent("google", 3), c: agent("moonshot", 4) };

test.concurrent.each([
  ["one agent for each lineage", {}, [], 0, { a: 1, a2: 0, b: 1, c: 1 }],
  ["a crash is retried", { a: [CRASH, AGREE] }, [], 0, { a: 2, a2: 0 }],
  ["then a peer takes the seat", { a: [CRASH] }, [], 0, { a: 2, a2: 1 }],
  ["at once when logged out", { a: [LOGGED_OUT] }, [], 0, { a: 1, a2: 1 }],
  ["a spare stands in", { b: [LOGGED_OUT] }, ["--lineages", "2"], 0, { b: 1, c: 1 }],
  ["but never the author", { b: [LOGGED_OUT] }, ["--author", "kimi"], 2, { b: 1, c: 0 }],
  ["a failure does not lower the number", { b: [LOGGED_OUT] }, [], 2, { a2: 0, b: 1 }],
  ["silence is no pass", { b: [{ sh: "true" }] }, [], 2, { b: 2 }],
  ["nor is a timeout", { b: [{ sh: "sleep 60" }] }, ["--agents", "b", "--timeout", "0.3"], 2, { a: 0 }],
  ["a named agent is not replaced", { a: [LOGGED_OUT] }, ["--agents", "a,b"], 2, { a2: 0, c: 0 }],
  ["two of one lineage are one", {}, ["--agents", "a,a2", "--lineages", "2"], 2, { a: 1, a2: 1 }],
  ["the author alone is refused", {}, ["--agents", "a", "--author", "codex"], 2, { a: 0 }],
  ["unless asked for", {}, ["--agents", "a", "--author", "codex", "--self-review"], 0, { a: 1 }],
])("%s", async (_, scripts, flags, exit, calls) => {
  using box = new Scripted(BENCH).plantBug();
  for (const [name, steps] of Object.entries(scripts)) box.script(name, ...steps);
  const result = await box.review(...flags);
  expect({ exit: result.exit, ...box.calls() }).toMatchObject({ exit, ...calls });
  expect(result.json.self_review ?? false).toBe(flags.includes("--self-review"));
});

test.concurrent("a named agent that is disabled is not passed over in silence", async () => {
  using box = new Scripted({ a: "openai", b: { lineage: "google", disabled: true } }).plantBug();
  const { exit, json } = await box.review("--agents", "a,b");
  expect([exit, json.error.hint]).toEqual([64, expect.stringContaining("agents enable b")]);
});

test.concurrent("a resting agent is not called, and its lineage is still needed", async () => {
  using box = new Scripted().plantBug();
  expect((await box.godmode(["agents", "set-reset", "b", "2h"])).exit).toBe(0);
  const { exit, json } = await box.review();
  expect([exit, json.lineages_needed, json.per_agent.b.failure.kind, box.calls().b]).toEqual([2, 3, "quota", 0]);
});
