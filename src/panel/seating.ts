import type { Database } from "bun:sqlite";
import type { Agent } from "../agents/driver.ts";
import { DRIVERS } from "../agents/registry.ts";
import { identify, listAgents, namedAgents } from "../agents/roster.ts";
import type { Config } from "../config/schema.ts";
import { type AgentState, agentStates, isResting } from "../store/agent-state.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { HOUR_MS } from "../system/time.ts";

export const UNKNOWN_LINEAGE = "unknown";
const USUAL_LINEAGES = 3;
export const DEFAULT_PRIORITY = 100;
/** How long an agent that ran out of quota, and named no reset time, goes to the back of the queue. */
const COOLING_MS = HOUR_MS;

export interface Candidate extends Agent {
  /** The user asked for it by name, which overrules its rest. */
  named: boolean;
  resting: boolean;
  seesFiles: boolean;
  runsTests: boolean;
}

/** The agents in `named` (as typed), or else all that are enabled, each with its lineage settled. Never empty. */
export async function availableAgents(
  context: Machine & { db: Database },
  config: Config,
  named?: string,
): Promise<Candidate[]> {
  const known = named ? namedAgents(context, config, named) : listAgents(context, config);
  const enabled = known.filter((agent) => !agent.disabled);
  if (enabled.length === 0) throw noAgent(known[0]);
  const states = agentStates(context.db);
  return Promise.all(
    enabled.map(async (agent) => {
      const { seesFiles, runsTests = false } = DRIVERS[agent.cli];
      const resting = isResting(states.get(agent.name));
      return { ...(await identify(context, agent)), named: Boolean(named), resting, seesFiles, runsTests };
    }),
  );
}

function noAgent(disabled: Agent | undefined): GodmodeError {
  const [message, hint] = disabled
    ? ["Every agent is disabled.", `Enable one with: godmode agents enable ${disabled.name}`]
    : [
        "No agent is installed: claude, codex, gemini, qwen and opencode are not on PATH, and none is configured.",
        "Run godmode doctor to see how to add one, or godmode demo to watch a review without any.",
      ];
  return new GodmodeError("agents.none", message, hint, Exit.noVerdict);
}

export interface Seat<Who = Candidate> {
  /** The lineage that the seat was given to. A stand-in of another lineage does not change it. */
  name: string;
  /** Who is asked, in order, until one answers. */
  agents: Who[];
}

export interface Lineup {
  seats: Seat[];
  /** Lineages that may stand in for a seat with nobody left. */
  spares: Seat[];
}

export interface RankingState {
  states: Map<string, AgentState>;
  now: number;
  /** Who to keep if they can serve, most wanted first. */
  keep: { agent: string; seat: string }[];
}

/** Agents grouped by lineage, the groups and their members in the order that they should be asked. */
export function rankLineages<Who extends Agent>(agents: Who[], { states, now, keep }: RankingState): Seat<Who>[] {
  const position = (index: number): number => (index < 0 ? keep.length : index);
  const rank = (agent: Agent): number[] => {
    const { restUntil = 0, exhaustedAt = 0, lastUsed = 0 } = states.get(agent.name) ?? {};
    return [
      Number(restUntil > now),
      position(keep.findIndex(({ seat }) => seat === agent.lineage)),
      Number(exhaustedAt > now - COOLING_MS),
      position(keep.findIndex((kept) => kept.agent === agent.name)),
      agent.priority ?? DEFAULT_PRIORITY,
      lastUsed,
    ];
  };
  const ordered = agents.toSorted((a, b) => {
    const other = rank(b);
    return rank(a).reduce((order, value, index) => order || value - (other[index] ?? 0), 0);
  });
  const groups = Map.groupBy(ordered, (agent) => agent.lineage ?? UNKNOWN_LINEAGE);
  return [...groups].map(([name, members]) => ({ name, agents: members }));
}

export interface QuorumRule {
  lineages: number | "auto";
  author: string | null;
  selfReview: boolean;
}

/** The lineages whose pass counts. An unknown one could be any other, so it counts only when it stands alone. */
export function countable(lineages: string[], { author, selfReview }: Omit<QuorumRule, "lineages">): string[] {
  const distinct = [...new Set(lineages)].filter((lineage) => selfReview || lineage !== author);
  const known = distinct.filter((lineage) => lineage !== UNKNOWN_LINEAGE);
  return known.length > 0 || (author && !selfReview) ? known : distinct;
}

export function lineagesNeeded(wanted: QuorumRule["lineages"], available: number): number {
  return wanted === "auto" ? Math.max(1, Math.min(USUAL_LINEAGES, available)) : wanted;
}

/** One seat for each lineage that is needed. The number is fixed here, whoever is resting or fails later. */
export function seatByLineage(ranked: Seat[], rule: QuorumRule): Lineup & { needed: number } {
  const allowed = countable(
    ranked.map(({ name }) => name),
    rule,
  );
  const eligible = ranked
    .filter(({ name }) => allowed.includes(name))
    .toSorted((a, b) => Number(a.name === rule.author) - Number(b.name === rule.author));
  const needed = lineagesNeeded(rule.lineages, eligible.length);
  const spares = eligible.slice(needed).filter(({ name }) => name !== rule.author);
  return { needed, seats: eligible.slice(0, needed), spares };
}

/** Each named agent gets a seat, and none is replaced. */
export function seatByName(agents: Candidate[]): Lineup {
  return { seats: agents.map((agent) => ({ name: agent.lineage ?? UNKNOWN_LINEAGE, agents: [agent] })), spares: [] };
}

/** An agent in a group, where it may have more than one seat. */
export interface Member {
  agent: Candidate;
  /** The agent's name, with `#2` for its second seat. */
  name: string;
}

export function uniqueNames(agents: Candidate[]): Member[] {
  return agents.map((agent, index) => {
    const earlier = agents.slice(0, index).filter(({ name }) => name === agent.name).length;
    return { agent, name: earlier > 0 ? `${agent.name}#${earlier + 1}` : agent.name };
  });
}
