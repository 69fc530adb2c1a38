import { expect, test } from "bun:test";
import fc from "fast-check";
import { castBallot } from "../../src/review/ballot.ts";
import { readAnswer } from "../../src/review/checked-reply.ts";
import { isBlocker } from "../../src/review/finding.ts";
import { dismissalOf } from "../../src/review/issues/dismissal.ts";
import { issueOf } from "../../src/review/issues/settle.ts";
import { MAX_FINDINGS, MAX_REPLY_LENGTH, readReply } from "../../src/review/reply/read.ts";
import { restoreSources } from "../../src/review/sources.ts";
import { AGREE, BLOCK, BUGGY, finding, reply } from "../support/reviewers.ts";

const sources = restoreSources([{ path: "src/cart.js", text: BUGGY, removed: [] }]);
const ROUND = { key: "1", known: [], dismissals: [] };
const many = (count, about) => Array.from({ length: count }, (_, n) => finding({ ...about, claim: `Fault ${n}.` }));

test("a blocker is kept wherever it stands among too many findings", () => {
  const lesser = many(MAX_FINDINGS + 5, { severity: "low" });
  const property = fc.property(fc.nat(lesser.length), (place) => {
    const { claims, verdict } = readReply(reply(true, lesser.toSpliced(place, 0, finding())));
    expect([claims.length, claims.filter(isBlocker).length, verdict]).toEqual([MAX_FINDINGS, 1, "agree"]);
  });
  fc.assert(property, { seed: 1, numRuns: 3, examples: [[lesser.length]] });
});

test("a blocker that was not read cannot be dismissed or repaired into a pass", async () => {
  const invented = many(MAX_FINDINGS, { quote: "launchTheRockets(now);" });
  const flood = reply(false, [...invented, finding(), '<issue id="aaa111" status="fixed"/><score>9</score>']);
  const alone = await readAnswer([flood], sources);
  const dismissals = alone.findings.map((one) => dismissalOf(issueOf(one, "1"), "Wrong."));
  expect([alone.score, alone.answers]).toEqual([null, {}]);
  for (const texts of [[flood], [flood, AGREE], [AGREE, flood]]) {
    expect(castBallot(await readAnswer(texts, sources), { ...ROUND, dismissals }).vote).toBe("none");
  }
});

test("JSON that is nested too deeply cannot pass", () => {
  const nested = (depth) => `{"verdict": "agree", "findings": [], "x": ${"[".repeat(depth)}${"]".repeat(depth)}}`;
  expect([readReply(nested(30)).verdict, readReply(nested(31)).verdict]).toEqual(["agree", null]);
});

test("a reply that is too long to read cannot pass, and can still block", async () => {
  const votes = [];
  for (const start of [AGREE, BLOCK]) {
    const reading = await readAnswer([start + " ".repeat(MAX_REPLY_LENGTH)], sources);
    votes.push(castBallot(reading, ROUND).vote);
  }
  expect(votes).toEqual(["none", "block"]);
});
