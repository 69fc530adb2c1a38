import * as v from "valibot";
import { parseJson } from "../../system/json.ts";
import { repliedHeadless } from "../compaction.ts";
import type { Failure, Outcome, Turn, Usage } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import type { Transcript, Watch } from "../headless.ts";

const text = v.nullish(v.string(), "");
const count = v.nullish(v.number(), 0);

export const Spending = v.object({
  cost: count,
  tokens: v.optional(
    v.object({
      input: count,
      output: count,
      reasoning: count,
      cache: v.optional(v.object({ read: count, write: count }), {}),
    }),
    {},
  ),
});

const Step = v.object({ reason: text, ...Spending.entries });

export const Fault = v.object({
  name: text,
  data: v.optional(v.object({ message: text, statusCode: v.optional(v.number()), responseBody: text }), {}),
});

const Event = v.variant("type", [
  v.object({ type: v.literal("step_start") }),
  v.object({ type: v.literal("text"), part: v.object({ text }) }),
  v.object({ type: v.literal("tool_use"), part: v.object({ tool: text }) }),
  v.object({ type: v.literal("step_finish"), sessionID: v.optional(v.string()), part: Step }),
  v.object({ type: v.literal("error"), error: Fault }),
]);

const DATABASE_BUSY = /Failed query|database is locked|SQLITE_BUSY/;

/** The `key=value` pairs of a line of `--print-logs`. */
function logFields(line: string): Record<string, string | undefined> {
  const pairs = line.startsWith("timestamp=") ? line.matchAll(/(?:^| )([\w.]+)=(?:"((?:[^"\\]|\\.)*)|(\S*))/g) : [];
  return Object.fromEntries([...pairs].map(([, key, quoted, bare]) => [key, quoted?.replaceAll('\\"', '"') ?? bare]));
}

export function inputTokens({ tokens }: Pick<v.InferOutput<typeof Spending>, "tokens">): number {
  return tokens.input + tokens.cache.read + tokens.cache.write;
}

export function totalUsage(steps: v.InferOutput<typeof Spending>[]): Usage {
  const usage = { input_tokens: 0, output_tokens: 0, cached_tokens: 0, cost_usd: 0 };
  for (const { tokens, cost } of steps) {
    usage.input_tokens += inputTokens({ tokens });
    usage.output_tokens += tokens.output + tokens.reasoning;
    usage.cached_tokens += tokens.cache.read;
    usage.cost_usd += cost;
  }
  return usage;
}

export function failureOf({ name, data }: v.InferOutput<typeof Fault>, loggedError?: string): Failure {
  if (name === "ProviderAuthError") return failure("auth", data.message);
  if (name === "ContextOverflowError") return failure("too_large", data.message);
  if (data.responseBody.includes("insufficient_quota")) return failure("quota", data.message);
  const message = (name === "UnknownError" && loggedError) || data.message || name;
  return classifyFailure(message, data.statusCode);
}

/** A retry notice has no status. An error that OpenCode does not retry arrives at once as an event, with one. */
export function retryCause(message: string): Failure {
  const cause = classifyFailure(message);
  return cause.kind === "quota" || cause.kind === "rate_limit" ? cause : { ...cause, kind: "provider" };
}

/** Reads `opencode run --format json`, and its log, which alone shows the model, retries and some causes. */
export class OpenCodeTranscript implements Transcript {
  private readonly steps: v.InferOutput<typeof Step>[] = [];
  private started = false;
  private databaseBusy = false;
  private pieces: string[] = [];
  /** Why the latest step ended; undefined while one runs. */
  private reason?: string;
  private session?: string;
  private model?: string;
  private compacting = false;
  private fault?: v.InferOutput<typeof Fault>;
  private loggedError?: string;

  constructor(private readonly turn: Pick<Turn, "onEvent" | "access">) {}

  /** Whether OpenCode lost a race for its database before the model was asked. */
  get lostRace(): boolean {
    return this.databaseBusy && !this.started;
  }

  onLine(line: string, watch: Watch): void {
    const event = parseJson(Event, line);
    switch (event?.type) {
      case "step_start":
        this.started = true;
        this.pieces = [];
        this.reason = undefined;
        watch.working();
        break;
      case "text":
        this.pieces.push(event.part.text);
        this.turn.onEvent({ type: "text", text: event.part.text });
        break;
      case "tool_use":
        this.turn.onEvent({ type: "activity", detail: event.part.tool });
        break;
      case "step_finish":
        this.session = event.sessionID;
        this.onStep(event.part, watch);
        break;
      case "error":
        this.fault ??= event.error;
        // OpenCode would go on with a summary in place of the prompt.
        if (event.error.name === "ContextOverflowError") watch.fail(failureOf(event.error));
        else watch.finished();
    }
  }

  onStderrLine(line: string, watch: Watch): void {
    this.databaseBusy ||= DATABASE_BUSY.test(line);
    const log = logFields(line);
    if (log.small === "true") return;
    if (log.message === "stream") this.onRequest(log, watch);
    else if (log.message === "stream error") this.onRequestError(log["error.error"] ?? "", watch);
    else if (log.level === "ERROR") this.loggedError = log.error ?? this.loggedError;
  }

  outcome(): Outcome | undefined {
    if (this.fault) return { failure: failureOf(this.fault, this.loggedError) };
    if (this.reason === undefined) return undefined;
    if (this.reason !== "stop") return { failure: failure("empty", `The answer was cut short (${this.reason}).`) };
    const { pieces, steps, session, model } = this;
    const reply = { text: pieces.join("\n"), usage: totalUsage(steps), conversation: session, model };
    return repliedHeadless(reply, steps.map(inputTokens), this.turn.access);
  }

  private onStep(step: v.InferOutput<typeof Step>, watch: Watch): void {
    this.steps.push(step);
    this.reason = this.compacting ? "compaction" : step.reason;
    if (this.reason === "stop") watch.finished();
  }

  private onRequest(log: Record<string, string | undefined>, watch: Watch): void {
    this.compacting = log.agent === "compaction";
    if (!this.compacting) this.model = `${log.providerID}/${log.modelID}`;
    // Some providers end a step with "stop" although they called a tool.
    if (this.reason === "stop") watch.working();
  }

  private onRequestError(logged: string, watch: Watch): void {
    const cause = retryCause(logged.replace(/^AI_\w+: /, ""));
    this.turn.onEvent({ type: "activity", detail: `request failed: ${cause.message}` });
    watch.retrying(cause);
  }
}
