import type { Outcome, Reply } from "./driver.ts";
import { failure, replied } from "./failure.ts";

export const COMPACTED = failure(
  "too_large",
  "The conversation outgrew the model's context, so part of it was dropped.",
);

/** Counts from one provider wobble a little. */
const WHOLE = 0.9;
/** Forgetting old tool results takes less than this; a summary takes more. */
const HALF = 0.5;

/** Headless, the pack is the prompt. In tmux it is a file that the agent reads, and so a tool result like any other. */
export type PackIn = "prompt" | "file";

/**
 * Whether the pack was lost, going by the size of each request of a turn, in any one unit.
 * A conversation only grows, unless the CLI or the server drops some of it.
 */
export function lostPack(sizes: number[], packIn: PackIn): boolean {
  const kept = packIn === "file" ? WHOLE : HALF;
  const known = sizes.filter((size) => size > 0);
  return known.some((size, index) => size < WHOLE * (known[0] ?? 0) || size < kept * (known[index - 1] ?? 0));
}

/** A reader's outcome, given the input tokens of each of its requests; 0 where none were reported. */
export function repliedWhole(reply: Reply, tokens: number[], packIn: PackIn): Outcome {
  return lostPack(tokens, packIn)
    ? { failure: COMPACTED }
    : replied({ ...reply, promptTokens: tokens.at(-1) || undefined });
}

/** The same for a headless turn. A writer may work on from a summary, since tests judge what it leaves. */
export function repliedHeadless(reply: Reply, tokens: number[], access: "read" | "write"): Outcome {
  return access === "write" ? replied(reply) : repliedWhole(reply, tokens, "prompt");
}
