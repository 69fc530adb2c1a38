import type { Category, Severity } from "../review/finding.ts";
import type { Issue } from "../review/issues/issue.ts";
import { otherStatements } from "../review/issues/issue.ts";
import { issueTags } from "./issues.ts";

export type ReportedIssue = Issue & { blocking: boolean };

/** A decision as every `--format` takes it, whichever command made it. All text is raw: the renderers escape it. */
export interface Report {
  outcome: "pass" | "fail" | "no verdict";
  headline: string;
  /** What was looked at. */
  subject?: string;
  issues: ReportedIssue[];
  /** Who was asked, as a table: after the issues, unless it `leads`. */
  panel?: { title: string; head: string[]; rows: string[][]; leads?: boolean };
  tips?: { title: string; items: string[] };
  notes: string[];
  /** Lines that say what to do now. */
  next: string[];
  /** A review's, if left out. */
  wording?: Wording;
  /** The report as an HTML document. */
  page?(): string;
}

export function levelOf({ blocking, severity }: ReportedIssue): "error" | "warning" | "note" {
  if (blocking) return "error";
  return severity === "low" ? "note" : "warning";
}

/** Where a tool may point: never outside the repository, and at a line only if the quote is there now. */
export function locationOf({ file_path, line_number, verified, removed }: Issue): { path?: string; line?: number } {
  if (!file_path || /^\/|(^|\/)\.\.(\/|$)/.test(file_path)) return {};
  return { path: file_path, line: verified && !removed && line_number ? line_number : undefined };
}

/** The words that the `--format` renderers put around a report's own text. */
export interface Wording
  extends Record<"blockers" | "others" | "closed" | "notes" | "next" | "issue" | "fix" | "alsoPut", string> {
  direction?: "ltr" | "rtl";
  severity(severity: Severity): string;
  category(category: Category): string;
  status(status: Issue["status"]): string;
  raisedBy(agents: string[]): string;
  tags(issue: Issue): string[];
  more(count: number): string;
}

export const REVIEW_WORDING: Wording = {
  blockers: "Blockers",
  others: "Other findings",
  closed: "Closed",
  notes: "Notes",
  next: "Next",
  issue: "Issue",
  fix: "Fix",
  alsoPut: "Also put as",
  severity: String,
  category: String,
  status: String,
  raisedBy: (agents) => `raised by ${agents.join(", ")}`,
  tags: issueTags,
  more: (count) => `${count} more in SUMMARY.md, in the run folder.`,
};

/** Every claim and fix of an issue, for a format that takes plain text. */
export function issueParagraphs(issue: Issue, words: Wording): string[] {
  const others = otherStatements(issue);
  const labelled = (label: string, text: string): string => `${label}:${text.includes("\n") ? "\n" : " "}${text}`;
  return [
    issue.claim,
    ...others.claims.map((claim) => labelled(words.alsoPut, claim)),
    ...[issue.suggestion, ...others.suggestions].map((fix) => fix && labelled(words.fix, fix)),
  ].filter(Boolean);
}
