import { heapStats } from "bun:jsc";
import { expect, test } from "bun:test";
import { reviewInProcess } from "../support/in-process.ts";
import { Scripted } from "../support/reviewers.ts";

const LINES = 3000;

test("memory stays flat over a hundred reviews in one process", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  const heaps = [];
  for (let round = 1; round <= 100; round++) {
    box.write({ "big.js": Array.from({ length: LINES }, (_, line) => `export const n${line} = ${round};\n`).join("") });
    expect((await reviewInProcess(box)).exit).toBe(0);
    if (round % 10 !== 0) continue;
    Bun.gc(true);
    heaps.push(heapStats().heapSize);
  }
  // One copy of each change, kept for good, would come to twice this.
  expect(Math.min(...heaps.slice(-2)) - Math.max(...heaps.slice(1, 3))).toBeLessThan(3_000_000);
});
