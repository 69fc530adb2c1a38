import { expect, test } from "bun:test";
import { AGREE, answerAll, BAD_LINE, BLOCK, FIXED, finding, reply, Scripted } from "../support/reviewers.ts";

const run = (box, line, ...more) => box.godmode([...line.split(" "), ...more]);
const CALLS_FIXED = reply(true, [answerAll("fixed")]);
const OTHER_WORDS = reply(false, [finding({ claim: "Undefined has no cents." })]);

test.concurrent("an issue is listed with its task, and its story runs from who raised it to how it ended", async () => {
  using box = new Scripted().plantBug();
  box.script("a", BLOCK, reply(false, [answerAll("open")]), CALLS_FIXED);
  const { id } = (await box.review()).json.issues[0];
  await box.review();
  expect((await run(box, "work issues --json")).json.issues).toMatchObject([{ id, status: "open", blocking: true }]);
  expect((await run(box, "work issues --json --task-id other")).json.issues).toEqual([]);

  box.write({ "../answers.md": `Thanks.\n\n${id}: the list is never empty.\n\nUnrelated.` });
  await box.review("--prior-rounds-file", "../answers.md");
  await run(box, `work dismiss ${id} --reason`, "Not today");
  await run(box, `work dismiss ${id} --undo`);
  box.write({ "src/cart.js": FIXED });
  await box.review();

  const { history, status } = (await run(box, `work issues ${id} --json`)).json;
  expect([status, ...history.map(({ round, by, kind }) => `${round} ${by} ${kind}`)]).toEqual([
    ...["fixed", "1 a raised", "2 author answered", "2 a open"],
    ...["null terminal dismissed", "null terminal reopened", "3 a fixed"],
  ]);
  expect(history[1].text).toBe(`${id}: the list is never empty.`);
  expect((await run(box, `work issues ${id}`)).stdout).toMatch(/a raised it.*a called it fixed.*It was fixed/s);
  expect((await run(box, "work issues zzzzzz")).stderr).toContain("work issues --all");
});

test.concurrent("blockers on one line share a quote, and were not found alone", async () => {
  using box = new Scripted().plantBug();
  box.script("a", BLOCK, CALLS_FIXED);
  box.script("b", OTHER_WORDS, CALLS_FIXED);
  box.script("c", AGREE, CALLS_FIXED);
  const { stdout } = await run(box, "work review --cross-examine");
  expect(stdout.split(BAD_LINE.trim())).toHaveLength(2);
  expect(stdout).toMatch(/flagged by a, b.*one step past.*Undefined has no cents/s);
  expect(box.calls()).toEqual({ a: 1, b: 1, c: 1 });
  box.write({ "src/cart.js": FIXED });
  await box.review();
  const { agents } = (await run(box, "stats --json")).json;
  expect(agents.find(({ name }) => name === "a").only_it_found).toMatchObject({ count: 0, of: 1 });
});

test.concurrent("a blocker whose raiser is gone closes only when all who sit call it fixed", async () => {
  using box = new Scripted().plantBug();
  box.script("a", BLOCK);
  await box.review();
  box.write({ "src/cart.js": FIXED });
  box.everyone(CALLS_FIXED);
  expect((await box.review("--agents", "b,c")).exit).toBe(1);
  delete box.settings.agents.a;
  box.set({});
  box.script("c", AGREE);
  expect((await box.review("--fresh")).exit).toBe(1);
  box.script("c", CALLS_FIXED);
  expect(await box.review("--fresh", "--round", "4")).toMatchObject({
    exit: 0,
    json: { issues: [{ status: "fixed" }] },
  });
});

test.concurrent("a reviewer out of quota can be left out until its reset, and comes back by itself", async () => {
  using box = new Scripted().plantBug();
  await run(box, "agents set-reset c 2099-01-01T00:00Z");
  const offer = /godmode (agents disable c --until \S+)/.exec((await run(box, "work review")).stdout)[1];
  expect((await run(box, offer)).exit).toBe(0);
  expect(await box.review()).toMatchObject({ exit: 0, json: { lineage_status: { moonshot: "disabled" } } });
  expect((await run(box, "agents disable c --until 2001-01-01")).exit).toBe(64);
  box.settings.agents.c.disabled_until = "2001-01-01T00:00:00Z";
  box.set({});
  expect((await run(box, "agents list --json")).json.agents[2].disabled).toBe(false);
});

test.concurrent("with one subscription, doctor offers self-review, which only the user can allow", async () => {
  using box = new Scripted({ a: "anthropic" }).plantBug();
  const inHost = (line) => box.godmode(line.split(" "), { env: { CLAUDECODE: "1" } });
  expect((await inHost("work review")).exit).toBe(2);
  const offer = /\$ godmode (config set self_review true)/.exec((await inHost("doctor")).stdout)[1];
  expect((await run(box, `${offer} --project`)).exit).toBe(64);
  await run(box, offer);
  expect((await inHost("doctor")).exit).toBe(0);
  expect(await inHost("work review --json")).toMatchObject({ exit: 0, json: { self_review: true } });
});
