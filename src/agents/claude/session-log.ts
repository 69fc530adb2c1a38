import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { sum } from "../../system/sum.ts";
import { readOptional } from "../cli-settings.ts";
import { repliedWhole } from "../compaction.ts";
import type { Outcome } from "../driver.ts";
import { failure, replied } from "../failure.ts";
import { Tokens, tokenUsage } from "./transcript.ts";

/** Claude Code writes its log a moment after it runs a hook. */
const WRITE_DELAY = { stepMs: 20, steps: 150 };

const text = v.nullish(v.string(), "");

const Assistant = v.object({
  type: v.literal("assistant"),
  message: v.object({
    id: text,
    model: v.optional(v.string()),
    stop_reason: text,
    content: v.array(v.object({ type: text, text })),
    usage: Tokens,
  }),
});
const Entry = v.variant("type", [Assistant, v.object({ type: v.literal("user"), promptId: text })]);
type Message = v.InferOutput<typeof Assistant>["message"];

function messagesOf(log: string, promptId: string): Message[] {
  const entries = log.split("\n").map((line) => parseJson(Entry, line));
  const start = entries.findIndex((entry) => entry?.type === "user" && entry.promptId === promptId);
  return start < 0 ? [] : entries.slice(start).flatMap((entry) => (entry?.type === "assistant" ? [entry.message] : []));
}

function outcomeOf(messages: Message[]): Outcome {
  const blocks = messages.flatMap(({ content }) => content);
  const answer = blocks.slice(blocks.findLastIndex(({ type }) => type === "tool_use") + 1);
  // Each block of a message has a line of its own, which repeats the message's usage.
  const spent = [...new Map(messages.map(({ id, usage }) => [id, tokenUsage(usage)])).values()];
  const total = (key: "input_tokens" | "output_tokens" | "cached_tokens"): number =>
    sum(spent.map((usage) => usage[key] ?? 0));
  const reply = {
    text: answer.map((block) => block.text).join(""),
    model: messages.at(-1)?.model,
    usage: {
      input_tokens: total("input_tokens"),
      output_tokens: total("output_tokens"),
      cached_tokens: total("cached_tokens"),
    },
  };
  return repliedWhole(
    reply,
    spent.map((usage) => usage.input_tokens),
    "file",
  );
}

/** The whole answer to a prompt. One that outgrew the output limit is several messages, and a hook has only the last. */
export async function readAnswer(path: string, promptId: string, lastMessage: string): Promise<Outcome> {
  if (!lastMessage.trim()) return replied({ text: "" });
  for (let step = 0; step < WRITE_DELAY.steps; step++) {
    const messages = messagesOf(readOptional(path), promptId);
    const last = messages.at(-1);
    const ending = last?.content.at(-1)?.text.trim();
    if (ending && last?.stop_reason !== "max_tokens" && lastMessage.trim().endsWith(ending)) return outcomeOf(messages);
    await Bun.sleep(WRITE_DELAY.stepMs);
  }
  return { failure: failure("empty", `The answer is not in Claude Code's log, ${path}, so it may not be whole.`) };
}
