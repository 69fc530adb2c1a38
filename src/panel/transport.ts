import type { Agent } from "../agents/driver.ts";
import { DRIVERS } from "../agents/registry.ts";
import { Patrol } from "../fleet/patrol.ts";
import { Station, stopAbandonedTurns } from "../fleet/station.ts";
import { findTmux } from "../fleet/tmux.ts";
import type { Run } from "../store/runs.ts";
import type { Lock } from "../system/lock.ts";
import { post } from "./board.ts";
import type { Panel, Question } from "./panel.ts";

const QUEUE_POLL_MS = 200;

/** A pane that one seat has to itself. */
export interface Booking {
  station: Station;
  lock: Lock;
  patrol: Patrol;
  /** What stopped the agent, where that says more than its failure. */
  trouble?: "DEAD" | "POPUP-STUCK";
}

/** What the seats of one run share. */
interface Shared {
  patrol: Patrol;
  /** Why the run cannot go ahead. */
  refusal?: unknown;
}

const SHARED = new WeakMap<Run, Shared>();

function sharedBy({ run, session }: Panel): Shared {
  let shared = SHARED.get(run);
  if (!shared) {
    stopAbandonedTurns(session.paths);
    shared = { patrol: new Patrol() };
    SHARED.set(run, shared);
  }
  return shared;
}

function wantsTmux({ session, config }: Panel, agent: Agent): boolean {
  return Boolean(session.tmux) || (agent.transport ?? config.transport) === "tmux";
}

export function usesTmux(panel: Panel, agent: Agent, question: Pick<Question, "access">): boolean {
  return wantsTmux(panel, agent) && question.access !== "write" && DRIVERS[agent.cli].tui !== undefined;
}

export function noteIfHeadless(panel: Panel, agent: Agent, question: Question): void {
  if (!wantsTmux(panel, agent) || usesTmux(panel, agent, question)) return;
  const why = question.access === "write" ? "an agent in tmux may only read" : "it has no interactive mode";
  panel.session.progress.note(`${agent.name} runs headless: ${why}`);
}

/** Seats are asked together. If one of them needs tmux and there is none, all refuse before any agent is called. */
export async function checkTransport(panel: Panel, agents: Agent[], question: Question): Promise<void> {
  const shared = sharedBy(panel);
  try {
    if (agents.some((agent) => usesTmux(panel, agent, question))) findTmux(panel.session);
  } catch (error) {
    shared.refusal = error;
  }
  await Promise.resolve();
  if (shared.refusal) throw shared.refusal;
}

/** The first of `agents` that is free, after a wait if all are busy. Without a booking once the run is cancelled. */
export async function firstFree(
  panel: Panel,
  agents: [Agent, ...Agent[]],
  question: Question,
): Promise<{ agent: Agent; booking?: Booking }> {
  const { session, run } = panel;
  const [first] = agents;
  for (let queued = false; !session.signal.aborted; queued = true) {
    for (const agent of agents) {
      if (!usesTmux(panel, agent, question) || question.recall?.(agent)) return { agent };
      const station = Station.of(session.paths, agent.name);
      const lock = station.claim();
      if (lock) return { agent, booking: { station, lock, patrol: sharedBy(panel).patrol } };
    }
    if (!queued) {
      const label = question.label?.(first) ?? first.name;
      session.progress.note(`${label} waits for its pane, which is busy`);
      post(run.dir, { label, agent: first.name, lineage: first.lineage, transport: "tmux", state: "QUEUED" });
    }
    await Bun.sleep(QUEUE_POLL_MS);
  }
  return { agent: first };
}
