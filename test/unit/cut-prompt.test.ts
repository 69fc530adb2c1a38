import { expect, test } from "bun:test";
import { cutPrompt } from "../../src/panel/cut-prompt.ts";

test.each([
  ["half of Ollama's 4k window", 15_000, 2050, "too_large"],
  ["half of its 32k window", 120_000, 16_386, "too_large"],
  ["a whole window, as older versions leave", 30_000, 4096, "too_large"],
  ["any count that is far too small", 100_000, 7000, "too_large"],
  ["a whole prompt that happens to have a window's count", 8000, 2050, undefined],
  ["a whole prompt that is mostly indentation", 30_000, 4000, undefined],
  ["a short prompt", 5000, 64, undefined],
  ["no count", 100_000, undefined, undefined],
])("%s", (_, bytes, tokens, kind) => {
  expect(cutPrompt({ cli: "api" }, "x".repeat(bytes), tokens)?.kind).toBe(kind);
});

const CODE = "+  const total = items.map((item) => item.price * 100);\n".repeat(1000);

test.each([
  ["code of which half was counted", CODE, 7500, "too_large"],
  ["code of which two thirds were counted", CODE, 10_000, "too_large"],
  ["code at one token for each piece", CODE, 14_000, undefined],
  ["dense code whose count is an estimate from its length", "+1,2,3\n".repeat(8000), 14_000, undefined],
  ["deeply indented code", `+${" ".repeat(40)}return total;\n`.repeat(1000), 5000, undefined],
  ["another script whose count is an estimate from its length", "+値、値、値\n".repeat(4000), 7000, undefined],
])("%s", (_, prompt, tokens, kind) => {
  expect(cutPrompt({ cli: "api" }, prompt, tokens)?.kind).toBe(kind);
});
