import type { Opinion } from "../../talk/opinion.ts";
import { issueCard } from "../issues.ts";
import type { Report } from "../report.ts";
import { reviewedSummary } from "../review.ts";
import { REPORTED_OUTCOME } from "../review-markdown.ts";
import type { Colour, Style } from "../style.ts";
import { counted, excerpt, folderLine, oneLine, prose, sections, within } from "../text.ts";
import { unreviewedNotes, waysToWaive } from "../unreviewed.ts";
import { costOf, failureLine, noteLines, quoted } from "./reply.ts";

const HEADLINE: Record<Opinion["decision"], [Colour, string, string]> = {
  agree: ["green", "✓", "agrees"],
  disagree: ["red", "✗", "disagrees"],
  incomplete: ["yellow", "?", "gave no verdict that counts"],
};

const ONE_OPINION = "One opinion. It does not count towards a gate.";

export function opinionReport(result: Opinion): Report {
  const { decision, agent, failure, verdict_reason } = result;
  return {
    outcome: REPORTED_OUTCOME[decision],
    headline: `${agent} ${HEADLINE[decision][2]}`,
    subject: `Reviewed: ${reviewedSummary(result)}.`,
    issues: result.issues,
    notes: [
      failure?.message ?? verdict_reason,
      ...unreviewedNotes(result, Number.POSITIVE_INFINITY),
      ...result.notes,
      ONE_OPINION,
    ].filter(Boolean),
    next: [],
  };
}

export function opinionText(result: Opinion, style: Style): string {
  const [colour, mark, verb] = HEADLINE[result.decision];
  const headline = style.paint(["bold", colour], `${mark} ${oneLine(result.agent)} ${verb}`);
  const notes = [...unreviewedNotes(result, 6), ...result.notes, ONE_OPINION];
  return sections(
    `${headline}  ${counted(result.issues.length, "finding")}, ${costOf(result)}\n${prose("  ", style.paint("dim", excerpt(reviewedSummary(result), 300)), style)}`,
    [failureLine(result, style), ...result.next_steps.map((step) => `    ${oneLine(step)}`)].join("\n"),
    result.unparsed && quoted(result.unparsed, 0, style, 4000),
    result.verdict_reason && quoted(result.verdict_reason, 0, style, 900),
    within(
      5500,
      result.issues.map((issue) => issueCard(issue, style)),
      "\n\n",
      (count) => `  ${count} more in --json`,
    ),
    noteLines(notes, style),
    result.decision === "incomplete" &&
      waysToWaive(result.unreviewed)
        .map((line) => (line.startsWith(" ") ? `  ${line}` : prose("  ", line, style)))
        .join("\n"),
    folderLine(result.dir, style),
  );
}
