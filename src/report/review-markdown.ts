import type { Convergence } from "../work/converge.ts";
import { usageText } from "./issues.ts";
import { codeBlock, escaped, headed, issueMarkdown, markdownList, markdownTable } from "./markdown.ts";
import { nextSteps, reviewedSummary, reviewerRemarks, unreviewedNote, verdictSummary, voteWord } from "./review.ts";
import { duration, sections } from "./text.ts";

/** The whole result, for `SUMMARY.md` and for a pull request comment. */
export function reviewMarkdown(result: Convergence): string {
  const issues = (wanted: (issue: Convergence["issues"][number]) => boolean): string =>
    result.issues.filter(wanted).map(issueMarkdown).join("\n\n");
  const isLive = ({ status }: { status: string }): boolean => status === "new" || status === "open";
  const reviewers = Object.entries(result.per_agent).map(([name, agent]) =>
    [
      name,
      [agent.lineage ?? "unknown", agent.model].filter(Boolean).join(", "),
      voteWord(agent),
      [agent.reused ? "stored reply" : duration(agent.milliseconds), usageText(agent.usage)].filter(Boolean).join(", "),
      [agent.verdict_reason, ...reviewerRemarks(agent)].filter(Boolean).join("; "),
    ].map(escaped),
  );
  const steps = nextSteps(result).join("\n");
  return sections(
    `## godmode: ${result.decision} (${verdictSummary(result)})`,
    `Reviewed: ${escaped(reviewedSummary(result))}. Snapshot \`${result.tree.slice(0, 12)}\`.`,
    headed(
      "Blockers",
      issues(({ blocking }) => blocking),
    ),
    headed(
      "Other findings",
      issues((issue) => isLive(issue) && !issue.blocking),
    ),
    headed(
      "Closed",
      issues((issue) => !isLive(issue)),
    ),
    headed("Reviewers", markdownTable(["Agent", "Lineage", "Vote", "Cost", "Remarks"], reviewers)),
    headed("Notes", markdownList([...unreviewedNote(result, Number.POSITIVE_INFINITY), ...result.notes].map(escaped))),
    headed("Next", steps && codeBlock(steps)),
  );
}
