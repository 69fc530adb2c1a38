import { setTimeout as sleep } from "node:timers/promises";
import type { Agent, Failure, FailureKind, Outcome } from "../agents/driver.ts";
import { lineageOfModel } from "../agents/lineage.ts";
import { addUsage } from "../agents/usage.ts";
import { appendLog } from "../fleet/logs.ts";
import { agentStates, markUsed, restAgent } from "../store/agent-state.ts";
import { recordCall } from "../store/statistics.ts";
import type { Checkout } from "../workspace/checkout.ts";
import { shownBy } from "../workspace/exclusions.ts";
import { cutPrompt } from "./cut-prompt.ts";
import type { Answer, Question } from "./question.ts";
import type { Run, SeatProgress } from "./run.ts";
import { logSeat, type SeatLogEntry } from "./seat-log.ts";
import type { Candidate } from "./seating.ts";
import { noteIfHeadless, type PaneLease, usesTmux } from "./transport.ts";
import { INTERRUPTED, type TurnRequest, takeTurn } from "./turn.ts";

/** Failures that may pass, each with the pause before its one retry. */
const RETRY_AFTER_MS: Partial<Record<FailureKind, number>> = { rate_limit: 1000, provider: 300, crashed: 0, empty: 0 };
/** A pane that died, or whose agent was already asked twice for its answer, passes the seat on at once. */
const RETRY_IN_PANE_AFTER_MS: typeof RETRY_AFTER_MS = { rate_limit: 300, provider: 300 };
const LONGEST_WAIT_MS = 120_000;

const LOGGED_STATE = {
  working: "WORKING",
  repairing: "WORKING",
  retrying: "RETRYING",
  done: "DONE",
  reused: "DONE",
  failed: "ERRORED",
} satisfies Record<SeatProgress["state"], SeatLogEntry["state"]>;

/** One agent being asked one question. */
interface Asking {
  run: Run;
  question: Question;
  answer: Answer;
  lease?: PaneLease;
}

/** 0 for no limit. */
function timeoutOf({ options, config }: Run, agent: Agent): number {
  return options.timeout ?? agent.timeout ?? config.timeout;
}

/** Undefined if a retry is of no use, as when the server asks for a longer wait than a stand-in would need. */
function pauseBeforeRetry({ kind, resetsAt = 0 }: Failure, { run, answer, lease }: Asking): number | undefined {
  const usual = (lease ? RETRY_IN_PANE_AFTER_MS : RETRY_AFTER_MS)[kind];
  const stated = resetsAt - Date.now();
  const longest = Math.min(LONGEST_WAIT_MS, timeoutOf(run, answer.agent) * 1000 || LONGEST_WAIT_MS);
  return usual === undefined || stated > longest ? undefined : Math.max(usual, stated);
}

