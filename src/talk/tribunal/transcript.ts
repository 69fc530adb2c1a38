import { flagged } from "./citations.ts";
import type { JudgeTurn } from "./judge.ts";
import type { Argument, Point } from "./record.ts";

function quoted(text: string): string {
  return (
    text &&
    Bun.stripANSI(text)
      .replace(/[^\P{Cc}\n\t]/gu, "")
      .replace(/^/gm, "> ")
  );
}

function pointParts({ id, basis, claim, suggestion, citations, evidence, verify_reason }: Point): string[] {
  const place = [evidence.file_path, evidence.line_number].filter(Boolean).join(":");
  const cited = [place, verify_reason && basis !== "reasoning" && `(${verify_reason})`].filter(Boolean).join(" ");
  const code = evidence.quoted_line?.replace(/^/gm, "    ");
  const parts = [flagged(claim, citations), cited, code, flagged(suggestion, citations)];
  return [`### ${id}: ${basis}`, quoted(parts.filter(Boolean).join("\n\n"))];
}

function argumentParts({
  round,
  label,
  agent,
  side,
  failure,
  counted,
  position,
  findings,
  statement,
  citations,
}: Argument): string[] {
  return [
    `## Round ${round}: Debater ${label} (${agent}), ${side}${counted ? "" : ", not counted"}`,
    quoted(position),
    quoted(failure ? `No answer (${failure.kind}): ${failure.message}` : flagged(statement, citations)),
    ...findings.flatMap(pointParts),
  ];
}

function judgeParts({ agent, swapped, ruling, failure }: JudgeTurn): string[] {
  const marks = Object.entries(ruling?.marks ?? {}).map(
    ([id, mark]) => `- ${id}: ${mark}${ruling?.same_as[id] ? `, the same as ${ruling.same_as[id]}` : ""}`,
  );
  const said = ruling ? [ruling.reasoning, ...ruling.steps].join("\n\n") : `No ruling: ${failure?.message}`;
  return [`## Judge (${agent})${swapped ? ", with the sides swapped" : ""}`, quoted(said), marks.join("\n")];
}

export function transcriptOf(question: string, record: Argument[], readings: JudgeTurn[]): string {
  const parts = ["# Tribunal", quoted(question), ...record.flatMap(argumentParts), ...readings.flatMap(judgeParts)];
  return `${parts.filter(Boolean).join("\n\n")}\n`;
}
