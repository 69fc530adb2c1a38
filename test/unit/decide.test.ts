import { expect, test } from "bun:test";
import fc from "fast-check";
import { castBallot } from "../../src/review/ballot.ts";
import { joinParts, readAnswer } from "../../src/review/checked-reply.ts";
import { dismissalOf } from "../../src/review/issues/dismissal.ts";
import { issueOf } from "../../src/review/issues/settle.ts";
import { restoreSources } from "../../src/review/sources.ts";
import { converge } from "../../src/work/converge.ts";
import { decide } from "../../src/work/decide.ts";
import { AGREE, BLOCK, BUGGY, finding, reply } from "../support/reviewers.ts";

const sources = restoreSources([{ path: "src/cart.js", text: BUGGY, removed: [] }]);
const ROUND = { key: "1", known: [], dismissals: [] };

test("a disagreement passes once all of its blockers are dismissed, and no sooner", async () => {
  const reading = await readAnswer([BLOCK], sources);
  const round = { ...ROUND, dismissals: [dismissalOf(issueOf(reading.findings[0], "1"), "Intended.")] };
  expect(castBallot(reading, round).vote).toBe("pass");
  const another = finding({ claim: "Fractions of a cent accumulate.", quote: "  let sum = 0;" });
  const both = await readAnswer([reply(false, [finding(), another])], sources);
  expect(castBallot(both, round).vote).toBe("block");
});

test("a repair cannot take back a rejection, or close an issue that was upheld", async () => {
  const answer = (id, status) => `<issue id="${id}" status="${status}"/>`;
  const first = reply(false, [answer("aaa111", "open")]);
  const repair = reply(true, [answer("aaa111", "fixed"), answer("bbb222", "fixed")]);
  const { verdict, answers } = await readAnswer([first, repair], sources);
  expect([verdict, answers]).toEqual(["disagree", { aaa111: "open", bbb222: "fixed" }]);
});

test("a further blocker or failure never turns a decision into yes", async () => {
  const lineage = fc.constantFrom("openai", "google", "anthropic", null);
  const invented = finding({ quote: "return launchTheRockets(now);" });
  const reviewer = fc.record({
    lineage,
    verdict: fc.constantFrom(true, true, "partial", false, "maybe"),
    findings: fc.subarray([finding({ severity: "low" }), invented], { maxLength: 1 }),
  });
  const rule = fc.record({
    needed: fc.integer({ min: 1, max: 2 }),
    named: fc.boolean(),
    author: lineage,
    self_review: fc.boolean(),
  });
  const ballot = async ({ lineage, verdict, findings }) => {
    const reading = await readAnswer([reply(verdict, findings)], sources);
    return { lineage, seat: lineage ?? "unknown", ...castBallot(reading, ROUND) };
  };
  const seen = new Set();
  const panels = fc.array(reviewer, { minLength: 1, maxLength: 4 });
  const property = fc.asyncProperty(panels, rule, async ([first, ...rest], rule) => {
    const others = await Promise.all(rest.map(ballot));
    const own = await ballot(first);
    const quorum = { ...rule, seats: [own, ...others].map(({ seat }) => seat), disabled: [] };
    const before = decide([own, ...others], quorum, 0);
    seen.add(before);
    const blocked = await ballot({ ...first, findings: [...first.findings, finding()] });
    expect(decide([blocked, ...others], quorum, 0)).toBe("disagree");
    expect(decide([own, ...others], quorum, 1)).toBe("disagree");
    if (before === "agree") return;
    expect(decide([own, ...others, { ...own, vote: "none" }], quorum, 0)).toBe(before);
    if (own.vote === "pass") expect(decide([{ ...own, vote: "none" }, ...others], quorum, 0)).not.toBe("agree");
  });
  await fc.assert(property, { seed: 1, numRuns: 200 });
  expect(seen.size).toBe(3);
});

test.each([
  [{}, "pass", undefined],
  [{ earlier_pass: { lineage: "openai", dismissals: [] } }, "pass", undefined],
  [{ truncated: true }, "none", "saw only part of the diff"],
  [
    { earlier_pass: { lineage: "google", dismissals: [] } },
    "none",
    "read only what was new since another lineage's pass",
  ],
])(
  "a reviewer that passed each of its parts has a vote only if its lineage has read all (%j)",
  async (facts, vote, reason) => {
    const parts = await Promise.all([AGREE, AGREE].map((text) => readAnswer([text], sources)));
    const reviewer = { agent: "a", seat: "openai", lineage: "openai", inherits: [], files: [], usage: null, ...facts };
    const quorum = { needed: 1, seats: ["openai"], disabled: [] };
    const record = { ...ROUND, quorum, reviewers: [reviewer], unreviewed: [], proofs: [], exchanges: [] };
    const { per_agent } = await converge(record, [joinParts(parts, [])], sources, "");
    expect([per_agent.a.vote, per_agent.a.no_vote_reason]).toEqual([vote, reason]);
  },
);
