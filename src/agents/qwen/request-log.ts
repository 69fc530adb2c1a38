import { readdirSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Retry } from "../acp/dialect.ts";
import { classifyFailure } from "../failure.ts";

const POLL_MS = 250;
const Entry = v.pipe(v.string(), v.parseJson(), v.object({ error: v.nullish(v.object({ message: v.string() })) }));

/** Qwen retries for minutes without a word, but logs each request to a file named by its time. */
export function watchRequestLog(folder: string, onRetry: (retry: Retry) => void): () => void {
  let failures = 0;
  const timer = setInterval(() => {
    for (const name of readdirSync(folder).sort()) {
      const entry = v.safeParse(Entry, readFileSync(join(folder, name), "utf8"));
      // It is still being written.
      if (!entry.success) continue;
      rmSync(join(folder, name));
      const { error } = entry.output;
      failures = error ? failures + 1 : 0;
      if (error) onRetry({ cause: classifyFailure(error.message), failures });
    }
  }, POLL_MS);
  return () => clearInterval(timer);
}
