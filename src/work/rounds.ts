import type { Document } from "../review/documents.ts";
import type { RoundRow } from "../store/tasks.ts";
import { GodmodeError } from "../system/errors.ts";
import type { Mode } from "./record.ts";
import type { Exchange } from "./scrutiny/exchange.ts";

export const MAX_DISAGREEMENTS = 3;

export interface RoundDetails {
  panel: { agent: string; seat: string; inherits: string[] }[];
  /** The files in the change. */
  paths: string[];
  plan: Document | null;
  mode: Mode;
  /** Kept, like the reviews, for a replay of the round. */
  exchanges: Exchange[];
  failingTest: string | null;
}

export type PastRound = RoundRow<RoundDetails>;

export interface Position {
  number: number;
  /** Rounds in a row that ended in disagreement before this one. */
  disagreements: number;
  /** The last earlier round that reached a decision. */
  previous: PastRound | undefined;
  /** It would be one too many, unless the user asks for it by number. */
  overLimit: boolean;
}

/** Where the next round stands. Asking the same again, or again after no verdict, is no new round. */
export function positionAfter(past: PastRound[], inputs: string, fresh: boolean, explicit?: number): Position {
  const last = past.at(-1);
  const repeats = last !== undefined && (last.outcome === "incomplete" || (last.inputs === inputs && !fresh));
  const number = explicit ?? (last?.number ?? 0) + (repeats ? 0 : 1);
  const earlier = past.filter((round) => round.number < number && round.outcome !== "incomplete");
  const outcomes = [...new Map(earlier.map((round) => [round.number, round.outcome])).values()];
  const disagreements = outcomes.length - 1 - outcomes.lastIndexOf("agree");
  const overLimit = explicit === undefined && !repeats && disagreements >= MAX_DISAGREEMENTS;
  return { number, disagreements, previous: earlier.at(-1), overLimit };
}

/** The three ways on, once rounds stop leading to agreement. */
export function waysOn(nextRound: number): string[] {
  return [
    '1. Override, giving your reason: godmode work override "reason"',
    `2. Another round: run the review again with --round ${nextRound}`,
    "3. Park it: leave the branch as it is. Its open issues are kept.",
  ];
}

export function tooManyRounds({ number, disagreements }: Position): GodmodeError {
  const message = `${disagreements} rounds have ended without agreement, so round ${number} is the user's choice.`;
  return new GodmodeError("work.round_limit", message, waysOn(number).join("\n"));
}
