import OpenAI from "openai";
import * as v from "valibot";
import { messageOf } from "../../system/errors.ts";
import type { Failure, Outcome, Reply, Turn } from "../driver.ts";
import { classifyFailure, failure, replied } from "../failure.ts";
import { timedOut } from "../headless.ts";
import { type Endpoint, endpointOf } from "./endpoint.ts";

const MAX_REPLY_LENGTH = 4_000_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const text = v.nullish(v.string(), "");
const count = v.nullish(v.number(), 0);
const Chunk = v.object({
  model: text,
  choices: v.nullish(v.array(v.object({ delta: v.nullish(v.object({ content: text })), finish_reason: text })), []),
  usage: v.nullish(
    v.object({
      prompt_tokens: count,
      completion_tokens: count,
      prompt_tokens_details: v.nullish(v.object({ cached_tokens: count })),
      /** OpenRouter's, in dollars. */
      cost: v.fallback(v.optional(v.number()), undefined),
    }),
  ),
});

export async function complete(turn: Turn): Promise<Outcome> {
  const { agent } = turn;
  const endpoint = endpointOf(agent, turn.env);
  if (!agent.model) return { failure: failure("missing", `Agent ${agent.name} needs a "model".`) };
  if (endpoint.keyName && !endpoint.key) return { failure: failure("auth", `${endpoint.keyName} is not set.`) };
  try {
    const chunks = await clientFor(endpoint).chat.completions.create(
      {
        model: agent.model,
        messages: [{ role: "user", content: turn.prompt }],
        reasoning_effort: agent.effort as OpenAI.ReasoningEffort | undefined,
        stream: true,
        stream_options: { include_usage: true },
      },
      { signal: turn.signal },
    );
    const outcome = await readAnswer(chunks, turn);
    // The package ends an aborted stream as if it were complete.
    return outcome.failure && turn.signal.aborted ? { failure: timedOut() } : outcome;
  } catch (error) {
    return { failure: turn.signal.aborted ? timedOut() : failureOf(error, endpoint) };
  }
}

function clientFor({ url, key }: Endpoint): OpenAI {
  const headers = { "content-type": "application/json", ...(key ? { authorization: `Bearer ${key}` } : {}) };
  return new OpenAI({
    baseURL: url,
    apiKey: "unused",
    // The package's own headers take keys, an organisation and more from OPENAI_* variables.
    fetch: (address, request) => fetch(address, { ...request, headers, timeout: false } as RequestInit),
    logLevel: "off",
    // The panel owns retries and the deadline.
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
  });
}

async function readAnswer(chunks: AsyncIterable<unknown>, turn: Turn): Promise<Outcome> {
  const reply: Reply = { text: "" };
  let ending = "";
  for await (const chunk of chunks) {
    const { model, choices, usage } = v.parse(Chunk, chunk);
    const piece = choices[0]?.delta?.content;
    if (piece) turn.onEvent({ type: "text", text: piece });
    reply.text += piece ?? "";
    if (reply.text.length > MAX_REPLY_LENGTH) return { failure: failure("provider", "The answer has no end.") };
    ending = choices[0]?.finish_reason || ending;
    if (model) reply.model = model;
    if (!usage) continue;
    reply.promptTokens = usage.prompt_tokens || undefined;
    reply.usage = {
      input_tokens: usage.prompt_tokens,
      output_tokens: usage.completion_tokens,
      cached_tokens: usage.prompt_tokens_details?.cached_tokens,
      cost_usd: usage.cost,
    };
  }
  if (!ending || ending === "error") return { failure: failure("provider", "The answer broke off before its end.") };
  if (/^(stop|eos|end_turn)/i.test(ending)) return replied(reply);
  return { failure: failure("empty", `The model stopped before it had finished (${ending}).`) };
}

function failureOf(error: unknown, { url, key }: Endpoint): Failure {
  if (error instanceof OpenAI.APIConnectionError) {
    return failure("provider", `Cannot reach ${new URL(url).host}: ${messageOf(error.cause ?? error)}`);
  }
  const { status, code } = error instanceof OpenAI.APIError ? error : { status: undefined, code: undefined };
  const message = code ? `${messageOf(error)} (${code})` : messageOf(error);
  // Some providers quote the key that they refuse.
  const found = classifyFailure(key ? message.replaceAll(key, "[key]") : message, status);
  return found.kind === "crashed" ? { ...found, kind: "provider" } : found;
}
