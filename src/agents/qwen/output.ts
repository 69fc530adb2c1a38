import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { COMPACTED, lostPack } from "../compaction.ts";
import type { Usage } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import type { PermissionRequest, TuiEvent } from "../tui.ts";
import { CUT_OFF, type RequestLog } from "./request-log.ts";

const content = v.array(v.object({ type: v.string(), text: v.optional(v.string(), "") }));
const Answer = v.object({
  content,
  model: v.optional(v.string()),
  usage: v.object({
    input_tokens: v.number(),
    output_tokens: v.number(),
    cache_read_input_tokens: v.optional(v.number(), 0),
  }),
});
const Line = v.variant("type", [
  v.object({ type: v.literal("user"), message: v.object({ content }) }),
  v.object({ type: v.literal("assistant"), message: Answer }),
  v.object({
    type: v.literal("control_request"),
    request_id: v.string(),
    request: v.object({ tool_name: v.string(), input: v.record(v.string(), v.unknown()) }),
  }),
  v.object({ type: v.literal("control_response"), response: v.object({ request_id: v.string() }) }),
]);

/** Reads the lines of Qwen's `--json-file`, which has none for the end of a turn. */
export class Output {
  /** The requests that nobody has answered, by id. */
  readonly waiting = new Map<string, PermissionRequest>();
  private usage: Usage = { input_tokens: 0, output_tokens: 0 };

  constructor(
    private readonly log: Pick<RequestLog, "cutOff" | "answer" | "failures" | "sizes">,
    private readonly answerer: (id: string) => PermissionRequest["answer"],
  ) {}

  read(text: string): TuiEvent | undefined {
    const line = parseJson(Line, text);
    switch (line?.type) {
      case "user":
        this.waiting.clear();
        if (line.message.content.some(({ type }) => type === "tool_result")) return undefined;
        this.usage = { input_tokens: 0, output_tokens: 0 };
        return { type: "received" };
      case "assistant":
        return this.readAnswer(line.message);
      case "control_request": {
        const { tool_name: tool, input } = line.request;
        const action: PermissionRequest["action"] =
          tool === "read_file" && typeof input.file_path === "string"
            ? { kind: "read", path: input.file_path }
            : { kind: "other", detail: `${tool} ${JSON.stringify(input)}` };
        const request = { id: line.request_id, action, answer: this.answerer(line.request_id) };
        this.waiting.set(request.id, request);
        return { type: "permission", request };
      }
      case "control_response":
        this.waiting.delete(line.response.request_id);
        return undefined;
      default:
        return undefined;
    }
  }

  /** A response is split into messages by kind of content, and only its last one has the usage. */
  private readAnswer({ content, model, usage }: v.InferOutput<typeof Answer>): TuiEvent | undefined {
    this.usage = {
      input_tokens: this.usage.input_tokens + usage.input_tokens,
      output_tokens: this.usage.output_tokens + usage.output_tokens,
      cached_tokens: (this.usage.cached_tokens ?? 0) + usage.cache_read_input_tokens,
    };
    if (content.some(({ type }) => type === "tool_use")) return undefined;
    const text = content.map((part) => part.text).join("");
    const { answer, failures } = this.log;
    // The log tells the model's words from an error or a false start, and serves where a provider reports no usage.
    const logged = answer?.trim() && text.endsWith(answer) ? answer : undefined;
    const isLast = usage.input_tokens > 0;
    if (!logged) {
      const error = /\[API Error: .*/s.exec(text)?.[0];
      const hasFailed = error && (failures > 0 || (isLast && error === text));
      if (hasFailed) return { type: "failure", failure: classifyFailure(error) };
      if (!isLast) return error ? { type: "look" } : undefined;
    }
    if (this.log.cutOff) return { type: "failure", failure: CUT_OFF };
    if (!text.trim()) return { type: "failure", failure: failure("empty", "The agent finished without an answer.") };
    if (lostPack(this.log.sizes, "file")) return { type: "failure", failure: COMPACTED };
    return {
      type: "reply",
      text: logged ?? text,
      usage: this.usage,
      promptTokens: usage.input_tokens || undefined,
      model,
    };
  }
}
