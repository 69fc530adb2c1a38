import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Retry } from "../acp/dialect.ts";
import { classifyFailure } from "../failure.ts";

const POLL_MS = 250;
const Response = v.object({ choices: v.array(v.object({ finish_reason: v.nullish(v.string()) })) });
const Entry = v.pipe(
  v.string(),
  v.parseJson(),
  v.object({ error: v.nullish(v.object({ message: v.string() })), response: v.fallback(v.nullish(Response), null) }),
);

/** Qwen logs each request to a file named by its time. Only there does it tell of a retry or a cut answer. */
export class RequestLog {
  /** Whether the latest response ran into the model's output limit. */
  cutOff = false;
  private failures = 0;

  constructor(readonly folder: string) {}

  watch(onRetry: (retry: Retry) => void): () => void {
    const timer = setInterval(() => this.readNew(onRetry), POLL_MS);
    return () => {
      clearInterval(timer);
      this.readNew();
    };
  }

  private readNew(onRetry?: (retry: Retry) => void): void {
    for (const name of readdirSync(this.folder).sort()) {
      const path = join(this.folder, name);
      const entry = v.safeParse(Entry, readFileSync(path, "utf8"));
      // It is still being written.
      if (!entry.success) continue;
      rmSync(path);
      const { error, response } = entry.output;
      if (response) this.cutOff = response.choices[0]?.finish_reason === "length";
      this.failures = error ? this.failures + 1 : 0;
      if (error) onRetry?.({ cause: classifyFailure(error.message), failures: this.failures });
    }
  }
}
