import { expect, test } from "bun:test";
import fc from "fast-check";
import { decide } from "../../src/work/decide.ts";

test("a failed reviewer of any lineage never turns a decision into yes", () => {
  const lineage = fc.constantFrom("openai", "google", "moonshot", "anthropic", null);
  const panel = fc.array(fc.record({ lineage, vote: fc.constantFrom("pass", "pass", "none", "block") }), {
    maxLength: 4,
  });
  const rule = fc.record({
    needed: fc.integer({ min: 1, max: 3 }),
    named: fc.boolean(),
    author: lineage,
    self_review: fc.boolean(),
  });
  const seen = new Set();
  const property = fc.property(panel, lineage, rule, (reviewers, failed, rule) => {
    const [before, after] = [reviewers, [...reviewers, { lineage: failed, vote: "none" }]].map((all) => {
      const votes = all.map((one, index) => ({ ...one, seat: String(index) }));
      return decide(votes, { ...rule, seats: votes.map(({ seat }) => seat), disabled: [] }, 0);
    });
    seen.add(before);
    return after !== "agree" || before === "agree";
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
  expect(seen.size).toBe(3);
});
