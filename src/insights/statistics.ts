import { UNKNOWN_LINEAGE } from "../panel/seating.ts";
import type { History } from "../store/statistics.ts";
import { sum } from "../system/sum.ts";

/** Under this many cases, a rate or a median is not given. */
const MINIMUM = 10;
const REVIEWING_ROLES = ["review", "judge"];

export interface Share {
  count: number;
  of: number;
  /** Null when there is too little to tell. */
  rate: number | null;
}

/** The record of one agent, or one lineage. */
export interface Figures {
  name: string;
  reviews: number;
  /** Among its turns of every kind, retries and repairs included. */
  failed: Share;
  failures: Record<string, number>;
  /** Of the turns that it answered as a reviewer or a judge. Null when there is too little to tell. */
  median_ms: number | null;
  timed_turns: number;
  /** Null if no turn reported any. */
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
  turns_with_tokens: number;
  turns_with_cost: number;
  verified: Share;
  blockers: Record<"fixed" | "dismissed" | "withdrawn" | "open", Share>;
  /** Among its fixed blockers, those that another reviewed in the same round and missed, as did all the rest. */
  only_it_found: Share;
}

interface Overlap {
  lineages: [string, string];
  rounds: number;
  /** Of the issues that either found in those rounds, the ones that both did. */
  shared: Share;
}

export interface Statistics {
  since: string | null;
  runs: number;
  minimum: number;
  agents: Figures[];
  lineages: Figures[];
  overlap: Overlap[];
}

type Reviewer = { agent: string; lineage: string | null };
type NameOf = (reviewer: Reviewer) => string;

/** For each round, who reviewed it; for each issue, the round that found it and who did. */
interface WhoFound {
  reviewers: Map<string, Set<string>>;
  finders: Map<string, { round: string; names: Set<string> }>;
}

function share(count: number, of: number): Share {
  return { count, of, rate: of < MINIMUM ? null : count / of };
}

function median(values: number[]): number | null {
  if (values.length < MINIMUM) return null;
  const sorted = Float64Array.from(values).sort();
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? 0) + (sorted[Math.ceil(middle)] ?? 0)) / 2;
}

function whoFoundIn({ reviews, raisings }: History, nameOf: NameOf): WhoFound {
  const whoFound: WhoFound = { reviewers: new Map(), finders: new Map() };
  for (const review of reviews) {
    whoFound.reviewers.set(
      review.round,
      (whoFound.reviewers.get(review.round) ?? new Set<string>()).add(nameOf(review)),
    );
  }
  for (const raising of raisings) {
    if (raising.found_in === null) continue;
    const found = whoFound.finders.get(raising.place) ?? { round: raising.found_in, names: new Set<string>() };
    found.names.add(nameOf(raising));
    whoFound.finders.set(raising.place, found);
  }
  return whoFound;
}

function figuresOf(name: string, { calls, reviews, raisings }: Omit<History, "runs">, whoFound: WhoFound): Figures {
  const failures = calls.flatMap(({ failure }) => failure ?? []);
  const timed = calls.filter(({ failure, role }) => !failure && REVIEWING_ROLES.includes(role));
  const withTokens = calls.filter(({ input_tokens }) => input_tokens !== null);
  const withCost = calls.filter(({ cost_usd }) => cost_usd !== null);
  const total = (among: typeof calls, key: "input_tokens" | "output_tokens" | "cost_usd"): number | null =>
    among.length > 0 ? sum(among.map((call) => call[key] ?? 0)) : null;

  const blockers = [...new Map(raisings.filter(({ blocker }) => blocker).map((one) => [one.issue, one])).values()];
  const ended = (status: string): Share =>
    share(blockers.filter((one) => one.status === status).length, blockers.length);
  const fixed = blockers.filter(({ status }) => status === "fixed");
  const alone = fixed.filter(({ place }) => {
    const found = whoFound.finders.get(place);
    return found?.names.size === 1 && found.names.has(name) && (whoFound.reviewers.get(found.round)?.size ?? 0) > 1;
  });
  return {
    name,
    reviews: reviews.length,
    failed: share(failures.length, calls.length),
    failures: Object.fromEntries([...Map.groupBy(failures.sort(), String)].map(([kind, all]) => [kind, all.length])),
    median_ms: median(timed.map(({ milliseconds }) => milliseconds)),
    timed_turns: timed.length,
    input_tokens: total(withTokens, "input_tokens"),
    output_tokens: total(withTokens, "output_tokens"),
    cost_usd: total(withCost, "cost_usd"),
    turns_with_tokens: withTokens.length,
    turns_with_cost: withCost.length,
    verified: share(sum(reviews.map(({ verified }) => verified)), sum(reviews.map(({ findings }) => findings))),
    blockers: {
      fixed: ended("fixed"),
      dismissed: ended("dismissed"),
      withdrawn: ended("withdrawn"),
      open: ended("open"),
    },
    only_it_found: share(alone.length, fixed.length),
  };
}

/** The busiest first. */
function figuresBy(history: History, nameOf: NameOf, whoFound: WhoFound): Figures[] {
  const calls = Map.groupBy(history.calls, nameOf);
  const reviews = Map.groupBy(history.reviews, nameOf);
  const raisings = Map.groupBy(history.raisings, nameOf);
  return [...new Set([...calls.keys(), ...reviews.keys()])]
    .sort()
    .map((name) => {
      const own = {
        calls: calls.get(name) ?? [],
        reviews: reviews.get(name) ?? [],
        raisings: raisings.get(name) ?? [],
      };
      return figuresOf(name, own, whoFound);
    })
    .sort((a, b) => b.reviews - a.reviews);
}

function overlapOf(lineages: string[], { reviewers, finders }: WhoFound): Overlap[] {
  const foundIn = Map.groupBy(finders.values(), ({ round }) => round);
  const rounds = [...reviewers].map(([round, present]) => ({ present, found: foundIn.get(round) ?? [] }));
  const pairs = lineages.flatMap((a, index) => lineages.slice(index + 1).map((b): [string, string] => [a, b]));
  return pairs.flatMap(([a, b]) => {
    const common = rounds.filter(({ present }) => present.has(a) && present.has(b));
    const either = common.flatMap(({ found }) => found).filter(({ names }) => names.has(a) || names.has(b));
    const both = either.filter(({ names }) => names.has(a) && names.has(b));
    return common.length > 0
      ? { lineages: [a, b], rounds: common.length, shared: share(both.length, either.length) }
      : [];
  });
}

export function statistics(history: History, since: number | null): Statistics {
  const agentOf: NameOf = ({ agent }) => agent;
  const lineageOf: NameOf = ({ lineage }) => lineage ?? UNKNOWN_LINEAGE;
  const amongLineages = whoFoundIn(history, lineageOf);
  const lineages = figuresBy(history, lineageOf, amongLineages);
  const known = lineages.map(({ name }) => name).filter((name) => name !== UNKNOWN_LINEAGE);
  return {
    since: since === null ? null : new Date(since).toISOString(),
    runs: history.runs,
    minimum: MINIMUM,
    agents: figuresBy(history, agentOf, whoFoundIn(history, agentOf)),
    lineages,
    overlap: overlapOf(known.sort(), amongLineages),
  };
}
