import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { openRepo } from "../../src/repo/open.ts";
import { openDatabase } from "../../src/store/database.ts";
import { playScenario } from "../formats/scenario.ts";
import { surface } from "../formats/surface.ts";
import { answerAll, reply, Scripted } from "../support/reviewers.ts";
import { Sandbox } from "../support/sandbox.ts";

const FIXTURES = join(import.meta.dir, "../fixtures/formats");
const RELEASED = readdirSync(FIXTURES).filter((name) => /^\d+$/.test(name));

function contents(db) {
  const tables = db.query("SELECT name FROM sqlite_master WHERE type = 'table'").values().flat();
  return Object.fromEntries(tables.map((table) => [table, db.query(`SELECT * FROM "${table}"`).all()]));
}

/** A repository's id comes from its path, so the stored rows are pointed at the test's copy. */
async function restore(box, folder) {
  cpSync(join(folder, "state"), box.paths.state, { recursive: true });
  box.configure(readFileSync(join(folder, "config.json"), "utf8"));
  box.git("init", "-q", "--initial-branch=empty");
  box.git("fetch", "-q", join(folder, "repository.bundle"), "refs/*:refs/*");
  box.git("switch", "-q", "feature");
  const { id } = await openRepo(box.machine());
  using db = new Database(join(box.paths.state, "godmode.db"));
  for (const [table, [row = {}]] of Object.entries(contents(db))) {
    for (const column of ["repo", "project"].filter((name) => name in row))
      db.run(`UPDATE "${table}" SET ${column} = ?`, [id]);
  }
  return contents(db);
}

test.concurrent("commands, flags, settings and JSON fields only grow", async () => {
  const outputs = await playScenario();
  const promised = readFileSync(join(FIXTURES, "surface.txt"), "utf8").trim().split("\n");
  const now = await surface(outputs);
  expect(promised.filter((line) => !now.includes(line))).toEqual([]);
  // What is new is added with: npm run formats
  expect(now.filter((line) => !promised.includes(line))).toEqual([]);
});

test.concurrent.each(RELEASED)("what format %s stored opens whole", async (format) => {
  using box = new Sandbox();
  const stored = await restore(box, join(FIXTURES, format));
  using db = openDatabase(box.paths);
  expect(contents(db)).toMatchObject(stored);
  const json = async (...args) => (await box.godmode([...args, "--json"])).json;

  for (const { id, kind, exit } of stored.runs) {
    const { json: printed } = await Bun.file(join(box.paths.state, "runs", id, "result.json")).json();
    expect(await box.godmode(["runs", "wait", id, "--json"])).toMatchObject({ exit, json: printed });
    if (kind !== "work review") continue;
    const { decision, issues, per_agent } = printed;
    expect(await json("work", "converge", id)).toMatchObject({ decision, issues, per_agent });
  }
  expect((await json("config", "get")).value).toMatchObject({ test: "true", agents: { a: { lineage: "openai" } } });
  expect((await json("work", "verify", "HEAD")).reasons).toEqual([expect.stringContaining("--allow-dismissed")]);
  expect(await json("work", "verify", "HEAD", "--allow-dismissed")).toMatchObject({
    verified: true,
    receipt: { round: 2, dismissals: [{ reason: "Sums are small" }] },
  });
  expect(await json("work", "gate")).toMatchObject({ decision: "pass", dismissals: [{ reason: "Sums are small" }] });
  expect(await json("vote", "history")).toMatchObject({
    attempts: [{ weighted_score: 8 }],
    new: [{ claim: "Tax is left out." }],
  });
  expect((await json("vote", "judges")).judges.map(({ type }) => type)).toEqual(["strict", "creative"]);
  expect((await json("leaderboard", "feature")).ratings).toMatchObject([{ games: 1 }, { games: 1 }]);
  const race = stored.runs.find(({ kind }) => kind === "forge");
  expect((await json("forge", "apply", race.id)).files).toEqual(["task.txt"]);
});

test.concurrent("a blocker that format 1 left open still blocks, after a rebase too, until its raiser closes it", async () => {
  using box = new Scripted(undefined, null);
  await restore(box, join(FIXTURES, "1"));
  box.set({ lineages: 2 });
  {
    // The fixture's dismissed blocker, as it stood before the dismissal.
    using db = new Database(join(box.paths.state, "godmode.db"));
    db.run("UPDATE issues SET status = 'open', reason = NULL WHERE status = 'dismissed'");
  }
  const blockers = [{ claim: "Cents overflow the safe integer range." }];
  const gate = () => box.godmode(["work", "gate", "--json"]);
  expect(await gate()).toMatchObject({ exit: 1, json: { blockers } });
  box.git("switch", "-q", "main");
  box.commit({ "other.js": "1\n" });
  box.git("rebase", "-q", "main", "feature");
  expect(await gate()).toMatchObject({ exit: 1, json: { blockers } });
  expect(await box.review()).toMatchObject({ exit: 1, json: { blockers } });
  box.script("b", reply(true, [answerAll("withdrawn")]));
  expect([(await box.review()).exit, (await gate()).exit]).toEqual([0, 0]);
});

test.concurrent("a database from a newer release is refused, untouched", async () => {
  using box = new Sandbox({ "a.txt": "1\n" });
  const file = join(box.paths.state, "godmode.db");
  {
    using db = openDatabase(box.paths);
    db.run("PRAGMA user_version = 999");
  }
  const before = readFileSync(file);
  for (const args of [["runs", "list"], ["work", "review", "last commit"], ["stats"]]) {
    expect(await box.godmode([...args, "--json"])).toMatchObject({
      exit: 64,
      json: { error: { code: "state.newer" } },
    });
  }
  expect(readFileSync(file).equals(before)).toBe(true);
});
