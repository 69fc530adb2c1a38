import * as v from "valibot";
import { CATEGORIES, type IssueAnswer, SEVERITIES, type Severity } from "../finding.ts";

/** One reviewer's wording of the problem, and the code that it quoted if that was found. */
const Statement = v.object({ claim: v.string(), quote: v.nullable(v.string()), suggestion: v.optional(v.string()) });
export type Statement = v.InferOutput<typeof Statement>;

/** A test that fails because of the issue, and the command that runs it. */
export const Reproduction = v.object({
  path: v.string(),
  content: v.string(),
  executable: v.boolean(),
  command: v.string(),
});
export type Reproduction = v.InferOutput<typeof Reproduction>;

/** An issue as it is carried from round to round. */
export const KnownIssue = v.object({
  id: v.string(),
  severity: v.picklist(SEVERITIES),
  category: v.picklist(CATEGORIES),
  claim: v.string(),
  suggestion: v.string(),
  file_path: v.nullable(v.string()),
  line_number: v.nullable(v.number()),
  quote: v.nullable(v.string()),
  /** The quote is of a line that the change removed. */
  removed: v.boolean(),
  verified: v.boolean(),
  /** The quote is unchanged from the base. */
  outside_change: v.optional(v.boolean()),
  /** It is outside the change, and was there before it, says its reviewer. */
  pre_existing: v.optional(v.boolean()),
  /** Its file is now waived or unseen, so no reviewer can close it. */
  not_shown: v.optional(v.boolean()),
  statements: v.array(Statement),
  raised_by: v.array(v.string()),
  /** Who has raised it and not yet closed it. While there is anyone, it stands. */
  holders: v.array(v.object({ agent: v.string(), seat: v.string() })),
  /** The round that first raised it. */
  raised_in: v.string(),
  /** Tells one added credential from another. */
  fingerprint: v.optional(v.string()),
  reproduction: v.optional(Reproduction),
});
export type KnownIssue = v.InferOutput<typeof KnownIssue>;

export const Dismissal = v.object({
  ...v.pick(KnownIssue, ["id", "severity", "file_path", "statements", "fingerprint"]).entries,
  reason: v.string(),
});
export type Dismissal = v.InferOutput<typeof Dismissal>;

export const ISSUE_STATUSES = ["new", "open", "fixed", "withdrawn", "dismissed"] as const;

export interface Issue extends KnownIssue {
  status: (typeof ISSUE_STATUSES)[number];
  /** This round's findings about it. */
  findings: { agent: string; index: number }[];
  /** What this round's reviewers said of it, if it was put to them. */
  answers?: { agent: string; answer: IssueAnswer }[];
  /** Why it was dismissed. */
  reason?: string;
}

/** 0 for the worst. */
export function gravity(severity: Severity): number {
  return SEVERITIES.indexOf(severity);
}

export function stands({ holders }: Pick<KnownIssue, "holders">): boolean {
  return holders.length > 0;
}

export function isLive({ status }: Pick<Issue, "status">): boolean {
  return status === "new" || status === "open";
}

/** What the findings merged into the issue said, where that is not its own claim or fix. Every report shows these. */
export function otherStatements(
  issue: Pick<KnownIssue, "claim" | "suggestion" | "statements">,
): Record<"claims" | "suggestions", string[]> {
  const others = (field: "claim" | "suggestion"): string[] => [
    ...new Set(issue.statements.map((said) => said[field] ?? "").filter((text) => text && text !== issue[field])),
  ];
  return { claims: others("claim"), suggestions: others("suggestion") };
}
