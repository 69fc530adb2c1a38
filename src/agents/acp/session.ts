import { setImmediate as handlersDone } from "node:timers/promises";
import type { SessionUpdate } from "@agentclientprotocol/sdk";
import { type ClientContext, client, ndJsonStream, RequestError, type Stream } from "@agentclientprotocol/sdk";
import { messageOf } from "../../system/errors.ts";
import { errorInPlaceOfReply } from "../command/error-reply.ts";
import { repliedHeadless } from "../compaction.ts";
import type { Failure, Outcome, Turn } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import type { Invocation } from "../headless.ts";
import {
  type AgentProcess,
  RETRY_PATIENCE_MS,
  startAgent,
  timedOut,
  unexplained,
  withStatedWait,
} from "../headless.ts";
import { openSession } from "./opening.ts";
import { answerWith, isAllowed } from "./permission.ts";
import { Transcript } from "./transcript.ts";

const AUTH_REQUIRED = -32000;
const MAX_ANSWER_LENGTH = 4_000_000;
const EXIT_GRACE_MS = 500;
const MAX_NUDGES = 3;
const NUDGE =
  "That tool call was refused, and one like it will be too. Stay inside the working folder, carry on without it, and give your complete final answer.";

/** Runs one turn with a program that speaks ACP. */
export async function runSession(turn: Turn, dialect: Dialect): Promise<Outcome> {
  const started = startAgent(turn, { ...dialect.invocation, stdin: "pipe" });
  const { child } = started;
  if (!child) return { failure: started.failure };

  const session = new Session(turn, dialect);
  const stopWatching = dialect.watchRetries?.((retry) => session.onRetry(retry));
  const onAbort = (): void => session.cutShort.resolve({ failure: timedOut(session.retrying) });
  turn.signal.addEventListener("abort", onAbort);
  try {
    return await Promise.race([session.converse(streamOf(child)), session.cutShort.promise]);
  } catch (error) {
    if (error instanceof RequestError) return { failure: failureOf(error) };
    const code = await Promise.race([child.exited, Bun.sleep(EXIT_GRACE_MS)]);
    if (typeof code !== "number") return { failure: failure("crashed", messageOf(error)) };
    return { failure: unexplained({ code, stderr: await child.stderr }) };
  } finally {
    turn.signal.removeEventListener("abort", onAbort);
    stopWatching?.();
    await child.stop();
  }
}

function streamOf({ stdin, stdout }: AgentProcess): Stream {
  const input = new WritableStream<Uint8Array>({
    async write(bytes) {
      await Promise.all([stdin?.write(bytes), stdin?.flush()]);
    },
  });
  return ndJsonStream(input, stdout);
}

function failureOf({ code, message, data }: RequestError): Failure {
  // Gemini's code is the HTTP status. Qwen's message is "Internal error", with the cause in its data.
  const details = data && typeof data === "object" && "details" in data ? data.details : undefined;
  const cause = typeof details === "string" ? details : `${message} ${data ? JSON.stringify(data) : ""}`;
  if (/empty response/i.test(cause)) return failure("empty", cause);
  const found = classifyFailure(cause, code >= 400 && code < 600 ? code : undefined);
  return code === AUTH_REQUIRED && found.kind === "crashed" ? { ...found, kind: "auth" } : found;
}

class Session {
  readonly cutShort = Promise.withResolvers<Outcome>();
  retrying: Failure | undefined;
  private readonly transcript: Transcript;
  /** False while a resumed session replays its earlier answers. */
  private prompted = false;
  private refused = false;

  constructor(
    private readonly turn: Turn,
    private readonly dialect: Dialect,
  ) {
    this.transcript = new Transcript((event) => {
      this.retrying = undefined;
      turn.onEvent(event);
    });
  }

