import type { SessionUpdate, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as v from "valibot";
import type { AgentEvent, Usage } from "../driver.ts";

const count = v.nullish(v.number(), 0);
const Spending = v.object({
  usage: v.object({
    inputTokens: v.number(),
    outputTokens: v.number(),
    cachedReadTokens: count,
    thoughtTokens: count,
    totalTokens: count,
  }),
});
const ModelsUsed = v.object({
  _meta: v.object({
    quota: v.object({
      model_usage: v.array(v.object({ model: v.string(), token_count: v.object({ input_tokens: count }) })),
    }),
  }),
});

/** What an agent has said, done and spent in one turn. */
export class Transcript {
  /** The words since the last tool call. */
  answer = "";
  usage: Usage | undefined;
  model: string | undefined;
  /** In dollars. */
  cost: number | undefined;
  /** The size of the conversation at each request, where the agent tells. */
  readonly requestTokens: number[] = [];
  private readonly calls = new Map<string, ToolCallUpdate>();

  constructor(private readonly onEvent: (event: AgentEvent) => void) {}

  add(update: SessionUpdate): void {
    if (update.sessionUpdate === "tool_call" || update.sessionUpdate === "tool_call_update") this.addCall(update);
    if (update.sessionUpdate === "usage_update") {
      this.requestTokens.push(update.used);
      if (update.cost?.currency === "USD") this.cost = update.cost.amount;
    }
    if (update.sessionUpdate !== "agent_message_chunk" || update.content.type !== "text") return;
    // Qwen counts tokens here, and not in its response.
    const input = this.addSpending(update._meta);
    if (input) this.requestTokens.push(input);
    const { text } = update.content;
    if (!text) return;
    this.answer += text;
    this.onEvent({ type: "text", text });
  }

  /** Returns all that is known of the call: an update holds only what changed. */
  addCall({ toolCallId, kind, locations, title, rawInput }: ToolCallUpdate): ToolCallUpdate {
    const known = this.calls.get(toolCallId);
    if (!known) this.answer = "";
    if (title && title !== known?.title) this.onEvent({ type: "activity", detail: title });
    const call = {
      toolCallId,
      kind: kind ?? known?.kind,
      locations: locations ?? known?.locations,
      title: title ?? known?.title,
      rawInput: rawInput ?? known?.rawInput,
    };
    this.calls.set(toolCallId, call);
    return call;
  }

  addResponse(response: unknown): void {
    this.addSpending(response);
    const used = v.safeParse(ModelsUsed, response);
    if (!used.success) return;
    // Gemini lists aliases such as "flash" too, and the small model that routes a prompt.
    const versioned = used.output._meta.quota.model_usage.filter(({ model }) => /\d/.test(model));
    const [busiest] = versioned.sort((a, b) => b.token_count.input_tokens - a.token_count.input_tokens);
    this.model = busiest?.model ?? this.model;
  }

  /** Returns the input tokens that it added. */
  private addSpending(holder: unknown): number {
    const parsed = v.safeParse(Spending, holder);
    if (!parsed.success) return 0;
    const { inputTokens, outputTokens, cachedReadTokens, thoughtTokens, totalTokens } = parsed.output.usage;
    // Agents differ on whether `inputTokens` holds the cached ones. The total always does.
    const input = Math.max(inputTokens, totalTokens - outputTokens - thoughtTokens);
    this.usage = {
      input_tokens: (this.usage?.input_tokens ?? 0) + input,
      output_tokens: (this.usage?.output_tokens ?? 0) + outputTokens,
      cached_tokens: (this.usage?.cached_tokens ?? 0) + cachedReadTokens,
    };
    return input;
  }
}
