import { expect, test } from "bun:test";
import { existsSync, rmSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { tidyDaily } from "../../src/panel/tidy.ts";
import { gitText } from "../../src/repo/git.ts";
import { openRepo } from "../../src/repo/open.ts";
import { openDatabase } from "../../src/store/database.ts";
import { beginRun } from "../../src/store/runs.ts";
import { addRound, touchTask } from "../../src/store/tasks.ts";
import { DAY_MS } from "../../src/system/time.ts";
import { Sandbox, writeFiles } from "../support/sandbox.ts";

test("once a day, objects go that are older than every kept run and that no open task needs", async () => {
  using box = new Sandbox({ a: "a\n" });
  using db = openDatabase(box.paths);
  const repo = await openRepo(box.machine());
  const age = (path, days) => utimesSync(path, new Date(), new Date(Date.now() - days * DAY_MS));
  async function object(days, args, stdin) {
    const oid = await gitText(repo.own, args, { stdin });
    const file = join(repo.ownDir, "objects", oid.slice(0, 2), oid.slice(2));
    age(file, days);
    return { oid, file };
  }
  const blob = (days) => object(days, ["hash-object", "-w", "--stdin"], `${days} days old`);
  const [unused, ofKeptRun, ofOpenTask] = [await blob(100), await blob(20), await blob(200)];
  const tree = await object(200, ["mktree"], `100644 blob ${ofOpenTask.oid}\ta\n`);
  const round = { run: "cleaned", repo: repo.id, branch: null, stage: "code", number: 1, inputs: "", outcome: "" };
  addRound(db, { ...round, task: touchTask(db, repo.id, "task").id, tree: tree.oid, details: {} });
  beginRun(db, box.paths, { kind: "forge", repo: repo.id, title: "" }).finish({ exit: 0 });
  db.run("UPDATE runs SET started_at = ?", [Date.now() - 20 * DAY_MS]);
  const crashed = join(box.paths.cache, "scratch/agent-old123");
  writeFiles(crashed, { x: "" });
  age(crashed, 2);

  await tidyDaily(db, box.machine());
  const left = [unused.file, crashed, ofKeptRun.file, ofOpenTask.file].map((path) => existsSync(path));
  expect(left).toEqual([false, false, true, true]);

  const later = await blob(101);
  await tidyDaily(db, box.machine());
  expect(existsSync(later.file)).toBe(true);
  rmSync(join(box.paths.state, ".tidied"));
  await tidyDaily(db, box.machine());
  expect(existsSync(later.file)).toBe(false);
});
