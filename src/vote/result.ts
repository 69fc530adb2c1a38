import type { Failure, Usage } from "../agents/driver.ts";
import type { Language } from "../config/schema.ts";
import type { Finding } from "../review/finding.ts";
import type { Issue } from "../review/issues/issue.ts";
import type { Unreviewed } from "../review/unreviewed.ts";
import type { Persona } from "./judge.ts";

export const VOTE_MODES = ["lightning", "flash", "balanced", "thorough"] as const;
export type VoteMode = (typeof VOTE_MODES)[number];
export type VoteDecision = "pass" | "fail" | "incomplete";

export interface SeatedJudge extends Persona {
  type: string;
  weight: number;
}

export interface JudgeResult extends SeatedJudge {
  agent: string;
  lineage: string | null;
  model: string | null;
  tier: string;
  /** Null if the judge gave none. */
  score: number | null;
  /** Null if it could not be heard. */
  verdict: "yes" | "no" | null;
  /** Why not: its agents failed, or it gave no clear score. */
  unheard: "failed" | "no_score" | null;
  failure: Pick<Failure, "kind" | "message"> | null;
  /** Commands that mend the failure. */
  next_steps: string[];
  /** Why it gave that score. */
  reasoning: string;
  strengths: string[];
  findings: Finding[];
  /** Issues of earlier attempts that it keeps open, and did not write out again. */
  open_issues: IssueSummary[];
  usage: Usage | null;
  milliseconds: number;
  cached: boolean;
}

/** `raised_by` and `findings[].agent` hold judges' types. */
export interface VoteIssue extends Issue {
  /** The same for all issues that quote one line: the id of the first of them. */
  group: string;
  /** Three judges or more flagged its line. */
  consensus: boolean;
  /** It vetoes the vote. */
  blocking: boolean;
}

export interface VoteResult {
  decision: VoteDecision;
  run: string;
  dir: string;
  /** The name of the repository's folder. */
  project: string;
  branch: string;
  created_at: string;
  attempt: number;
  cached: boolean;
  language: Language;
  mode: VoteMode;
  /** What was voted on, in English; `target` says the same in parts, for other languages. */
  reviewed: string;
  target: { kind: string; detail: string };
  size: { files: number; added: number; removed: number };
  tree: string;
  weighted_yes: number;
  weighted_no: number;
  /** Of the whole jury, heard or not. */
  total_weight: number;
  /** To one decimal; null if no judge gave a score. */
  average_score: number | null;
  weighted_score: number | null;
  /** The weighted score of the attempt before. */
  previous_score: number | null;
  vetoed: boolean;
  judges: JudgeResult[];
  /** Consensus first. `new`, `open` and `fixed` are relative to the attempt before. */
  issues: VoteIssue[];
  /** The three most useful, one for a line, each with how many judges flagged that line. */
  tips: { issue: string; text: string; judges: number }[];
  unreviewed: Unreviewed[];
  /** Rules and settings whose working copy differs from the base's, which is what applied. */
  policy_files: string[];
  /** The change calls for the security judge, who was: seated for that reason, or left out by `--judges`. */
  security_judge: "required" | "left_out" | null;
  /** The git ref that `--share` wrote to. */
  shared: string | null;
}

export interface IssueSummary
  extends Pick<Issue, "id" | "severity" | "claim" | "file_path" | "line_number" | "status"> {
  /** What the findings merged into it said. */
  other_claims?: string[];
  group?: string;
}

export interface Attempt {
  attempt: number;
  run: string;
  created_at: string;
  decision: VoteDecision;
  mode: VoteMode;
  tree: string;
  weighted_score: number | null;
  average_score: number | null;
  weighted_yes: number;
  weighted_no: number;
  judges: { type: string; score: number | null }[];
  issues: IssueSummary[];
}

export interface VoteHistory {
  branch: string;
  language: Language;
  /** Oldest first. */
  attempts: Attempt[];
  /** Weighted score: the last attempt against the one before it, and against the first. Null until there are two. */
  trend: { last: number; overall: number } | null;
  /** Fixed in any attempt; still open and new as of the last. */
  fixed: IssueSummary[];
  open: IssueSummary[];
  new: IssueSummary[];
  /** Teammates' votes on this branch, from git notes. Their text is untrusted. */
  shared: (Attempt & { author: string })[];
}

/** `vote judges`. */
export interface JuryListing {
  language: Language;
  /** Every judge, a fresh draw, or the jury that this branch keeps. */
  kind: "all" | "draw" | "kept";
  judges: (SeatedJudge & { tier: "strong" | "light"; custom: boolean })[];
}
