import { sum } from "../system/sum.ts";
import type { VoteDecision } from "./result.ts";

export const YES_FROM = 7;
export const PASS_PERCENT = 60;

export interface JuryVote {
  weight: number;
  score: number | null;
  /** Null if the judge could not be heard. */
  verdict: "yes" | "no" | null;
}

export interface Veto {
  enabled: boolean;
  /** `pending` if only a judge who was not heard could say whether it is mended. */
  state: "none" | "pending" | "cast";
}

export interface Tally {
  decision: VoteDecision;
  weighted_yes: number;
  weighted_no: number;
  total_weight: number;
  average_score: number | null;
  weighted_score: number | null;
  vetoed: boolean;
}

/** Whole hundredths: in floating point, 60% of a weight can come out as more than 60%. */
function hundredths(votes: JuryVote[]): number {
  return sum(votes.map(({ weight }) => Math.round(weight * 100)));
}

function meanScore(votes: JuryVote[]): number | null {
  const scored = votes.filter(({ score }) => score !== null);
  const points = sum(scored.map((vote) => Math.round((vote.score ?? 0) * 100) * hundredths([vote])));
  if (scored.length === 0) return null;
  const tenths = points / (10 * hundredths(scored));
  // A mean that is short of a yes must not be rounded up to one.
  return Math.min(Math.round(tenths), tenths < YES_FROM * 10 ? YES_FROM * 10 - 1 : Number.POSITIVE_INFINITY) / 10;
}

/** Decides only when nothing that an unheard judge might have said, a veto included, could change the result. */
export function tally(votes: JuryVote[], veto: Veto): Tally {
  const [yes = 0, no = 0, unheard = 0] = ["yes", "no", null].map((side) =>
    hundredths(votes.filter(({ verdict }) => verdict === side)),
  );
  const total = yes + no + unheard;
  const carries = (weight: number): boolean => weight * 100 > total * PASS_PERCENT;
  const vetoed = veto.enabled && veto.state === "cast";
  const mayBeVetoed = veto.enabled && (unheard > 0 || veto.state === "pending");

  let decision: VoteDecision = "incomplete";
  if (vetoed || !carries(yes + unheard)) decision = "fail";
  else if (carries(yes) && !mayBeVetoed) decision = "pass";
  return {
    decision,
    vetoed,
    weighted_yes: yes / 100,
    weighted_no: no / 100,
    total_weight: total / 100,
    average_score: meanScore(votes.map((vote) => ({ ...vote, weight: 1 }))),
    weighted_score: meanScore(votes),
  };
}
