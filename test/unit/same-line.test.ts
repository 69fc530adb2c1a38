import { expect, test } from "bun:test";
import fc from "fast-check";
import { flaggedBy, groupByLine } from "../../src/review/merge/same-line.ts";

const at = (id, line_number, lines = 1, rest = {}) => ({
  ...{ id, file_path: "a.py", line_number, quote: "code\n".repeat(lines), verified: true, raised_by: [id] },
  ...rest,
});
const ids = (items) => groupByLine(items).map((group) => group.map(({ id }) => id).join(""));

test.each([
  ["one line", [at("a", 3), at("b", 9), at("c", 3)], ["ac", "b"]],
  ["a longer quote of it", [at("a", 2, 3), at("b", 3)], ["ab"]],
  ["the next line", [at("a", 3), at("b", 4)], ["a", "b"]],
  ["a quote that spans two groups", [at("a", 1), at("b", 1, 3), at("c", 3), at("d", 3)], ["a", "bcd"]],
  ["another file", [at("a", 3), at("b", 3, 1, { file_path: "b.py" })], ["a", "b"]],
  ["a removed line of that number", [at("a", 3), at("b", 3, 1, { removed: true })], ["a", "b"]],
  ["quotes that were not found", [at("a", null), at("b", null), at("c", 3, 1, { verified: false })], ["a", "b", "c"]],
])("%s", (_, items, expected) => {
  expect(ids(items)).toEqual(expected);
});

test("findings are grouped by their evidence, and a raiser counts once", () => {
  const finding = (id, line_number, quoted_line) => ({ id, evidence: { file_path: "a.py", line_number, quoted_line } });
  expect(ids([finding("a", 1, "x\ny"), finding("b", 2, "y"), finding("c", 3, "z")])).toEqual(["ab", "c"]);
  expect(flaggedBy([at("a", 1), at("b", 1), at("a", 1)])).toEqual(["a", "b"]);
});

test("every item is in exactly one group, whose members all quote one line", () => {
  const quote = fc.tuple(fc.integer({ min: 1, max: 9 }), fc.integer({ min: 1, max: 4 }));
  const property = fc.property(fc.array(quote), (quotes) => {
    const items = quotes.map(([line, length], id) => at(id, line, length, { end: line + length - 1 }));
    const groups = groupByLine(items);
    expect(groups.flat().toSorted((a, b) => a.id - b.id)).toEqual(items);
    for (const group of groups) {
      const lastStart = Math.max(...group.map(({ line_number }) => line_number));
      expect(lastStart).toBeLessThanOrEqual(Math.min(...group.map(({ end }) => end)));
    }
  });
  fc.assert(property, { seed: 20 });
});
