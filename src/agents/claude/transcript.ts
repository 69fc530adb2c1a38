import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { sum } from "../../system/sum.ts";
import { repliedHeadless } from "../compaction.ts";
import type { Failure, FailureKind, Outcome, Turn, Usage } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import type { Transcript, Watch } from "../headless.ts";

const text = v.nullish(v.string(), "");
const count = v.nullish(v.number(), 0);

export const Tokens = v.object({
  input_tokens: count,
  output_tokens: count,
  cache_read_input_tokens: count,
  cache_creation_input_tokens: count,
});

const Result = v.object({
  type: v.literal("result"),
  subtype: text,
  is_error: v.nullish(v.boolean()),
  result: text,
  errors: v.nullish(v.array(v.string()), []),
  api_error_status: v.nullish(v.number()),
  stop_reason: text,
  session_id: v.optional(v.string()),
  total_cost_usd: v.optional(v.number()),
  model_usage_since_last_result: v.optional(v.record(v.string(), v.object({ costUSD: count }))),
  usage: v.optional(Tokens),
});
type Result = v.InferOutput<typeof Result>;

const Assistant = v.object({
  type: v.literal("assistant"),
  error: text,
  message: v.object({ model: v.optional(v.string()), content: v.array(v.object({ type: text, text, name: text })) }),
});

const Stream = v.object({
  type: v.literal("stream_event"),
  event: v.optional(
    v.object({ usage: v.nullish(Tokens), message: v.optional(v.object({ usage: v.nullish(Tokens, {}) })) }),
    {},
  ),
});

const Retry = v.object({
  type: v.literal("system"),
  subtype: v.literal("api_retry"),
  attempt: count,
  retry_delay_ms: count,
  error_status: v.nullish(v.number()),
  error: text,
});

const Event = v.variant("type", [
  Result,
  Assistant,
  Retry,
  Stream,
  v.object({ type: v.literal("rate_limit_event"), rate_limit_info: v.object({ status: text, resetsAt: count }) }),
]);

const KIND_OF_ERROR: Record<string, FailureKind> = { authentication_failed: "auth", billing_error: "quota" };

/** `code` is Claude Code's own name for an API error. */
export function apiFailure(code: string, message: string, status?: number): Failure {
  const found = classifyFailure(message, status);
  return { ...found, kind: KIND_OF_ERROR[code] ?? found.kind };
}

export function tokenUsage(tokens: v.InferOutput<typeof Tokens>): Usage {
  return {
    input_tokens: tokens.input_tokens + tokens.cache_read_input_tokens + tokens.cache_creation_input_tokens,
    output_tokens: tokens.output_tokens,
    cached_tokens: tokens.cache_read_input_tokens,
  };
}

/** Reads `claude -p --output-format stream-json`. */
export class ClaudeTranscript implements Transcript {
  private result?: Result;
  private model?: string;
  /** The code of an API error that Claude Code passed off as the latest message. */
  private error = "";
  private limitResetsAt?: number;
  /** What the model has said since its last tool call. */
  private pieces: string[] = [];
  private readonly requestTokens: number[] = [];

  constructor(private readonly turn: Pick<Turn, "onEvent" | "resume" | "access">) {}

  onLine(line: string, watch: Watch): void {
    const event = parseJson(Event, line);
    if (event?.type === "stream_event") {
      watch.working();
      this.countTokens(event.event);
    } else if (event?.type === "assistant") this.onMessage(event);
    else if (event?.type === "system") this.onRetry(event, watch);
    else if (event?.type === "rate_limit_event") {
      const { status, resetsAt } = event.rate_limit_info;
      this.limitResetsAt = status === "rejected" && resetsAt ? resetsAt * 1000 : undefined;
    } else if (event) {
      this.result = event;
      watch.finished();
    }
  }

  outcome(): Outcome | undefined {
    const { result } = this;
    if (!result) return undefined;
    if (result.is_error || result.subtype !== "success" || this.error) return { failure: this.failureOf(result) };
    if (result.stop_reason === "max_tokens") return { failure: failure("empty", "The answer was cut short.") };
    // An answer that outgrew the output limit comes in several messages, and `result` holds only the last.
    const text = this.pieces.length > 1 && result.result ? this.pieces.join("") : result.result;
    const reply = { text, usage: this.usageOf(result), conversation: result.session_id, model: this.model };
    return repliedHeadless(reply, this.requestTokens, this.turn.access);
  }

  /** Anthropic counts the input as a response starts, and some gateways only as it ends. */
  private countTokens({ message, usage }: v.InferOutput<typeof Stream>["event"]): void {
    const { requestTokens } = this;
    if (message) requestTokens.push(tokenUsage(message.usage).input_tokens);
    if (usage) requestTokens.push(Math.max(requestTokens.pop() ?? 0, tokenUsage(usage).input_tokens));
  }

  private onMessage({ error, message }: v.InferOutput<typeof Assistant>): void {
    this.error = error;
    if (error) return;
    this.model = message.model;
    for (const block of message.content) {
      if (block.type === "text") {
        this.pieces.push(block.text);
        this.turn.onEvent({ type: "text", text: block.text });
      } else if (block.type === "tool_use") {
        this.pieces = [];
        this.turn.onEvent({ type: "activity", detail: block.name });
      }
    }
  }

  private onRetry(retry: v.InferOutput<typeof Retry>, watch: Watch): void {
    const status = retry.error_status ?? undefined;
    const cause = classifyFailure(`API Error: ${status ?? "no connection"} (${retry.error})`, status);
    this.turn.onEvent({ type: "activity", detail: `retrying after ${cause.message}` });
    // The first retry after a 401 carries a refreshed token.
    if (cause.kind !== "auth" || retry.attempt > 1) watch.retrying(cause, retry.retry_delay_ms);
  }

  private failureOf(result: Result): Failure {
    const message = result.result || result.errors.join(" ") || result.subtype;
    const found = apiFailure(this.error, message, result.api_error_status ?? undefined);
    if (this.limitResetsAt && this.error === "rate_limit") {
      return { ...found, kind: "quota", resetsAt: this.limitResetsAt };
    }
    return found;
  }

  private usageOf({ usage, total_cost_usd, model_usage_since_last_result: models }: Result): Usage | undefined {
    if (!usage) return undefined;
    const ownCost = models && sum(Object.values(models).map((model) => model.costUSD));
    return {
      ...tokenUsage(usage),
      // The total covers the whole conversation.
      cost_usd: this.turn.resume ? ownCost : total_cost_usd,
    };
  }
}