  /** One short wait often helps. After that the panel can do better than the CLI's minutes of retrying. */
  onRetry({ cause, failures, delayMs = 0 }: Retry): void {
    this.retrying = cause;
    if (failures > 1 || delayMs > RETRY_PATIENCE_MS) this.cutShort.resolve({ failure: withStatedWait(cause, delayMs) });
    else this.turn.onEvent({ type: "activity", detail: `retrying: ${cause.message}` });
  }

  converse(stream: Stream): Promise<Outcome> {
    const { transcript, dialect } = this;
    return client({ name: "godmode" })
      .onNotification("session/update", ({ params: { update } }) => {
        if (!this.prompted) return;
        if (dialect.restartsAnswer?.(update)) transcript.answer = "";
        transcript.add(update);
        const retry = dialect.retryIn?.(update);
        if (retry) this.onRetry(retry);
        if (transcript.answer.length > MAX_ANSWER_LENGTH) {
          this.cutShort.resolve({ failure: failure("crashed", "The answer has no end.") });
        }
      })
      .onRequest("session/request_permission", async ({ params }) => {
        await handlersDone();
        const allowed = isAllowed(transcript.addCall(params.toolCall), this.turn);
        this.refused ||= !allowed;
        return answerWith(allowed, params);
      })
      .connectWith(stream, (agent) => this.ask(agent));
  }

  private async ask(agent: ClientContext): Promise<Outcome> {
    const { transcript, dialect } = this;
    const { sessionId, modelId } = await openSession(agent, this.turn, dialect.selectModel);
    // The SDK can deliver a response ahead of the updates that came before it.
    await handlersDone();
    this.prompted = true;

    let stopReason = await this.prompt(agent, sessionId, this.turn.prompt);
    // Some agents take a refusal as the end of their turn.
    for (let nudges = 0; nudges < MAX_NUDGES && this.refused && !transcript.answer.trim(); nudges++) {
      stopReason = await this.prompt(agent, sessionId, NUDGE);
    }
    if (stopReason === "max_tokens" && !transcript.answer) {
      return { failure: failure("too_large", "The conversation does not fit in the model's context.") };
    }
    if (stopReason !== "end_turn") {
      return { failure: failure("empty", `The agent stopped before it had finished (${stopReason}).`) };
    }
    const printedError = errorInPlaceOfReply(transcript.answer);
    if (printedError) return { failure: printedError };
    const model = transcript.model ?? (modelId && (dialect.modelName?.(modelId) ?? modelId));
    // The cost is the whole session's, so it is this turn's only in a new one.
    const usage = transcript.usage && { ...transcript.usage, cost_usd: this.turn.resume ? undefined : transcript.cost };
    const tokens = transcript.requestTokens.length > 0 ? transcript.requestTokens : [usage?.input_tokens ?? 0];
    return repliedHeadless(
      { text: transcript.answer, usage, conversation: sessionId, model },
      tokens,
      this.turn.access,
    );
  }

  private async prompt(agent: ClientContext, sessionId: string, text: string): Promise<string> {
    this.refused = false;
    const response = await agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }] });
    await handlersDone();
    this.transcript.addResponse(response);
    return response.stopReason;
  }
}

/** A request to the model has failed, and the CLI means to send it again. */
export interface Retry {
  cause: Failure;
  /** How many times in a row it has failed. */
  failures: number;
  delayMs?: number;
}

/** How one CLI is started, and what it says outside the protocol. */
export interface Dialect {
  invocation: Omit<Invocation, "stdin">;
  /** The model to choose through the protocol, for a CLI that is not told by a flag. */
  selectModel?: string;
  /** The model's own name, from the CLI's id for it. */
  modelName?(id: string): string;
  /** Whether the words before this update were a false start. */
  restartsAnswer?(update: SessionUpdate): boolean;
  retryIn?(update: SessionUpdate): Retry | undefined;
  /** For a CLI that retries in silence. Returns the way to stop watching. */
  watchRetries?(onRetry: (retry: Retry) => void): () => void;
}
