export const SEVERITIES = ["critical", "high", "medium", "low"] as const;
export type Severity = (typeof SEVERITIES)[number];

export const CATEGORIES = [
  "bug",
  "security",
  "architecture",
  "principles",
  "performance",
  "style",
  "test",
  "other",
] as const;
export type Category = (typeof CATEGORIES)[number];

export type Verdict = "agree" | "partial" | "disagree";
export type IssueAnswer = "open" | "fixed" | "withdrawn";

/** A finding as the reviewer wrote it, before any check. */
export interface Claim {
  severity: Severity;
  category: Category;
  claim: string;
  suggestion: string;
  path: string | null;
  line: number | null;
  /** Null when there is none, or the reply was cut off inside it. */
  quote: string | null;
  /** The open issue that, by its reviewer's word, it says again. */
  same_as?: string;
  /** The evidence as written. */
  raw: string;
  /** The reviewer says that the fault was already there. */
  claimsPreExisting?: boolean;
}

export interface ParsedReply {
  /** Null unless there is one clear, finished verdict. */
  verdict: Verdict | null;
  reasoning: string;
  claims: Claim[];
  /** `<issue id status/>` elements, by id. */
  answers: Record<string, IssueAnswer>;
  /** A judge's `<score>`; null unless there is one clear, finished score from 1 to 10. */
  score: number | null;
  strengths: string[];
  readCheck: string | null;
  doneMarker: boolean;
  /** Set when the reply is past a limit. `grave` means that what was left unread may hold a blocker. */
  overflow?: { message: string; grave: boolean };
}

/** A checked claim, in the shape that `--json` shows. */
export interface Finding {
  severity: Severity;
  category: Category;
  claim: string;
  suggestion: string;
  evidence: {
    /** The true path where the cited one names a file; otherwise as written. */
    file_path: string | null;
    /** The true line where the quote starts; null when unverified. */
    line_number: number | null;
    /** The lines as they stand in the code when verified; otherwise as written. */
    quoted_line: string | null;
    raw: string;
    /** The quote is among the lines that the change removed, and the line is of the old file. */
    removed?: boolean;
  };
  verified: boolean;
  verify_reason?: string;
  /** Its quote is unchanged from the base, judged against the whole change. */
  outside_change?: boolean;
  /** It is outside the change, and its reviewer says that the fault was already there. It does not block. */
  pre_existing?: boolean;
  same_as?: string;
}

/** The text that quotes are checked against. */
export interface Sources {
  /** Every path that can be cited, deleted files included. */
  paths(): Promise<string[]>;
  /** The file as the reviewer saw it; null if it is gone, binary or hidden. */
  text(path: string): Promise<string | null>;
  /** The lines that the change removed from it, numbered as in the old file. */
  removed(path: string): { line: number; text: string }[];
  /** The first and last line of each run that the whole change added to it; null where that is not known. */
  added?(path: string): [number, number][] | null;
}

export function isBlocker({ severity, pre_existing }: { severity: Severity; pre_existing?: boolean }): boolean {
  return (severity === "critical" || severity === "high") && !pre_existing;
}
