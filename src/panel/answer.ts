import type { Agent, Failure, FailureKind, Outcome } from "../agents/driver.ts";
import { lineageOfModel } from "../agents/lineage.ts";
import { appendLog } from "../fleet/logs.ts";
import { agentStates, markUsed, restAgent } from "../store/agent-state.ts";
import { recordCall } from "../store/calls.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { type BoardEntry, post } from "./board.ts";
import type { Answer, Panel, Question } from "./panel.ts";
import type { SeatProgress } from "./session.ts";
import { type Booking, noteIfHeadless, usesTmux } from "./transport.ts";
import { INTERRUPTED, type TurnRequest, takeTurn } from "./turn.ts";
import { addUsage } from "./usage.ts";

/** Failures that may pass, each with the pause before its one retry. */
const RETRY_AFTER_MS: Partial<Record<FailureKind, number>> = { rate_limit: 1000, provider: 300, crashed: 0, empty: 0 };
/** A pane that died, or whose agent was already asked twice for its answer, passes the seat on at once. */
const RETRY_IN_PANE_AFTER_MS: typeof RETRY_AFTER_MS = { rate_limit: 300, provider: 300 };

const ON_BOARD = {
  working: "WORKING",
  repairing: "WORKING",
  retrying: "RETRYING",
  done: "DONE",
  reused: "DONE",
  failed: "ERRORED",
} satisfies Record<SeatProgress["state"], BoardEntry["state"]>;

/** One agent being asked one question. */
interface Asking {
  panel: Panel;
  question: Question;
  answer: Answer;
  booking?: Booking;
}

async function callAgent({ panel, question, answer, booking }: Asking, prompt: string, cwd?: string): Promise<Outcome> {
  const { session, run, config } = panel;
  const { agent } = answer;
  const startedAt = Date.now();
  const request: TurnRequest = {
    prompt,
    cwd,
    role: question.role,
    env: question.env,
    access: question.access ?? "read",
    allowCommands: config.allow_commands,
    scratchIn: run.scratch,
    timeoutSeconds: session.timeout ?? agent.timeout ?? config.timeout,
    resume: question.resume,
    onEvent(event) {
      session.progress.activity(answer.label, event.type === "text" ? "writing" : event.detail);
      question.onEvent?.(event);
    },
  };
  const outcome = booking
    ? await (await import("./pane-turn.ts")).takePaneTurn(panel, answer, booking, { ...request, topic: question.topic })
    : await takeTurn(session, agent, request);

  const { reply, failure } = outcome;
  answer.usage = addUsage(answer.usage, reply?.usage ?? null);
  if (reply?.model) {
    answer.model = reply.model;
    if (!config.agents[agent.name]?.lineage) answer.lineage = lineageOfModel(reply.model) ?? answer.lineage;
  }
  if (session.signal.aborted && failure) return outcome;
  markUsed(session.db, agent.name, failure?.kind === "quota");
  if (failure?.kind === "quota" && failure.resetsAt) restAgent(session.db, agent.name, failure.resetsAt);
  recordCall(session.db, {
    run: run.id,
    agent: agent.name,
    lineage: answer.lineage,
    model: answer.model,
    role: question.role,
    failure: failure?.kind ?? null,
    started_at: startedAt,
    milliseconds: Date.now() - startedAt,
    input_tokens: reply?.usage?.input_tokens ?? null,
    output_tokens: reply?.usage?.output_tokens ?? null,
    cost_usd: reply?.usage?.cost_usd ?? null,
  });
  return outcome;
}

function show({ panel, question, answer, booking }: Asking, state: SeatProgress["state"], detail?: string): void {
  const { agent, label, lineage } = answer;
  panel.session.progress.seat({ label, lineage, state, detail });
  const transport = usesTmux(panel, agent, question) ? "tmux" : "headless";
  const shown = (state === "failed" && booking?.trouble) || ON_BOARD[state];
  post(panel.run.dir, { label, agent: agent.name, lineage, transport, state: shown, detail });
}

/** A turn, one retry if it fails in a way that may pass, and one repair if the reply needs it. */
async function converse(asking: Asking, prompt: string): Promise<void> {
  const { panel, question, answer, booking } = asking;
  const { signal } = panel.session;
  const touched = new Set<string>();
  // Each turn takes its place anew, so that it starts from the snapshot whatever the last one did.
  const turn = async (text: string): Promise<Outcome> => {
    let place: Checkout | undefined;
    try {
      place = await question.place?.(answer.agent, booking?.station.checkout);
      return await callAgent(asking, text, place?.dir);
    } catch (error) {
      if (!signal.aborted) throw error;
      return { failure: INTERRUPTED };
    } finally {
      for (const path of (await place?.release().catch(() => [])) ?? []) touched.add(path);
      answer.touched = [...touched];
    }
  };

  noteIfHeadless(panel, answer.agent, question);
  show(asking, "working");
  let { reply, failure } = await turn(prompt);
  const pause = failure && (booking ? RETRY_IN_PANE_AFTER_MS : RETRY_AFTER_MS)[failure.kind];
  // A writer that said nothing may still have done its work.
  const mayBeDone = question.access === "write" && failure?.kind === "empty";
  if (failure && pause !== undefined && !mayBeDone && !question.resume && !signal.aborted) {
    show(asking, "retrying", failure.kind);
    appendLog(panel.run.dir, "error-retries", answer.agent.name, "retry", `${failure.kind}: ${failure.message}`);
    await Bun.sleep(pause);
    ({ reply, failure } = await turn(prompt));
  }
  answer.failure = failure ?? null;
  if (!reply) return;

  answer.texts = [reply.text];
  answer.conversation = reply.conversation;
  const repair = signal.aborted ? null : await question.repair?.(reply.text, answer.agent);
  if (!repair) return;
  show(asking, "repairing");
  const repaired = await turn(repair);
  if (repaired.reply) answer.texts.push(repaired.reply.text);
}

function restingFailure({ session }: Panel, agent: Agent): Failure | null {
  const resetsAt = agentStates(session.db).get(agent.name)?.restUntil ?? 0;
  // Naming an agent overrules its rest.
  if (session.agents || resetsAt <= Date.now()) return null;
  return { kind: "quota", message: `Resting until ${new Date(resetsAt).toISOString()}.`, resetsAt };
}

/** One agent, start to finish: its stored reply if one fits, or else its turns. */
export async function askAgent(
  panel: Panel,
  agent: Agent,
  seat: string,
  question: Question,
  booking?: Booking,
): Promise<Answer> {
  const startedAt = Date.now();
  const recalled = question.recall?.(agent);
  const answer: Answer = {
    agent,
    seat,
    label: question.label?.(agent) ?? agent.name,
    lineage: agent.lineage,
    model: agent.model ?? null,
    texts: [],
    failure: null,
    usage: null,
    milliseconds: 0,
    touched: [],
    reused: Boolean(recalled),
    ...recalled,
  };
  const asking = { panel, question, answer, booking };
  if (!recalled) {
    const prompt = restingFailure(panel, agent) ?? question.prompt(agent);
    if (typeof prompt === "string") await converse(asking, prompt);
    else answer.failure = prompt;
  }
  answer.milliseconds = Date.now() - startedAt;
  await question.onAnswer?.(answer);
  if (answer.failure) show(asking, "failed", `${answer.failure.kind}: ${answer.failure.message}`);
  else show(asking, recalled ? "reused" : "done");
  return answer;
}
