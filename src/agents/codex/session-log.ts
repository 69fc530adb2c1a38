import { closeSync, existsSync, openSync, readdirSync, readSync, statSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { readOptional } from "../cli-settings.ts";
import { COMPACTED, repliedWhole } from "../compaction.ts";
import type { Outcome, Reply, Usage } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import { pollUntil } from "../lines.ts";
import { type TuiEvent, turnEnded } from "../tui.ts";
import { parseConversation, Totals } from "./transcript.ts";

const text = v.nullish(v.string(), "");
const turn = { turn_id: text, root_turn_id: text };

const Progress = v.variant("type", [
  v.object({ type: v.literal("task_started"), ...turn }),
  v.object({
    type: v.literal("task_complete"),
    ...turn,
    last_agent_message: text,
    error: v.nullish(v.object({ message: text })),
  }),
]);

const Entry = v.variant("type", [
  v.object({ type: v.literal("compacted"), payload: v.object(turn) }),
  v.object({ type: v.literal("event_msg"), payload: Progress }),
  v.object({ type: v.literal("turn_context"), payload: v.object({ ...turn, model: v.string() }) }),
  v.object({ type: v.literal("token_usage_record"), payload: v.object({ ...turn, usage: Totals }) }),
]);

/** Turns the lines of Codex's session logs into events. A request for a title is not logged. */
export class SessionLog {
  private usage?: Required<Omit<Usage, "cost_usd">>;
  private model?: string;
  /** Of the latest turn. Codex has no setting that turns compaction off. */
  compacted = false;
  requestTokens: number[] = [];

  read(line: string): TuiEvent | undefined {
    const entry = parseJson(Entry, line);
    if (entry?.type === "token_usage_record") this.count(entry.payload.usage);
    const { turn_id, root_turn_id } = entry?.payload ?? {};
    const bySubagent = root_turn_id && root_turn_id !== turn_id;
    if (bySubagent) return undefined;
    if (entry?.type === "token_usage_record") this.requestTokens.push(entry.payload.usage.input_tokens);
    if (entry?.type === "compacted") this.compacted = true;
    if (entry?.type === "turn_context") this.model = entry.payload.model;
    return entry?.type === "event_msg" ? this.onProgress(entry.payload) : undefined;
  }

  private count({ input_tokens, output_tokens, cached_input_tokens }: v.InferOutput<typeof Totals>): void {
    this.usage ??= { input_tokens: 0, output_tokens: 0, cached_tokens: 0 };
    this.usage.input_tokens += input_tokens;
    this.usage.output_tokens += output_tokens;
    this.usage.cached_tokens += cached_input_tokens;
  }

  private onProgress(progress: v.InferOutput<typeof Progress>): TuiEvent {
    if (progress.type === "task_started") {
      this.usage = undefined;
      this.compacted = false;
      this.requestTokens = [];
      return { type: "received" };
    }
    if (progress.error) return { type: "failure", failure: classifyFailure(progress.error.message) };
    if (this.compacted) return { type: "failure", failure: COMPACTED };
    const reply = { text: progress.last_agent_message, usage: this.usage, model: this.model };
    return turnEnded(repliedWhole(reply, this.requestTokens, "file"));
  }
}

/** `codex exec` tells neither of a compaction nor of each request's size, but its log of the thread does. */
export async function checkAgainstLog(home: string, reply: Reply): Promise<Outcome> {
  const { thread } = parseConversation(reply.conversation);
  const folder = join(home, "sessions");
  const [path] = existsSync(folder) ? new Bun.Glob(`**/rollout-*-${thread}.jsonl`).scanSync(folder) : [];
  if (!path) return { failure: failure("crashed", `Codex left no log in ${folder}, so it may have lost the prompt.`) };
  const log = new SessionLog();
  for (const line of readOptional(join(folder, path)).split("\n")) log.read(line);
  return log.compacted ? { failure: COMPACTED } : repliedWhole(reply, log.requestTokens, "prompt");
}

function readRange(path: string, start: number, end: number): Buffer {
  const bytes = Buffer.alloc(end - start);
  const file = openSync(path, "r");
  readSync(file, bytes, 0, bytes.length, start);
  closeSync(file);
  return bytes;
}

/** Hands over each line that is added to a log under `folder` from now on. */
export function followLogs(folder: string, onLine: (line: string) => void, signal: AbortSignal): void {
  const bytesRead = new Map<string, number>();
  const visit = (path: string, skipContent: boolean): void => {
    const found = statSync(path, { throwIfNoEntry: false });
    if (!found || signal.aborted) return;
    if (skipContent) bytesRead.set(path, found.size);
    if (found.isDirectory()) {
      for (const name of readdirSync(path)) visit(join(path, name), skipContent);
    } else if (path.endsWith(".jsonl")) {
      const start = bytesRead.get(path) ?? 0;
      if (found.size <= start) return;
      const added = readRange(path, start, found.size);
      const wholeLines = added.subarray(0, added.lastIndexOf("\n") + 1);
      bytesRead.set(path, start + wholeLines.length);
      for (const line of wholeLines.toString().split("\n")) onLine(line);
    }
  };
  visit(folder, true);
  pollUntil(signal, () => visit(folder, false));
}
