import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { sum } from "../../system/sum.ts";
import { repliedWhole } from "../compaction.ts";
import { failure } from "../failure.ts";
import { type TuiEvent, turnEnded } from "../tui.ts";
import { failureOf } from "./screen.ts";

const Message = v.object({
  id: v.string(),
  type: v.string(),
  content: v.union([
    v.string(),
    v.array(v.object({ text: v.optional(v.string()), functionResponse: v.optional(v.unknown()) })),
  ]),
  toolCalls: v.optional(v.array(v.unknown()), []),
  tokens: v.nullish(v.object({ input: v.number(), output: v.number(), cached: v.optional(v.number(), 0) })),
  model: v.optional(v.string()),
});
type Message = v.InferOutput<typeof Message>;

function isPrompt({ type, content }: Message): boolean {
  return type === "user" && (typeof content === "string" || !content.some((part) => part.functionResponse));
}

/** The messages since the last prompt, newest first. A message is logged again whenever it grows. */
function latestTurn(log: string): Message[] {
  const messages = new Map<string, Message>();
  for (const line of log.split("\n").reverse()) {
    const message = parseJson(Message, line);
    if (message && isPrompt(message)) break;
    if (message && !messages.has(message.id)) messages.set(message.id, message);
  }
  return [...messages.values()];
}

function textOf({ content }: Message): string {
  return typeof content === "string" ? content : content.map(({ text = "" }) => text).join("");
}

/**
 * How the latest turn of a session's log ended. The hook's own text will not do:
 * it joins the commentary to the answer, and holds the commentary alone after an error.
 */
export function turnEnd(log: string): TuiEvent {
  const turn = latestTurn(log);
  const cut = turn.find((message) => message.type === "info" && /Response (truncated|stopped)/.test(textOf(message)));
  if (cut) return { type: "failure", failure: failure("empty", textOf(cut)) };
  const last = turn.find(({ type }) => ["gemini", "error", "user"].includes(type));
  if (last?.type === "error") return { type: "failure", failure: failureOf(textOf(last)) };
  if (last?.type !== "gemini" || last.toolCalls.length > 0 || !textOf(last).trim()) return { type: "look" };
  const total = (kind: "input" | "output" | "cached"): number => sum(turn.map(({ tokens }) => tokens?.[kind] ?? 0));
  const usage = { input_tokens: total("input"), output_tokens: total("output"), cached_tokens: total("cached") };
  const sizes = turn.filter(({ type }) => type === "gemini").map(({ tokens }) => tokens?.input ?? 0);
  return turnEnded(repliedWhole({ text: textOf(last), usage, model: last.model }, sizes.reverse(), "file"));
}
