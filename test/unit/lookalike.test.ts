import { expect, test } from "bun:test";
import { mapChange } from "../../src/review/issues/change-map.ts";
import { findLookalike, isEditOf, passagesOf } from "../../src/review/issues/lookalike.ts";

const QUOTE = 'if (user.role !== "admin") deny(user, 403);';

test.each([
  ["another layout", "if (\n  user.role !== 'admin'\n) {\n  deny(user, 403,)\n}", 2],
  ["a new name", 'if (účet.role !== "admin") deny(účet, 403);', 2],
  ["a near miss before it", `${QUOTE.replace("403", "404")}\n${QUOTE}`, 3],
  ["another operator", QUOTE.replace("!==", "==="), undefined],
  ["another number", QUOTE.replace("403", "401"), undefined],
  ["one name that became two", QUOTE.replace("user", "owner"), undefined],
  ["only the same shape", 'while (job.state !== "done") wait(job, 403);', undefined],
])("%s", (_, code, line) => {
  const passages = () => passagesOf(mapChange([], [{ path: "a.js", text: `// 𝒳 😀\n${code}` }]));
  expect(findLookalike(QUOTE, passages, 8)?.line).toBe(line);
  expect(findLookalike(QUOTE, passages, 20)).toBeNull();
});

test.each([
  ["a small edit of new code", "", QUOTE.replace("403", "401"), true],
  ["other new code", "", "if (user.banned) redirect(user);", false],
  ["another edit of the line that was there", QUOTE.replace("!==", "!="), QUOTE.replace("403", "401"), false],
])("%s", (_, was, is, expected) => {
  expect(isEditOf(QUOTE, { removed: [{ line: 1, text: was }], added: [{ line: 1, text: is }] })).toBe(expected);
});
