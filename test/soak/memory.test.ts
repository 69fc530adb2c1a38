import { expect, test } from "bun:test";
import { reviewInProcess } from "../support/in-process.ts";
import { Scripted } from "../support/reviewers.ts";

const LINES = 3000;

/** Bytes of all that is reachable, less compiled code, which grows for as long as the JIT finds hot functions. */
async function dataBytes() {
  // Until the event loop has turned, the stack keeps the last review's buffers alive.
  await Bun.sleep(0);
  Bun.gc(true);
  const { nodes, nodeClassNames } = Bun.generateHeapSnapshot();
  let bytes = 0;
  // Each node is four numbers: id, size, class and flags.
  for (let at = 0; at < nodes.length; at += 4) {
    if (!nodeClassNames[nodes[at + 2]].endsWith("CodeBlock")) bytes += nodes[at + 1];
  }
  return bytes;
}

test("memory stays flat over a hundred reviews in one process", async () => {
  using box = new Scripted({ a: "openai" }).plantBug();
  const sizes = [];
  for (let round = 1; round <= 100; round++) {
    box.write({ "big.js": Array.from({ length: LINES }, (_, line) => `export const n${line} = ${round};\n`).join("") });
    expect((await reviewInProcess(box)).exit).toBe(0);
    if (round % 10 === 0) sizes.push(await dataBytes());
  }
  // One copy of each change, kept for good, would come to over twice this.
  expect(Math.min(...sizes.slice(-2)) - Math.max(...sizes.slice(1, 3))).toBeLessThan(2_000_000);
});
