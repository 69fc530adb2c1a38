import type { Tier } from "../agents/tiers.ts";
import type { Candidate, Seat } from "../panel/seating.ts";
import type { Judge } from "./judge.ts";
import type { VoteMode } from "./result.ts";

const ONE_TIER: Partial<Record<VoteMode, Tier>> = { lightning: "cheapest", flash: "fast", thorough: "strong" };

export interface Assignment {
  tier: Tier;
  /** Who plays the judge, then who stands in. */
  agents: Candidate[];
}

function rotated<T>(items: T[], by: number): T[] {
  return items.map((_, index) => items[(index + by) % items.length] as T);
}

/** Deals the judges, heaviest first, round the lineages that can serve. The heavier half gets the strong models. */
export function assign(judges: Judge[], mode: VoteMode, serving: Seat[], resting: Seat[]): Map<string, Assignment> {
  const byWeight = judges.toSorted(
    (a, b) =>
      b.weight - a.weight || Number(b.tier === "strong") - Number(a.tier === "strong") || (a.type < b.type ? -1 : 1),
  );
  return new Map(
    byWeight.map(({ type }, rank) => {
      const lap = Math.floor(rank / Math.max(1, serving.length));
      const order = [...rotated(serving, rank), ...resting].flatMap(({ agents }) => rotated(agents, lap));
      const tier = ONE_TIER[mode] ?? (rank < judges.length / 2 ? "strong" : "light");
      return [type, { tier, agents: order }];
    }),
  );
}
