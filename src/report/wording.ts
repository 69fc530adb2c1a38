import type { Category, Severity } from "../review/finding.ts";
import type { Issue } from "../review/issues/issue.ts";
import { issueTags } from "./issues.ts";

/** The words that the `--format` renderers put around a report's own text. */
export interface Wording
  extends Record<"blockers" | "others" | "closed" | "notes" | "next" | "issue" | "fix" | "alsoPut", string> {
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
