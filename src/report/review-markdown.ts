import type { ReviewResult } from "../work/converge.ts";
import { reportMarkdown } from "./markdown.ts";
import type { Report } from "./report.ts";
import { nextSteps, reviewedSummary, reviewerRemarks, verdictSummary, voteWord } from "./review.ts";
import { duration, usageText } from "./text.ts";
import { unreviewedNotes } from "./unreviewed.ts";

export const REPORTED_OUTCOME = { agree: "pass", disagree: "fail", incomplete: "no verdict" } as const;

export function reviewReport(result: ReviewResult): Report {
  const agents = Object.entries(result.per_agent);
  const rows = agents.map(([name, agent]) => [
    name,
    [agent.lineage ?? "unknown", agent.model].filter(Boolean).join(", "),
    voteWord(agent),
    [agent.reused ? "stored reply" : duration(agent.milliseconds), usageText(agent.usage)].filter(Boolean).join(", "),
    [agent.verdict_reason, ...reviewerRemarks(agent)].filter(Boolean).join("; "),
  ]);
  const silent = agents
    .filter(([, { vote }]) => vote === "none")
    .map(([name, agent]) => `No vote from ${name}: ${reviewerRemarks(agent).join("; ")}`);
  return {
    outcome: REPORTED_OUTCOME[result.decision],
    headline: `${result.decision} (${verdictSummary(result)})`,
    subject: `Reviewed: ${reviewedSummary(result)}. Snapshot ${result.tree.slice(0, 12)}.`,
    issues: result.issues,
    panel: { title: "Reviewers", head: ["Agent", "Lineage", "Vote", "Cost", "Remarks"], rows },
    notes: [...silent, ...unreviewedNotes(result, Number.POSITIVE_INFINITY), ...result.notes],
    next: nextSteps(result),
  };
}

/** The whole result, for `SUMMARY.md`. */
export function reviewMarkdown(result: ReviewResult): string {
  return reportMarkdown(reviewReport(result));
}
