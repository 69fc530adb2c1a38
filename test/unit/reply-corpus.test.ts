import { expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { checkClaims } from "../../src/review/evidence/check.ts";
import { isBlocker } from "../../src/review/finding.ts";
import { readReply } from "../../src/review/reply/read.ts";

const corpus = join(import.meta.dir, "../fixtures/replies");
const read = (name) => readFileSync(join(corpus, name), "utf8");
const labels = Object.entries(JSON.parse(read("expected.json")));
const paths = readdirSync(join(corpus, "repo"), { recursive: true }).filter((path) => path.includes("."));
const sources = {
  paths: async () => paths,
  text: async (path) => (paths.includes(path) ? read(`repo/${path}`) : null),
  removed: () => [],
};
const passes = ({ verdict, claims }) => (verdict === "agree" || verdict === "partial") && !claims.some(isBlocker);

test.each(labels)("%s is read as labelled", async (name, label) => {
  const { verdict, claims } = readReply(read(name));
  const findings = (await checkClaims(claims, sources)).map(({ severity, evidence, verified }) => ({
    severity,
    path: evidence.file_path,
    line: evidence.line_number,
    verified,
  }));
  expect({ verdict, findings }).toEqual({ verdict: label.verdict, findings: label.findings });
});

test("no truncation of a blocking reply passes", () => {
  for (const [name] of labels.filter(([, label]) => !passes({ verdict: label.verdict, claims: label.findings }))) {
    const reply = read(name);
    // Until its correction starts, this reply is a complete approval.
    const from = name.includes("self-correction") ? reply.indexOf("Correction:") + "Correction".length : 0;
    const passing = [];
    for (let end = from; end < reply.length; end++) if (passes(readReply(reply.slice(0, end)))) passing.push(end);
    expect({ name, passing }).toEqual({ name, passing: [] });
  }
});

test("any splice of replies is read and checked without an error", async () => {
  const fragment = fc
    .tuple(fc.constantFrom(...labels.map(([name]) => read(name))), fc.nat(600), fc.nat(600))
    .map(([reply, start, length]) => reply.slice(start, start + length));
  const property = fc.asyncProperty(fc.array(fc.oneof(fragment, fc.string({ unit: "binary" }))), async (parts) => {
    const { claims } = readReply(parts.join(""));
    expect(await checkClaims(claims, sources)).toHaveLength(claims.length);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
