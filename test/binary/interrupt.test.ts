import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { AGREE, BLOCK, Scripted } from "../support/reviewers.ts";
import { BINARY, isAlive, until } from "../support/sandbox.ts";

const STUBBORN = `sh -c 'trap "" TERM; echo $$ > "$HOME/pid"; exec sleep 60' &
until [ -s "$HOME/pid" ]; do sleep 0.02; done`;

async function grandchild(box) {
  await until(() => existsSync(`${box.home}/pid`) && box.read(`${box.home}/pid`), "the grandchild");
  return Number(box.read(`${box.home}/pid`));
}

test.concurrent.each(["SIGINT", "SIGQUIT"])("%s ends every agent and keeps what had arrived", async (signal) => {
  using box = new Scripted({ a: "openai", b: "google" }).plantBug();
  box.script("a", BLOCK);
  box.script("b", { sh: `trap "" TERM; ${STUBBORN}; wait` }, AGREE);
  const { child, result } = box.start(["work", "review", "--json"]);
  const pid = await grandchild(box);
  const runs = `${box.paths.state}/runs`;
  await until(() => existsSync(`${runs}/${readdirSync(runs)[0]}/a-findings.md`));
  child.kill(signal);
  // A result is printed only if all is over before the forced exit, which comes within 2 s.
  const { exit, json } = await result;
  expect([exit, json.per_agent.a.vote, isAlive(pid)]).toEqual([130, "block", false]);
  expect(json.per_agent.b).toMatchObject({ failure: { kind: "interrupted" }, next_steps: [] });
  expect([(await box.review()).exit, box.calls().a]).toEqual([1, 1]);
});

test.concurrent("a grandchild does not outlive a reply", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", { sh: `${STUBBORN}; say` });
  expect([(await box.review()).exit, isAlive(await grandchild(box))]).toEqual([0, false]);
});

test.concurrent("a stray that cannot be traced does not hold the review up", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  const stray = `perl -MPOSIX -e 'setsid; open F, ">$ARGV[0]"; print F $$; close F; sleep 100' "$HOME/pid"`;
  box.script("a", { sh: `(env -i PATH="$PATH" ${stray} &); until [ -s "$HOME/pid" ]; do sleep 0.02; done; say` });
  const review = box.review();
  const pid = await grandchild(box);
  expect([(await review).exit, isAlive(pid)]).toEqual([0, true]);
  process.kill(pid, "SIGKILL");
});

test.concurrent("a fault in one seat ends the agents of the others", async () => {
  using box = new Scripted({ a: "openai", b: "google" }).plantBug();
  const blockReplyFile = `for run in ${box.paths.state}/runs/*; do mkdir -p "$run/a-findings.md/x"; done`;
  box.script("a", { sh: `until [ -s "$HOME/pid" ]; do sleep 0.02; done; ${blockReplyFile}; say` });
  box.script("b", { sh: `${STUBBORN}; wait` });
  expect((await box.review()).exit).toBe(70);
  const pid = await grandchild(box);
  await until(() => !isAlive(pid), "the grandchild to end");
});

test.concurrent("after kill -9, the next run cleans up", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", { sh: `${STUBBORN}; wait` }, AGREE);
  const { child } = box.start(["work", "review"]);
  const pid = await grandchild(box);
  child.kill("SIGKILL");
  await child.exited;
  expect([(await box.review()).exit, isAlive(pid)]).toEqual([0, false]);
  expect((await box.godmode(["runs", "list"])).stdout).toContain("dead");
});

test.concurrent("an agent that calls godmode is refused", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  box.script("a", { sh: `cd ${box.repo}; "${BINARY}" work review --json > "$HOME/inner"; say` });
  expect([(await box.review()).exit, box.calls().a]).toEqual([0, 1]);
  expect(JSON.parse(box.read(`${box.home}/inner`)).error.code).toBe("usage.nested");
});
