import { expect, test } from "bun:test";
import fc from "fast-check";
import { castBallot } from "../../src/review/ballot.ts";
import { joinParts, readAnswer } from "../../src/review/checked-reply.ts";
import { dismissalOf } from "../../src/review/issues/dismissal.ts";
import { issueOf } from "../../src/review/issues/settle.ts";
import { restoreSources } from "../../src/review/sources.ts";
import { decide } from "../../src/work/decide.ts";
import { AGREE, BLOCK, BUGGY, finding, reply } from "../support/reviewers.ts";

const sources = restoreSources([{ path: "src/cart.js", text: BUGGY, removed: [] }]);
const ROUND = { key: "1", known: [], dismissals: [] };

test("a disagreement passes once all of its blockers are dismissed, and no sooner", async () => {
  const reading = await readAnswer([BLOCK], sources);
  const round = { ...ROUND, dismissals: [dismissalOf(issueOf(reading.findings[0], "1"), "Intended.")] };
  expect(castBallot(reading, false, round).vote).toBe("pass");
  const another = finding({ claim: "Fractions of a cent accumulate.", quote: "  let sum = 0;" });
  const both = await readAnswer([reply(false, [finding(), another])], sources);
  expect(castBallot(both, false, round).vote).toBe("block");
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
    truncated: fc.constantFrom(false, false, true),
  });
  const rule = fc.record({
    needed: fc.integer({ min: 1, max: 2 }),
    named: fc.boolean(),
    author: lineage,
    self_review: fc.boolean(),
  });
  const ballot = async ({ lineage, verdict, findings, truncated }) => {
    const reading = await readAnswer([reply(verdict, findings)], sources);
    return { lineage, seat: lineage ?? "unknown", ...castBallot(reading, truncated, ROUND) };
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

test("a reviewer that lacked some of the diff has no vote, though it passed each of its parts", async () => {
  const parts = await Promise.all([AGREE, AGREE].map((text) => readAnswer([text], sources)));
  const votes = [false, true].map((truncated) => castBallot(joinParts(parts, []), truncated, ROUND).vote);
  expect(votes).toEqual(["pass", "none"]);
});
