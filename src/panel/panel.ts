import type { Agent, AgentEvent, Failure, FailureKind, Outcome, Usage } from "../agents/driver.ts";
import { lineageOfModel } from "../agents/lineage.ts";
import type { Config } from "../config/schema.ts";
import { appendLog } from "../fleet/logs.ts";
import { agentStates, markUsed, restAgent } from "../store/agent-state.ts";
import { recordCall } from "../store/calls.ts";
import type { Run } from "../store/runs.ts";
import type { Env } from "../system/environment.ts";
import type { Place as PaneFolder } from "../workspace/restore.ts";
import { type BoardEntry, post } from "./board.ts";
import type { Seat } from "./seating.ts";
import type { SeatProgress, Session } from "./session.ts";
import { type Booking, checkTransport, firstFree, noteIfHeadless, usesTmux } from "./transport.ts";
import { INTERRUPTED, type TurnRequest, takeTurn } from "./turn.ts";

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

export interface Panel {
  session: Session;
  run: Run;
  config: Config;
  /** Taken, first come first served, by seats with nobody left. */
  spares: Seat[];
}

export interface Place {
  dir: string;
  /** Returns the paths that the agent touched. */
  release(): Promise<string[]>;
}

export interface Question {
  role: string;
  /** `read` by default. A writer always runs headless. */
  access?: "read" | "write";
  /** Tells apart the seats of an agent that has several; its name by default. */
  label?(agent: Agent): string;
  /** A failure here, such as a pack past the agent's limit, passes the seat on. */
  prompt(agent: Agent): string | Failure;
  /** Where the agent works; an empty folder by default. An agent in tmux cannot move: fill `at` for it. */
  place?(agent: Agent, at?: PaneFolder): Promise<Place | undefined>;
  /** An agent in tmux keeps its conversation while this, the role and `env` stay the same. By default, for one run. */
  topic?: string;
  env?: Env;
  /** The `conversation` of an earlier answer. A failure is then not retried: the caller can replay instead. */
  resume?: string;
  onEvent?(event: AgentEvent): void;
  /** What this agent said before to exactly this question. */
  recall?(agent: Agent): Pick<Answer, "texts" | "lineage" | "model"> | null;
  /** The prompt for one more turn, if the reply needs repair. */
  repair?(text: string, agent: Agent): Promise<string | null>;
  /** Called as each agent finishes, so that nothing is lost to a later interruption. */
  onAnswer?(answer: Answer): Promise<void>;
}

/** What came of asking one agent. */
export interface Answer {
  agent: Agent;
  seat: string;
  label: string;
  /** Of the model that really answered, where the CLI says. */
  lineage: string | null;
  model: string | null;
  /** The reply, then its repair if there was one. Empty after a failure. */
  texts: string[];
  failure: Failure | null;
  usage: Usage | null;
  milliseconds: number;
  touched: string[];
  reused: boolean;
  /** The CLI's id for resuming. */
  conversation?: string;
}

export function addUsage(sum: Usage | null, turn: Usage | undefined): Usage | null {
  if (!sum || !turn) return turn ?? sum;
  const total = { ...sum };
  for (const key of Object.keys(turn) as (keyof Usage)[]) total[key] = (sum[key] ?? 0) + (turn[key] ?? 0);
  return total;
}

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
  answer.usage = addUsage(answer.usage, reply?.usage);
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
    let place: Place | undefined;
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

async function askAgent(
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

function logFailure({ run }: Panel, { agent, failure }: Answer, response: string): void {
  appendLog(run.dir, "error-retries", agent.name, response, `${failure?.kind}: ${failure?.message}`);
}

/** Asks the seat's agents in turn, then spares, until one replies. Returns an answer for each that was asked. */
export async function askSeat(panel: Panel, seat: Seat, question: Question): Promise<Answer[]> {
  const answers: Answer[] = [];
  const everyone = [seat, ...panel.spares].flatMap(({ agents }) => agents);
  await checkTransport(panel, everyone, question);
  for (let bench: Seat | undefined = seat; bench; bench = panel.spares.shift()) {
    for (let [next, ...peers] = bench.agents; next; ) {
      const { agent, booking } = await firstFree(panel, [next, ...peers], question);
      [next, ...peers] = [next, ...peers].filter((other) => other !== agent);
      const failed = answers.at(-1);
      if (failed) logFailure(panel, failed, `swap to ${agent.name}`);
      const answer = await askAgent(panel, agent, seat.name, question, booking).finally(() => booking?.lock.release());
      answers.push(answer);
      if (!answer.failure || panel.session.signal.aborted) return answers;
    }
  }
  const last = answers.at(-1);
  if (last) logFailure(panel, last, "no stand-in");
  return answers;
}
