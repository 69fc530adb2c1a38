import type { Finding, Verdict } from "../../review/finding.ts";
import type { Reply } from "../conversation.ts";

/** A `file:line` in prose. Verified when the file has such a line. */
export interface Citation {
  text: string;
  verified: boolean;
  /** False outside the repository. */
  checkable: boolean;
}

export interface Point extends Omit<Finding, "severity"> {
  /** The debater's own rating, which only a red-team asks for. */
  severity: Finding["severity"] | null;
  /** The debater's letter, the round and the point's number, as in `A1.2`. */
  id: string;
  /** `reasoning` quotes no code; `invented` cites what is not in the repository, and counts for nothing. */
  basis: "verified" | "reasoning" | "not checkable" | "invented";
  citations: Citation[];
}

/** What one debater said in one round. */
export interface Argument extends Omit<Reply, "text"> {
  /** The letter by which the others know it. */
  label: string;
  side: string;
  round: number;
  /** What it argues or proposes, in a few words. Empty where there are no sides. */
  position: string;
  findings: Point[];
  statement: string;
  /** Those in the statement. */
  citations: Citation[];
  /** False after a failure, and for one set aside to keep the sides equal. */
  counted: boolean;
}

/** One answer of the judge. */
export interface Ruling {
  /** To the mode's question. Between two sides, `agree` favours the one that is seated first. */
  answer: Verdict;
  reasoning: string;
  /** By point id, in the judge's order. */
  marks: Record<string, string>;
  /** For a point that repeats another, the other's id. */
  same_as: Record<string, string>;
  steps: string[];
}

export interface MarkedPoint {
  id: string;
  mark: string;
  /** Other points that, by the judge's word, say the same. */
  repeats: string[];
}

export interface Decision {
  outcome: string;
  /** A side; null for a tie, and where there are no sides. */
  winner: string | null;
  /** The two readings differed. */
  flipped: boolean;
  points: MarkedPoint[];
}

export function isInvented({ verified, checkable }: Citation): boolean {
  return checkable && !verified;
}

/** The ids of the points that a text refers to. */
export function pointsCitedIn(text: string): string[] {
  return text.match(/\b[A-H]\d+\.\d+/g) ?? [];
}

/** The points that may count. */
export function countedPoints(record: Argument[]): (Point & Pick<Argument, "side" | "round" | "label">)[] {
  return record
    .filter(({ counted }) => counted)
    .flatMap(({ findings, side, round, label }) => findings.map((point) => ({ ...point, side, round, label })))
    .filter(({ basis }) => basis !== "invented");
}
