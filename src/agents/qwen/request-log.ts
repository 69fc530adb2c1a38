import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import type { Retry } from "../acp/session.ts";
import { classifyFailure, failure } from "../failure.ts";

export const CUT_OFF = failure("empty", "The answer ran into the output limit.");

const POLL_MS = 250;
const Message = v.object({ content: v.nullish(v.string()), tool_calls: v.nullish(v.array(v.unknown())) });
const Choice = v.object({ finish_reason: v.nullish(v.string()), message: v.fallback(v.nullish(Message), null) });
const Response = v.object({ choices: v.array(Choice) });
const Request = v.object({ messages: v.array(v.unknown()), tools: v.array(v.unknown()) });
const Entry = v.object({
  /** Null for a request on the side, which has no tools. */
  request: v.fallback(v.nullable(Request), null),
  error: v.nullish(v.object({ message: v.string() })),
  response: v.fallback(v.nullish(Response), null),
});

/** Qwen logs each request to a file named by its time. Only there does it tell of a retry, a cut answer or every compaction. */
export class RequestLog {
  /** Whether the latest response ran into the model's output limit. */
  cutOff = false;
  /** The words of the latest response, if it ran to its end and called no tool. */
  answer: string | undefined;
  /** How many requests in a row have failed. */
  failures = 0;
  /** The length of the conversation in each request. Qwen has no setting that turns compaction off. */
  readonly sizes: number[] = [];

  constructor(readonly folder: string) {}

  watch(onRetry: (retry: Retry) => void): () => void {
    const timer = setInterval(() => this.readNew(onRetry), POLL_MS);
    return () => {
      clearInterval(timer);
      this.readNew();
    };
  }

  readNew(onRetry?: (retry: Retry) => void): void {
    for (const name of readdirSync(this.folder).sort()) {
      const path = join(this.folder, name);
      const entry = parseJson(Entry, readFileSync(path, "utf8"));
      // It is still being written.
      if (!entry) continue;
      rmSync(path);
      const { request, error, response } = entry;
      if (request) this.sizes.push(JSON.stringify(request.messages).length);
      const { finish_reason: ending, message } = response?.choices[0] ?? {};
      if (response) this.cutOff = ending === "length";
      this.answer = ending && !message?.tool_calls?.length ? (message?.content ?? undefined) : undefined;
      this.failures = error ? this.failures + 1 : 0;
      if (error) onRetry?.({ cause: classifyFailure(error.message), failures: this.failures });
    }
  }
}