async function callAgent({ run, question, answer, lease }: Asking, prompt: string, cwd?: string): Promise<Outcome> {
  const { config } = run;
  const { agent } = answer;
  const startedAt = Date.now();
  let written = "";
  const request: TurnRequest = {
    prompt,
    cwd,
    role: question.role,
    env: question.env,
    access: question.access ?? "read",
    allowCommands: config.allow_commands,
    isShown: shownBy(config.exclude),
    sandbox: config.sandbox,
    scratchIn: run.scratch,
    timeoutSeconds: timeoutOf(run, agent),
    resume: question.resume,
    onEvent(event) {
      run.progress.activity(answer.label, event.type === "text" ? "writing" : event.detail);
      if (event.type === "text") written += event.text;
      question.onEvent?.(event);
    },
  };
  const outcome = lease
    ? await (await import("./pane-turn.ts")).takePaneTurn(run, answer, lease, { ...request, topic: question.topic })
    : await takeTurn(run, agent, request);

  const { reply } = outcome;
  const failure = outcome.failure ?? cutPrompt(agent, prompt, outcome.reply.promptTokens);
  const said = reply?.text ?? written;
  if (failure && said.trim()) answer.unfinished.push(said);
  answer.usage = addUsage(answer.usage, reply?.usage ?? null);
  if (reply?.model) {
    answer.model = reply.model;
    if (!config.agents[agent.name]?.lineage) answer.lineage = lineageOfModel(reply.model) ?? answer.lineage;
  }
  if (run.signal.aborted && failure) return { failure };
  markUsed(run.db, agent.name, failure?.kind === "quota");
  if (failure?.kind === "quota" && failure.resetsAt) restAgent(run.db, agent.name, failure.resetsAt);
  recordCall(run.db, {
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
  return failure ? { failure } : outcome;
}

function show({ run, question, answer, lease }: Asking, state: SeatProgress["state"], detail?: string): void {
  const { agent, label, lineage } = answer;
  run.progress.seat({ label, lineage, state, detail });
  const transport = usesTmux(run, agent, question) ? "tmux" : "headless";
  const shown = (state === "failed" && lease?.trouble) || LOGGED_STATE[state];
  logSeat(run.dir, { label, agent: agent.name, lineage, transport, state: shown, detail });
}

/** A turn, one retry if it fails in a way that may pass, and one repair if the reply needs it. */
async function converse(asking: Asking, prompt: string): Promise<void> {
  const { run, question, answer, lease } = asking;
  const { signal } = run;
  const touched = new Set<string>();
  // Each turn takes its place anew, so that it starts from the snapshot whatever the last one did.
  const turn = async (text: string): Promise<Outcome> => {
    let place: Checkout | undefined;
    try {
      place = await question.place?.(answer.agent, lease?.slot.checkout);
      return await callAgent(asking, text, place?.dir);
    } catch (error) {
      if (!signal.aborted) throw error;
      return { failure: INTERRUPTED };
    } finally {
      for (const path of (await place?.release().catch(() => [])) ?? []) touched.add(path);
      answer.touched = [...touched];
    }
  };

  noteIfHeadless(run, answer.agent, question);
  show(asking, "working");
  let { reply, failure } = await turn(prompt);
  const pause = failure && pauseBeforeRetry(failure, asking);
  // A writer that said nothing may still have done its work.
  const mayBeDone = question.access === "write" && failure?.kind === "empty";
  if (failure && pause !== undefined && !mayBeDone && !question.resume && !signal.aborted) {
    show(asking, "retrying", failure.kind);
    appendLog(run.dir, "error-retries", answer.agent.name, "retry", `${failure.kind}: ${failure.message}`);
    await sleep(pause, undefined, { signal }).catch(() => {});
    ({ reply, failure } = signal.aborted ? { reply: undefined, failure: INTERRUPTED } : await turn(prompt));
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

function restingFailure(run: Run, agent: Candidate): Failure | null {
  const resetsAt = agentStates(run.db).get(agent.name)?.restUntil ?? 0;
  // Naming an agent overrules its rest.
  if (agent.named || resetsAt <= Date.now()) return null;
  return { kind: "quota", message: `Resting until ${new Date(resetsAt).toISOString()}.`, resetsAt };
}

/** One agent, start to finish: its stored reply if one fits, or else its turns. */
export async function askAgent(
  run: Run,
  agent: Candidate,
  seat: string,
  question: Question,
  lease?: PaneLease,
): Promise<Answer> {
  const startedAt = Date.now();
  const { stored } = question;
  const answer: Answer = {
    agent,
    seat,
    label: question.label?.(agent) ?? agent.name,
    lineage: agent.lineage,
    model: agent.model ?? null,
    texts: [],
    unfinished: [],
    failure: null,
    usage: null,
    milliseconds: 0,
    touched: [],
    reused: Boolean(stored),
    ...stored,
  };
  const asking = { run, question, answer, lease };
  if (!stored) {
    const prompt = restingFailure(run, agent) ?? question.prompt(agent);
    if (typeof prompt === "string") await converse(asking, prompt);
    else answer.failure = prompt;
  }
  answer.milliseconds = Date.now() - startedAt;
  if (answer.failure) show(asking, "failed", `${answer.failure.kind}: ${answer.failure.message}`);
  else show(asking, stored ? "reused" : "done");
  return answer;
}
