import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startRun, withRun } from "../../src/panel/run.ts";
import { gateInProcess, reviewInProcess } from "../support/in-process.ts";
import { Scripted } from "../support/reviewers.ts";

test("a review and then the gate work in one process, without the CLI", async () => {
  using box = new Scripted().plantBug();
  const review = await reviewInProcess(box);
  expect(review.exit).toBe(0);
  expect(existsSync(join(review.json.dir, "SUMMARY.md"))).toBe(true);
  expect((await gateInProcess(box, "test -f src/cart.js")).exit).toBe(0);
  expect((await box.godmode(["work", "verify"])).exit).toBe(0);
});

test("a run whose body throws is finished all the same", async () => {
  using box = new Scripted();
  const failing = withRun(box.machine(), { kind: "ask", options: { notes: "" }, progress: {} }, async (context) => {
    await startRun(context, { repo: null, title: "Doomed", config: {} });
    throw new Error("Out of luck");
  });
  await expect(failing).rejects.toThrow("Out of luck");
  const { runs } = (await box.godmode(["runs", "list", "--all", "--json"])).json;
  expect(runs).toMatchObject([{ title: "Doomed", status: "finished", exit: 70 }]);
});
