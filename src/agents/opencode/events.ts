import * as v from "valibot";
import { messageOf } from "../../system/errors.ts";
import { parseJson } from "../../system/json.ts";
import { repliedWhole } from "../compaction.ts";
import type { Failure, Outcome } from "../driver.ts";
import { failure } from "../failure.ts";
import { RETRY_PATIENCE_MS, withStatedWait } from "../headless.ts";
import { readLines } from "../lines.ts";
import { type Pane, type TuiEvent, turnEnded } from "../tui.ts";
import { callServer, readLink } from "./server.ts";
import { Fault, failureOf, inputTokens, retryCause, Spending, totalUsage } from "./transcript.ts";

const STREAM_LIMITS = { maxLineBytes: 32_000_000, maxBytes: Infinity, maxLines: Infinity };
const ABORTED = "MessageAbortedError";

const text = v.nullish(v.string(), "");
const count = v.nullish(v.number(), 0);
const Status = v.object({ type: text, message: text, attempt: count, next: count });

const Event = v.variant("type", [
  v.object({ type: v.literal("session.status"), properties: v.object({ sessionID: text, status: Status }) }),
  v.object({ type: v.literal("session.error"), properties: v.object({ sessionID: text, error: Fault }) }),
]);

const Messages = v.array(
  v.object({
    info: v.object({
      role: text,
      finish: text,
      providerID: text,
      modelID: text,
      error: v.optional(Fault),
      ...Spending.entries,
    }),
    parts: v.array(v.object({ type: text, text })),
  }),
);

function paneFailure(fault: v.InferOutput<typeof Fault>): Failure {
  const found = failureOf(fault);
  const advice = "If a plugin logs OpenCode in, run it headless: a pane loads none.";
  return found.kind === "auth" ? failure("auth", `${advice} ${found.message}`) : found;
}

/** Undefined for a turn that was interrupted. */
function outcomeOf(messages: v.InferOutput<typeof Messages>): Outcome | undefined {
  const steps = messages.slice(messages.findLastIndex(({ info }) => info.role === "user") + 1);
  const last = steps.at(-1);
  if (!last || last.info.error?.name === ABORTED) return undefined;
  const { error, finish, providerID, modelID } = last.info;
  if (error) return { failure: paneFailure(error) };
  if (finish !== "stop") return { failure: failure("empty", `The answer was cut short (${finish}).`) };
  const spent = steps.map(({ info }) => info);
  const reply = {
    text: last.parts.flatMap((part) => (part.type === "text" ? [part.text] : [])).join("\n"),
    usage: totalUsage(spent),
    model: `${providerID}/${modelID}`,
  };
  return repliedWhole(reply, spent.map(inputTokens), "file");
}

/** Follows the turns of a pane's session. OpenCode repeats each status, but a turn starts and ends once. */
class TurnWatcher {
  private phase: "idle" | "busy" | "failed" = "idle";
  private firstRetry = 0;

  constructor(
    private readonly pane: Pane,
    private readonly onEvent: (event: TuiEvent) => void,
  ) {}

  onLine(line: string): void {
    const event = parseJson(Event, line.replace(/^data:/, ""));
    if (!event || event.properties.sessionID !== readLink(this.pane).session) return;
    if (event.type === "session.status") this.onStatus(event.properties.status, event.properties.sessionID);
    else if (event.properties.error.name !== ABORTED) this.fail(paneFailure(event.properties.error));
  }

  fail(cause: Failure): void {
    if (this.phase !== "failed") this.onEvent({ type: "failure", failure: cause });
    this.phase = "failed";
  }

  private onStatus(status: v.InferOutput<typeof Status>, session: string): void {
    if (status.type === "retry") {
      if (status.attempt === 1) this.firstRetry = Date.now();
      const cause = retryCause(status.message);
      if (cause.kind === "quota" || status.next - this.firstRetry > RETRY_PATIENCE_MS)
        this.fail(withStatedWait(cause, status.next - Date.now()));
    } else if (status.type === "idle") {
      if (this.phase === "busy") this.reportEnd(session).catch((error) => this.fail(lost(error)));
      this.phase = "idle";
    } else if (this.phase === "idle") {
      this.phase = "busy";
      this.onEvent({ type: "received" });
    }
  }

  private async reportEnd(session: string): Promise<void> {
    const response = await callServer(this.pane, `/session/${session}/message`);
    const outcome = outcomeOf(v.parse(Messages, await response.json()));
    if (outcome) this.onEvent(turnEnded(outcome));
  }
}

function lost(error: unknown): Failure {
  return failure("crashed", `Lost touch with OpenCode: ${messageOf(error)}`);
}

/** Resolves once the event stream is open. */
export async function listenToServer(
  pane: Pane,
  onEvent: (event: TuiEvent) => void,
  signal: AbortSignal,
): Promise<void> {
  const turns = new TurnWatcher(pane, (event) => signal.aborted || onEvent(event));
  const { body } = await callServer(pane, "/event", { signal });
  if (!body) throw new Error("OpenCode has no event stream.");
  const onEnd = (cause: unknown): void => turns.fail(lost(cause));
  readLines(body, STREAM_LIMITS, (line) => turns.onLine(line)).then(() => onEnd("its event stream ended."), onEnd);
}
