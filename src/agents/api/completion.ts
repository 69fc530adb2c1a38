import OpenAI from "openai";
import * as v from "valibot";
import { messageOf } from "../../system/errors.ts";
import { parseJson } from "../../system/json.ts";
import type { Failure, Outcome, Reply, Turn } from "../driver.ts";
import { classifyFailure, failure, replied } from "../failure.ts";
import { timedOut } from "../headless.ts";
import { type Endpoint, endpointOf, isLocal } from "./endpoint.ts";

const MAX_REPLY_LENGTH = 4_000_000;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

const text = v.nullish(v.string(), "");
const count = v.nullish(v.number(), 0);
/** Mistral's reasoning models send a list, in which only the text parts are the answer. */
const Parts = v.pipe(
  v.array(v.object({ type: text, text })),
  v.transform((parts) => parts.map((part) => (part.type === "text" ? part.text : "")).join("")),
);
const Content = v.nullish(v.union([v.string(), Parts]), "");
/** What an error's body says, in OpenAI's format. OpenRouter adds the words of the provider behind it. */
const ErrorText = v.pipe(
  v.object({ error: v.object({ message: v.string(), metadata: v.nullish(v.object({ raw: text })) }) }),
  v.transform(({ error }) => `${error.message} ${error.metadata?.raw ?? ""}`),
);
const Chunk = v.object({
  model: text,
  choices: v.nullish(v.array(v.object({ delta: v.nullish(v.object({ content: Content })), finish_reason: text })), []),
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
    const ask = (options: object): Promise<AsyncIterable<unknown>> => request(endpoint, turn, options);
    const chunks = await ask({ stream_options: { include_usage: true } }).catch((error) => {
      // Some servers refuse an option that they do not know.
      if (refusalIn(error)?.body.includes("stream_options")) return ask({});
      throw error;
    });
    const outcome = await readAnswer(chunks, turn);
    // The package ends an aborted stream as if it were complete.
    return outcome.failure && turn.signal.aborted ? { failure: timedOut() } : outcome;
  } catch (error) {
    return { failure: turn.signal.aborted ? timedOut() : failureOf(error, endpoint) };
  }
}

/** An HTTP error with its whole body: the package keeps only what is in OpenAI's own format. */
class Refusal extends Error {
  constructor(
    readonly response: Response,
    readonly body: string,
  ) {
    super("The request was refused.");
  }
}

function refusalIn(error: unknown): Refusal | undefined {
  return error instanceof Error && error.cause instanceof Refusal ? error.cause : undefined;
}

function request(
  { url, key }: Endpoint,
  { agent, prompt, signal }: Turn,
  options: object,
): Promise<AsyncIterable<unknown>> {
  // The package's own headers take keys, an organisation and more from OPENAI_* variables.
  const headers = { "content-type": "application/json", ...(key ? { authorization: `Bearer ${key}` } : {}) };
  const transport = { headers, timeout: false, ...(isLocal(url) && { proxy: false }) };
  const client = new OpenAI({
    baseURL: url,
    apiKey: "unused",
    async fetch(address, init) {
      const response = await fetch(address, { ...init, ...transport } as RequestInit);
      if (!response.ok) throw new Refusal(response, await response.text());
      return response;
    },
    logLevel: "off",
    // The panel owns retries and the deadline.
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
  });
  return client.chat.completions.create(
    {
      model: agent.model ?? "",
      messages: [{ role: "user", content: prompt }],
      reasoning_effort: agent.effort as OpenAI.ReasoningEffort | undefined,
      stream: true,
      ...options,
    },
    { signal },
  );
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

/** `Retry-After` holds seconds or a date. */
function retryTime(headers: Headers, now: number): number | undefined {
  const stated = headers.get("retry-after");
  if (!stated) return undefined;
  return (Number.isNaN(Number(stated)) ? Date.parse(stated) : now + Number(stated) * 1000) || undefined;
}

function failureOf(error: unknown, { url, key }: Endpoint): Failure {
  // Some providers quote the key that they refuse.
  const hideKey = (text: string): string => (key ? text.replaceAll(key, "[key]") : text);
  const refusal = refusalIn(error);
  if (refusal) {
    const { status, headers } = refusal.response;
    const [body, now] = [hideKey(refusal.body), Date.now()];
    const { message } = failure("provider", `${status} ${parseJson(ErrorText, body) ?? body}`);
    return { ...classifyFailure(body, status, now, retryTime(headers, now)), message };
  }
  if (error instanceof OpenAI.APIConnectionError) {
    return failure("provider", `Cannot reach ${new URL(url).host}: ${messageOf(error.cause ?? error)}`);
  }
  const code = error instanceof OpenAI.APIError ? error.code : undefined;
  const found = classifyFailure(hideKey(code ? `${messageOf(error)} (${code})` : messageOf(error)));
  return found.kind === "crashed" ? { ...found, kind: "provider" } : found;
}
