import type { Agent } from "../agents/driver.ts";
import type { AgentState } from "../store/agent-state.ts";
import { HOUR_MS } from "../system/time.ts";

export const UNKNOWN_LINEAGE = "unknown";
const USUAL_LINEAGES = 3;
export const DEFAULT_PRIORITY = 100;
/** How long an agent that ran out of quota, and named no reset time, goes to the back of the queue. */
const COOLING_MS = HOUR_MS;

export interface Seat {
  /** The lineage that the seat was given to. A stand-in of another lineage does not change it. */
  name: string;
  /** Who is asked, in order, until one answers. */
  agents: Agent[];
}

export interface Lineup {
  seats: Seat[];
  /** Lineages that may stand in for a seat with nobody left. */
  spares: Seat[];
}

export interface Standing {
  states: Map<string, AgentState>;
  now: number;
  /** Who to keep if they can serve, most wanted first. */
  keep: { agent: string; seat: string }[];
}

/** Agents grouped by lineage, the groups and their members in the order that they should be asked. */
export function rankLineages(agents: Agent[], { states, now, keep }: Standing): Seat[] {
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
export function seatByName(agents: Agent[]): Lineup {
  return { seats: agents.map((agent) => ({ name: agent.lineage ?? UNKNOWN_LINEAGE, agents: [agent] })), spares: [] };
}
