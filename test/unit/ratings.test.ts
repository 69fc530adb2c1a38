import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import fc from "fast-check";
import { ratingHistory, ratings, recordRace, seedRating } from "../../src/ratings/ledger.ts";
import { classOf } from "../../src/ratings/task-class.ts";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { countEntries } from "../../src/store/races.ts";

const pass = (agent, score = 90) => ({ agent, passed: true, score });
const fail = (agent, score = 0) => ({ agent, passed: false, score });

function logOf(...races) {
  const db = new Database(":memory:", { strict: true });
  for (const migration of MIGRATIONS) db.run(migration);
  for (const [at, race] of races.entries()) {
    recordRace(db, {
      run: `r${at}`,
      taskClass: "bugfix",
      rated: true,
      ...(Array.isArray(race) ? { entries: race } : race),
    });
  }
  return db;
}

const ladder = (db, name = "overall") =>
  Object.fromEntries(ratings(db).flatMap((row) => (row.class === name ? [[row.agent, row.rating]] : [])));

test.each([
  ["Add debug flag", "feature"],
  ["Add Dockerfile", "feature"],
  ["Upgrade to the latest Docker image", "other"],
  ["Drop the prefix from addresses", "other"],
  ["FIXES the crashing parser", "bugfix"],
  ["Simplifying the router", "refactor"],
  ["Fix sorting", "algorithm"],
  ["Add tests", "test"],
  ["Update README.md", "docs"],
])("%j is of class %s", (task, expected) => {
  expect(classOf(task)).toBe(expected);
});

test.each([
  ["a pass beats a failure", [pass("a", 15), fail("b", 99)], { a: 1216, b: 1184 }],
  ["every pair plays", [pass("a", 99), pass("b", 98), fail("c")], { a: 1232, b: 1200, c: 1168 }],
  [
    "a preferred patch beats a higher score",
    [pass("a", 99), { ...pass("b", 95), preferred: true }],
    { a: 1184, b: 1216 },
  ],
  ["equal scores draw", [pass("a"), pass("b"), pass("c")], { a: 1200, b: 1200, c: 1200 }],
  ["two failures draw", [fail("a", 5), fail("b")], { a: 1200, b: 1200 }],
  [
    "an agent seated twice counts by its best",
    [fail("a"), pass("b", 80), pass("a"), pass("a", 70)],
    { a: 1216, b: 1184 },
  ],
  ["an agent alone is not rated", [pass("a"), fail("a")], {}],
])("%s", (_, entries, expected) => {
  const db = logOf(entries);
  expect([ladder(db), ladder(db, "bugfix"), ladder(db, "docs")]).toEqual([expected, expected, {}]);
});

test("an upset moves more than an expected win, and fractions are kept", () => {
  const db = logOf([pass("a"), fail("b")], { taskClass: "docs", entries: [fail("a"), pass("b")] });
  expect(ladder(db).b).toBeCloseTo(1201.4695, 3);
  expect(ladder(db, "docs")).toEqual({ b: 1216, a: 1184 });
  expect(ratingHistory(db)).toMatchObject([
    { run: "r0", agent: "a", rating: 1216 },
    { run: "r0", agent: "b", rating: 1184 },
    { run: "r1", agent: "a", rating: ladder(db).a },
    { run: "r1", agent: "b", rating: ladder(db).b },
  ]);
});

test("no point is lost or made, whatever the order of entries", () => {
  const entry = fc.record({ agent: fc.constantFrom(..."abcd"), passed: fc.boolean(), score: fc.nat(3) });
  const property = fc.property(fc.array(fc.array(entry, { maxLength: 5 }), { maxLength: 30 }), (races) => {
    const db = logOf(...races);
    expect(ratings(logOf(...races.map((entries) => entries.toReversed())))).toEqual(ratings(db));
    expect(Object.values(ladder(db)).reduce((sum, rating) => sum + rating - 1200, 0)).toBeCloseTo(0, 8);
  });
  fc.assert(property, { seed: 6, numRuns: 40 });
});

test("a rating is provisional under ten games", () => {
  const after = (count) => ratings(logOf(...Array(count).fill([pass("a"), fail("b")])))[0];
  expect([after(9), after(10)]).toMatchObject([
    { games: 9, provisional: true },
    { games: 10, provisional: false },
  ]);
});

test("lone and unrated races are on the record, and a run is logged once", () => {
  const db = logOf([pass("a")], { rated: false, entries: [fail("a"), pass("b")] }, { run: "r0", entries: [pass("a")] });
  expect([countEntries(db, "a", "bugfix"), countEntries(db, "a", "docs")]).toEqual([
    { tried: 2, passed: 1 },
    { tried: 0, passed: 0 },
  ]);
  expect([ratings(db), ratingHistory(db)]).toEqual([[], []]);
});

test("a seed is a starting point, however often it is imported", () => {
  const db = logOf([pass("a"), fail("b")]);
  for (let times = 0; times < 2; times++) {
    seedRating(db, { agent: "a", class: "docs", rating: 1300, games: 3 });
    seedRating(db, { agent: "a", class: "test", rating: 1150, games: 6 });
  }
  expect(ratings(db)[0]).toEqual({ agent: "a", class: "overall", rating: 1216, games: 10, provisional: false });
  expect(ladder(db, "docs")).toEqual({ a: 1300 });
});
