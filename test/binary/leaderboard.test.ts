import { expect, test } from "bun:test";
import { ROOT, Sandbox } from "../support/sandbox.ts";

const RECORD = `
  import { recordRace } from "./src/ratings/ledger.ts";
  import { openDatabase } from "./src/store/database.ts";
  import { resolvePaths } from "./src/system/paths.ts";
  const db = openDatabase(resolvePaths(process.env));
  const entries = [{ agent: "ann", passed: true, score: 90 }, { agent: "bob", passed: false, score: 0 }];
  for (let race = 0; race < 5; race++) recordRace(db, { run: crypto.randomUUID(), taskClass: "docs", rated: true, entries });
`;

test("twenty processes that record at once lose nothing", async () => {
  using box = new Sandbox();
  const record = () => Bun.spawn([process.execPath, "-e", RECORD], { cwd: ROOT, env: box.env }).exited;
  expect(await Promise.all(Array.from({ length: 20 }, record))).toEqual(Array(20).fill(0));

  const [all, docs] = await Promise.all([box.godmode(["leaderboard", "--json"]), box.godmode(["leaderboard", "Docs"])]);

  expect(all.json.ratings).toEqual(
    ["overall", "docs"].flatMap((name) =>
      ["ann", "bob"].map((agent) => ({
        agent,
        class: name,
        rating: expect.any(Number),
        games: 100,
        provisional: false,
      })),
    ),
  );
  expect(docs.stdout).toMatch(/^docs\n {2}1 +ann +\d+ +100 games\n {2}2 +bob +\d+ +100 games\n$/);
});

test("an empty leaderboard says how to fill it, and a mistyped class is refused", async () => {
  using box = new Sandbox();
  expect(await box.godmode(["leaderboard"])).toMatchObject({
    exit: 0,
    stdout: expect.stringContaining("godmode forge"),
  });
  expect(await box.godmode(["leaderboard", "bugfx"])).toMatchObject({
    exit: 64,
    stderr: expect.stringContaining("Did you mean bugfix?"),
  });
});
