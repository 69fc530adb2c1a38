import { expect, test } from "bun:test";
import fc from "fast-check";
import { assign } from "../../src/vote/assign.ts";
import { BUILT_IN_TYPES } from "../../src/vote/judge.ts";
import { drawJury } from "../../src/vote/jury.ts";
import { tally } from "../../src/vote/tally.ts";

const vote = (weight, score) => ({ weight, score, verdict: score === null ? null : score >= 7 ? "yes" : "no" });
const ON = { enabled: true, state: "none" };
const OFF = { enabled: false, state: "none" };

test.each([
  ["exactly 60% is not enough", [vote(1.1, 8), vote(1.6, 8), vote(1.8, 5)], ON, "fail"],
  ["just over 60%", [vote(1.11, 8), vote(1.6, 8), vote(1.8, 5)], ON, "pass"],
  ["a veto beats any count", [vote(1, 10)], { enabled: true, state: "cast" }, "fail"],
  ["an unheard judge might have vetoed", [vote(2, 9), vote(2, 9), vote(1, null)], ON, "incomplete"],
  ["unless vetoes are off", [vote(2, 9), vote(2, 9), vote(1, null)], OFF, "pass"],
  ["an unheard judge could not have saved it", [vote(2, 3), vote(1, 9), vote(1, null)], ON, "fail"],
  ["nobody was heard", [vote(1, null)], OFF, "incomplete"],
])("%s", (_, votes, veto, decision) => {
  expect(tally(votes, veto).decision).toBe(decision);
});

test("a decision with a judge unheard is the one that any answer of theirs would give", () => {
  const weight = fc.integer({ min: 1, max: 30 }).map((tenths) => tenths / 10);
  const score = fc.integer({ min: 1, max: 10 });
  const heard = fc.array(
    fc.tuple(weight, score).map(([w, s]) => vote(w, s)),
    { maxLength: 5 },
  );
  const property = fc.property(
    heard,
    weight,
    score,
    fc.boolean(),
    fc.boolean(),
    (others, own, late, enabled, vetoes) => {
      const { decision } = tally([...others, vote(own, null)], { enabled, state: "none" });
      const complete = tally([...others, vote(own, late)], { enabled, state: vetoes ? "cast" : "none" });
      expect(["incomplete", complete.decision]).toContain(decision);
    },
  );
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test("every judge is drawn about equally often, and a sensitive change always seats security", () => {
  const draw = (seed, sensitive) =>
    drawJury({ pool: [...BUILT_IN_TYPES], named: [], seed: String(seed), kept: null, sensitive }).jurors;
  const seats = Array.from({ length: 500 }, (_, seed) => draw(seed, false)).flat();
  for (const drawn of Map.groupBy(seats, ({ type }) => type).values())
    expect(Math.abs(drawn.length - 200)).toBeLessThan(45);
  for (let seed = 0; seed < 30; seed++) {
    const jurors = draw(seed, true);
    expect(jurors.map(({ type }) => type)).toContain("security_focused");
    expect(new Set(jurors.map(({ name }) => name)).size).toBe(4);
  }
});

test("the heavier judges get the strong models, spread over the lineages", () => {
  const judges = [1, 2, 1.2, 1.7].map((weight) => ({ type: `w${weight}`, weight, tier: "light" }));
  const lineages = ["x", "y"].map((name) => ({ name, agents: [{ name }] }));
  const dealt = [...assign(judges, "balanced", lineages, [])].map(
    ([type, { tier, agents }]) => `${type} ${tier} ${agents[0].name}`,
  );
  expect(dealt).toEqual(["w2 strong x", "w1.7 strong y", "w1.2 light x", "w1 light y"]);
});

test("a mean just short of 7 is not rounded up to a yes", () => {
  expect(tally([vote(1.3, 6.5), vote(1.2, 7.46)], ON)).toMatchObject({ weighted_score: 6.9, average_score: 6.9 });
  expect(tally([vote(1, 6), vote(1, 8)], ON).weighted_score).toBe(7);
});
