import { expect, test } from "bun:test";
import { lostPack, repliedHeadless } from "../../src/agents/compaction.ts";

test.each([
  ["a conversation that grows", [60, 70, 70, 90], false, false],
  ["requests with no count", [0, 60, 0, 70], false, false],
  ["a count that wobbles", [100, 98, 103], false, false],
  ["a fall below the first request", [27, 28, 16, 20], true, true],
  ["a summary that is still larger than the first request", [60, 500, 160], true, true],
  ["old tool results forgotten", [20, 100, 70], false, true],
])("%s", (_, sizes, inPrompt, inFile) => {
  expect([lostPack(sizes, "prompt"), lostPack(sizes, "file")]).toEqual([inPrompt, inFile]);
});

test("only a writer may go on from a summary", () => {
  expect(repliedHeadless({ text: "Done." }, [900, 100], "write").reply.text).toBe("Done.");
  expect(repliedHeadless({ text: "Done." }, [900, 100], "read").failure.kind).toBe("too_large");
  expect(repliedHeadless({ text: "Done." }, [900, 950], "read").reply.promptTokens).toBe(950);
  expect(repliedHeadless({ text: "Done." }, [0], "read").reply.promptTokens).toBeUndefined();
});
