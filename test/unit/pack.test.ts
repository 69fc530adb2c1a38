import { expect, test } from "bun:test";
import fc from "fast-check";
import { buildPack } from "../../src/review/pack/build.ts";
import { leaf } from "../../src/review/pack/xml.ts";

function content(path, text) {
  const documents = [{ path, text }];
  return {
    ...{ attributes: { "task-id": path }, opening: [leaf("task", {}, text)], essentials: [], closing: [], since: [] },
    ...{ guides: documents, copies: documents, files: [{ path, patch: text }], unreviewed: [] },
    notes: { keywords: [], memory: documents, journals: documents },
  };
}

test.each([
  [65_000, "journals memory docs files diff"],
  [55_000, "memory docs files diff"],
  [45_000, "docs files diff"],
  [35_000, "files diff"],
  [25_000, "diff"],
  [15_000, ""],
])("within %i bytes it keeps: %s", (limit, kinds) => {
  const pack = buildPack(content("a.js", "x".repeat(10_000)), limit);
  expect(
    Object.keys(pack.shown)
      .filter((kind) => pack.shown[kind].length > 0)
      .join(" "),
  ).toBe(kinds);
  expect(pack.bytes).toBeLessThanOrEqual(limit);
  expect([pack.truncated, pack.unreviewed.length]).toEqual(kinds ? [false, 0] : [true, 1]);
});

test("any text gives well-formed XML, and adds no element", () => {
  const tricky = fc.constantFrom(
    "]]>",
    "]]",
    ">",
    "<x>",
    "</task>",
    "&",
    "&amp;",
    '"',
    "'",
    "$&",
    "\0",
    "\u001b",
    "\ud800",
    "\uffff",
  );
  const text = fc.string({
    unit: fc.oneof(tricky, fc.string({ unit: "binary", minLength: 1, maxLength: 1 })),
    minLength: 1,
  });
  const shape = (xml) => JSON.stringify(Bun.XML.parse(xml), (_, value) => (typeof value === "string" ? "" : value));
  const usual = shape(buildPack(content("a", "a"), 1e6).xml);
  const property = fc.property(text, text, (path, body) => {
    expect(shape(buildPack(content(path, `a${body}`), 1e6).xml)).toBe(usual);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});
