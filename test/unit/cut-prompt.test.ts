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
