import type { Database } from "bun:sqlite";
import type { ChangeUnderReview } from "../review/change.ts";
import type { Document } from "../review/documents.ts";
import { hasMerged, type ReviewedState } from "../review/since.ts";
import { findOpenTask, lastRound, type RoundRow, type Task, taskOf } from "../store/tasks.ts";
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
  /** What a later round needs to replay this one. Format 1 has neither. */
  state?: ReviewedState;
  /** A digest of each thing that the author gave beside the change. */
  given?: string[];
  /** The author's lineage, if it sat on the panel. */
  selfReviewer?: string | null;
  /** As in `ReviewRequest`. */
  automatic?: boolean;
}

export type PastRound = RoundRow<RoundDetails>;

/** A pass answers for a task, a plan or a note only if its reviewer was given that too. */
export function asksNoMore(given: string[], { details }: PastRound): boolean {
  return given.every((one) => details.given?.includes(one));
}

/** The open task, or one that a gate has ended while its work, still unmerged, goes on with the same intent. */
export async function taskInProgress(db: Database, reviewed: ChangeUnderReview, intent: string): Promise<Task | null> {
  const { repo, task, view } = reviewed;
  const open = findOpenTask(db, repo.id, task.name);
  const last = open ? null : lastRound<RoundDetails>(db, repo.id, "code", task.name);
  if (!last?.details.state) return open;
  const ended = taskOf(db, last);
  const paths = new Set(last.details.paths);
  const goesOn =
    [ended.description, ""].includes(intent) &&
    view.files.some(({ path, oldPath = path }) => paths.has(path) || paths.has(oldPath));
  return goesOn && !(await hasMerged(reviewed, last.details.state)) ? ended : null;
}

export interface Position {
  number: number;
  /** Rounds in a row that ended in disagreement before this one. */
  disagreements: number;
  /** The last earlier round that reached a decision. */
  previous: PastRound | undefined;
  /** It would be one too many, unless the user asks for it by number. */
  overLimit: boolean;
  /** As in `ReviewRequest`. */
  automatic?: boolean;
}

/** Where the next round stands. Asking the same again, or again after no verdict, is no new round. */
export function positionAfter(past: PastRound[], asksTheSame: boolean, explicit?: number): Position {
  const last = past.at(-1);
  const repeats = last !== undefined && (last.outcome === "incomplete" || asksTheSame);
  const number = explicit ?? (last?.number ?? 0) + (repeats ? 0 : 1);
  const earlier = past.filter((round) => round.number < number && round.outcome !== "incomplete");
  const counting = earlier.filter(({ outcome, details }) => outcome === "agree" || !details.automatic);
  const outcomes = [...new Map(counting.map((round) => [round.number, round.outcome])).values()];
  const disagreements = outcomes.length - 1 - outcomes.lastIndexOf("agree");
  const overLimit = explicit === undefined && !repeats && disagreements >= MAX_DISAGREEMENTS;
  return { number, disagreements, previous: earlier.at(-1), overLimit };
}

export function asAutomatic(position: Position): Position {
  return { ...position, disagreements: 0, overLimit: false, automatic: true };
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
