import type { Database } from "bun:sqlite";
import { availabilityOf } from "../agents/availability.ts";
import { listAgents } from "../agents/roster.ts";
import type { Config } from "../config/schema.ts";
import { rankLineages } from "../panel/seating.ts";
import { agentStates, markUsed } from "../store/agent-state.ts";
import { openTasks, roundsOf } from "../store/tasks.ts";
import type { Machine } from "../system/machine.ts";
import type { PastRound, RoundDetails } from "./rounds.ts";

export interface WorkState {
  last_task_id: string | null;
  /** Of each open task: its last code round, or its last plan round before there is code. */
  last_round: Record<string, number>;
  last_agents: string[];
}

export function workState(db: Database, repo: string): WorkState {
  const tasks = openTasks(db, repo).map(({ id, name }) => {
    const last = (stage: string): PastRound | undefined => roundsOf<RoundDetails>(db, id, stage).at(-1);
    return { name, round: last("code") ?? last("plan") };
  });
  return {
    last_task_id: tasks[0]?.name ?? null,
    last_round: Object.fromEntries(tasks.flatMap(({ name, round }) => (round ? [[name, round.number]] : []))),
    last_agents:
      tasks.find(({ round }) => round?.details.panel.length)?.round?.details.panel.map(({ agent }) => agent) ?? [],
  };
}

export interface Picks {
  /** By lineage; null where it has nobody who can serve. */
  picked: Record<string, string | null>;
  disabled: string[];
}

/** One ready agent for each lineage. Being picked counts as use, so that peers take turns. */
export async function pickAgents(machine: Machine, db: Database, config: Config, exclude: string[]): Promise<Picks> {
  const states = agentStates(db);
  const availabilities = await Promise.all(
    listAgents(machine, config).map((agent) => availabilityOf(machine, agent, states.get(agent.name)?.restUntil)),
  );
  const ready = new Set(availabilities.filter(({ state }) => state === "ready").map(({ agent }) => agent.name));
  const known = availabilities.map(({ agent }) => agent).filter(({ lineage }) => lineage);
  const picks: Picks = { picked: {}, disabled: [] };
  for (const { name: lineage, agents } of rankLineages(known, { states, now: Date.now(), keep: [] })) {
    const agent = agents.find(({ name }) => ready.has(name) && !exclude.includes(name));
    if (agents.every(({ disabled }) => disabled)) picks.disabled.push(lineage);
    else picks.picked[lineage] = agent?.name ?? null;
    if (agent) markUsed(db, agent.name, false);
  }
  return picks;
}
