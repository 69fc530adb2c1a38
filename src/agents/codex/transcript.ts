import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import type { Failure, Outcome, Turn } from "../driver.ts";
import { classifyFailure, failure, replied } from "../failure.ts";
import type { Transcript, Watch } from "../headless.ts";

const text = v.nullish(v.string(), "");
const count = v.nullish(v.number(), 0);
export const Totals = v.object({ input_tokens: count, cached_input_tokens: count, output_tokens: count });
type Totals = v.InferOutput<typeof Totals>;
const Item = v.object({ type: text, text, command: text, aggregated_output: text, exit_code: v.nullish(v.number()) });

const Event = v.variant("type", [
  v.object({ type: v.literal("thread.started"), thread_id: v.string() }),
  v.object({ type: v.picklist(["item.started", "item.completed"]), item: Item }),
  v.object({ type: v.literal("error"), message: text }),
  v.object({ type: v.literal("turn.failed"), error: v.object({ message: text }) }),
  v.object({ type: v.literal("turn.completed"), usage: v.optional(Totals, {}) }),
]);

const TOOL_ITEMS = ["command_execution", "file_change", "mcp_tool_call", "web_search"];
export const SANDBOX_FAULT = /^(bwrap: |sandbox-exec: sandbox_apply).*/;

/** Codex counts tokens per thread, so a conversation's id carries the totals so far: `thread:input:cached:output`. */
export function parseConversation(conversation = ""): Totals & { thread: string } {
  const [thread = "", ...totals] = conversation.split(":");
  const [input_tokens = 0, cached_input_tokens = 0, output_tokens = 0] = totals.map(Number);
  return { thread, input_tokens, cached_input_tokens, output_tokens };
}

function sandboxFailure(fault: string): Failure {
  const advice = "Run godmode outside any other sandbox, on a system that lets Codex make its own.";
  return failure("crashed", `Codex's sandbox cannot start, so it can read no file. ${advice} ${fault}`);
}

/** Reads `codex exec --json`. */
export class CodexTranscript implements Transcript {
  private readonly before: ReturnType<typeof parseConversation>;
  private thread = "";
  private text = "";
  private totals?: Totals;
  private failure?: Failure;
  private loggedFault?: Failure;

  constructor(private readonly turn: Pick<Turn, "onEvent" | "resume">) {
    this.before = parseConversation(turn.resume);
  }

  onLine(line: string, watch: Watch): void {
    const event = parseJson(Event, line);
    switch (event?.type) {
      case "thread.started":
        this.thread = event.thread_id;
        // Given an id that it does not know, Codex may start afresh without a word.
        if (this.before.thread && this.before.thread !== this.thread) {
          watch.fail(failure("crashed", `Codex has no conversation ${this.before.thread}.`));
        }
        break;
      case "item.started":
      case "item.completed":
        this.onItem(event.item, event.type === "item.completed", watch);
        break;
      case "error":
        this.onNotice(event.message, watch);
        break;
      case "turn.failed":
        this.failure = classifyFailure(event.error.message);
        watch.finished();
        break;
      case "turn.completed":
        this.totals = event.usage;
        watch.finished();
    }
  }

  onStderrLine(line: string): void {
    if (SANDBOX_FAULT.test(line)) this.loggedFault = sandboxFailure(line);
  }

  outcome(): Outcome | undefined {
    const { totals, before } = this;
    if (this.failure) return { failure: this.failure };
    if (!totals) return this.loggedFault && { failure: this.loggedFault };
    return replied({
      text: this.text,
      conversation: [this.thread, totals.input_tokens, totals.cached_input_tokens, totals.output_tokens].join(":"),
      usage: {
        input_tokens: Math.max(0, totals.input_tokens - before.input_tokens),
        output_tokens: Math.max(0, totals.output_tokens - before.output_tokens),
        cached_tokens: Math.max(0, totals.cached_input_tokens - before.cached_input_tokens),
      },
    });
  }

  private onItem(item: v.InferOutput<typeof Item>, completed: boolean, watch: Watch): void {
    if (item.type === "error") return;
    watch.working();
    if (item.type === "agent_message" && completed) {
      this.text = item.text;
      this.turn.onEvent({ type: "text", text: item.text });
    } else if (TOOL_ITEMS.includes(item.type) && !completed) {
      this.text = "";
      this.turn.onEvent({ type: "activity", detail: item.command || item.type });
    }
    const fault = item.exit_code ? SANDBOX_FAULT.exec(item.aggregated_output)?.[0] : undefined;
    if (fault) watch.fail(sandboxFailure(fault));
  }

  private onNotice(message: string, watch: Watch): void {
    const reason = /^Reconnecting[^(]*\((.*)\)$/s.exec(message)?.[1];
    if (!reason) return;
    const cause = classifyFailure(reason);
    this.turn.onEvent({ type: "activity", detail: `retrying after ${cause.message}` });
    watch.retrying(cause.kind === "crashed" ? { ...cause, kind: "provider" } : cause);
  }
}
