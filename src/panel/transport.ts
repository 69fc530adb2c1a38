import type { Agent } from "../agents/driver.ts";
import { DRIVERS } from "../agents/registry.ts";
import { PaneSlot, stopAbandonedTurns } from "../fleet/pane-slot.ts";
import { PaneWatcher } from "../fleet/pane-watcher.ts";
import { findTmux } from "../fleet/tmux.ts";
import type { Lock } from "../system/lock.ts";
import type { Paths } from "../system/paths.ts";
import type { Question } from "./question.ts";
import type { Run } from "./run.ts";
import { logSeat } from "./seat-log.ts";
import type { Candidate } from "./seating.ts";

const QUEUE_POLL_MS = 200;

/** A pane that one seat has to itself. */
export interface PaneLease {
  slot: PaneSlot;
  lock: Lock;
  watcher: PaneWatcher;
  /** What stopped the agent, where that says more than its failure. */
  trouble?: "DEAD" | "POPUP-STUCK";
}

/** What decides whether, and under which name, a seat waits for a pane. */
export interface SeatNeed extends Pick<Question, "access" | "label"> {
  /** The agent's stored replies cover it all, so it needs no pane. */
  isAnswered?(agent: Candidate): boolean;
}

function wantsTmux({ options, config }: Pick<Run, "options" | "config">, agent: Agent): boolean {
  return Boolean(options.tmux) || (agent.transport ?? config.transport) === "tmux";
}

function whyHeadless(
  { env }: Pick<Run, "env">,
  agent: Agent,
  { access }: Pick<Question, "access">,
): string | undefined {
  const driver = DRIVERS[agent.cli];
  if (access === "write") return "an agent in tmux may only read";
  return driver.tui ? driver.whyHeadless?.({ ...env, ...agent.env }) : "it has no interactive mode";
}

export function usesTmux(
  run: Pick<Run, "options" | "config" | "env">,
  agent: Agent,
  question: Pick<Question, "access">,
): boolean {
  return wantsTmux(run, agent) && !whyHeadless(run, agent, question);
}

export function noteIfHeadless(run: Run, agent: Agent, question: Question): void {
  const why = wantsTmux(run, agent) && whyHeadless(run, agent, question);
  if (why) run.progress.note(`${agent.name} runs headless: ${why}`);
}

/** Seats are asked together. If one of them needs tmux and there is none, all refuse before any agent is called. */
export async function checkTransport(run: Run, agents: Agent[], question: SeatNeed): Promise<void> {
  const shared = run.panes();
  try {
    if (agents.some((agent) => usesTmux(run, agent, question))) findTmux(run);
  } catch (error) {
    shared.refusal = error;
  }
  await Promise.resolve();
  if (shared.refusal) throw shared.refusal;
}

/** The first of `agents` that is free, after a wait if all are busy. Without a lease once the run is cancelled. */
export async function firstFree(
  run: Run,
  agents: [Candidate, ...Candidate[]],
  question: SeatNeed,
): Promise<{ agent: Candidate; lease?: PaneLease }> {
  const [first] = agents;
  for (let queued = false; !run.signal.aborted; queued = true) {
    for (const agent of agents) {
      if (!usesTmux(run, agent, question) || question.isAnswered?.(agent)) return { agent };
      const slot = PaneSlot.of(run.paths, agent.name);
      const lock = slot.claim();
      if (lock) return { agent, lease: { slot, lock, watcher: run.panes().watcher } };
    }
    if (!queued) {
      const label = question.label?.(first) ?? first.name;
      run.progress.note(`${label} waits for its pane, which is busy`);
      logSeat(run.dir, { label, agent: first.name, lineage: first.lineage, transport: "tmux", state: "QUEUED" });
    }
    await Bun.sleep(QUEUE_POLL_MS);
  }
  return { agent: first };
}

/** What the seats of one run share of tmux. */
export interface Panes {
  watcher: PaneWatcher;
  /** Why the run cannot go ahead. */
  refusal?: unknown;
}

export function openPanes(paths: Paths): Panes {
  stopAbandonedTurns(paths);
  return { watcher: new PaneWatcher() };
}
