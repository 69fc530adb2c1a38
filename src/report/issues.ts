import type { Severity } from "../review/finding.ts";
import { type Issue, otherStatements } from "../review/issues/issue.ts";
import { flaggedBy, groupByLine } from "../review/merge/same-line.ts";
import { shellWords } from "../system/shell-words.ts";
import type { ReviewIssue } from "../work/scrutiny/outcome.ts";
import { claimText, dedented } from "./model-text.ts";
import type { Colour, Style } from "./style.ts";
import { excerpt, hang, oneLine, plain, prose, shortened } from "./text.ts";

export const SEVERITY_COLOUR: Record<Severity, Colour> = {
  critical: "red",
  high: "red",
  medium: "yellow",
  low: "blue",
};
const MAX_QUOTE_LINES = 3;
const MAX_CLAIM_WIDTH = 420;
const MAX_FIX_WIDTH = 360;

export function placeOf({ file_path, line_number }: Pick<Issue, "file_path" | "line_number">): string {
  return file_path ? oneLine(line_number ? `${file_path}:${line_number}` : file_path) : "";
}

function quoteLines(quote: string, style: Style, indent: string): string[] {
  return dedented(plain(quote).split("\n").slice(0, MAX_QUOTE_LINES)).map(
    (line) => `${indent}${style.paint("dim", "│")} ${shortened(line, style.width - indent.length - 3)}`,
  );
}

type Scrutinised = Issue & Partial<Pick<ReviewIssue, "reproduced" | "contested" | "proof" | "cross_examination">>;

/** It holds a command, so it is never wrapped or shortened. */
function howToAddTest({ proof }: Scrutinised): string | null {
  return proof?.patch ? `To add the test: git apply ${shellWords([proof.patch])}` : null;
}

/** What a test and a cross-examination showed, as raw text. */
export function scrutinyRemarks(issue: Scrutinised): string[] {
  const { proof, cross_examination: examination } = issue;
  const tested = proof && [
    `${{ reproduced: "Reproduced", not_reproduced: "Not reproduced", mended: "Mended" }[proof.outcome]}: ${proof.detail}.`,
    ...[howToAddTest(issue)].filter((remark) => remark !== null),
  ];
  if (!examination) return tested ?? [];
  const { outcome, examiner, response } = examination;
  const headline = {
    confirmed: `Confirmed by ${examiner}.`,
    unproven: `${examiner} disputed it, but without quotes that are in the code.`,
    unanswered: `${examiner} gave no ruling on it.`,
    contested: `Refuted by ${examiner}:`,
    withdrawn: `Refuted by ${examiner}:`,
  }[outcome];
  if (outcome !== "contested" && outcome !== "withdrawn") return [...(tested ?? []), headline];
  const points = examination.arguments.map(
    ({ claim, evidence }) => `${claim} (${placeOf(evidence)}: ${evidence.quoted_line?.trim()})`,
  );
  const answer = response
    ? `Its raiser ${outcome === "withdrawn" ? "withdraws" : "answers"}: ${response}`
    : "Its raiser did not withdraw it.";
  return [...(tested ?? []), `${headline} ${points.join(" ")}`, answer];
}

export function issueTags({
  verified,
  file_path,
  quote,
  removed,
  status,
  reproduced,
  contested,
  outside_change,
  pre_existing,
  not_shown,
}: Scrutinised): string[] {
  const unverified = !verified && (file_path !== null || quote !== null);
  return [
    reproduced === true && "REPRODUCED",
    contested === true && "CONTESTED",
    unverified && "quote not found",
    removed && "removed line",
    outside_change === true && (pre_existing ? "pre-existing" : "outside the change"),
    not_shown === true && "its file is not shown",
    status === "open" && "still open",
  ].filter((tag) => tag !== false);
}

function titleOf(issue: Issue, place: string, { paint }: Style): string {
  const severity = paint(["bold", SEVERITY_COLOUR[issue.severity]], issue.severity);
  return [severity, place && paint("bold", place), paint("dim", [issue.category, ...issueTags(issue)].join(", "))]
    .filter(Boolean)
    .join("  ");
}

/** The claims, then `quoted`, then the fixes and who raised it. */
function bodyOf(issue: Issue, quoted: string[], indent: string, style: Style): string[] {
  const others = otherStatements(issue);
  return [
    claimText(indent, issue.claim, style, MAX_CLAIM_WIDTH),
    ...others.claims.map((claim) => claimText(`${indent}Also: `, claim, style, MAX_CLAIM_WIDTH)),
    ...quoted,
    ...[issue.suggestion, ...others.suggestions].map(
      (fix) => fix && claimText(`${indent}Fix: `, fix, style, MAX_FIX_WIDTH),
    ),
    ...scrutinyRemarks(issue).map((remark) =>
      remark === howToAddTest(issue)
        ? indent + oneLine(remark)
        : prose(indent, excerpt(remark, MAX_CLAIM_WIDTH), style),
    ),
    hang(indent, style.paint("dim", `Issue ${issue.id}, raised by ${oneLine(issue.raised_by.join(", "))}`), style),
  ].filter(Boolean);
}

/** An issue in full: place, claim, quote, fix, and who raised it. */
export function issueCard(issue: Issue, style: Style): string {
  const title = titleOf(issue, excerpt(placeOf(issue), 200) || "(no place named)", style);
  const quoted = issue.quote ? quoteLines(issue.quote, style, "    ") : [];
  return [hang("  ", title, style), ...bodyOf(issue, quoted, "  ", style)].join("\n");
}

/** A card for each place. Issues that quote the same line stand under one quote, each with its own words and id. */
export function issueCards(issues: Issue[], style: Style): string[] {
  return groupByLine(issues).map((group) => {
    if (group.length === 1) return issueCard(group[0], style);
    // The shortest quote is the line that they share.
    const [narrowest = group[0]] = group.toSorted((a, b) => (a.quote ?? "").length - (b.quote ?? "").length);
    const flagged = style.paint("dim", `flagged by ${oneLine(flaggedBy(group).join(", "))}`);
    return [
      hang("  ", `${style.paint("bold", excerpt(placeOf(narrowest), 200))}  ${flagged}`, style),
      ...quoteLines(narrowest.quote ?? "", style, "    "),
      ...group.flatMap((issue) => [
        hang("  - ", titleOf(issue, "", style), style),
        ...bodyOf(issue, [], "    ", style),
      ]),
    ].join("\n");
  });
}

/** An issue in a line or two, after a lead such as its severity or status. */
export function issueLine(lead: string, issue: Issue, style: Style, moreTags: string[] = []): string {
  const place = excerpt(placeOf(issue), 120);
  const tags = [
    issue.id,
    ...moreTags,
    ...issueTags(issue),
    issue.reason ? `because: ${excerpt(issue.reason, 120)}` : oneLine(issue.raised_by.join(", ")),
  ];
  const about = style.paint("dim", `(${tags.join(", ")})`);
  const heading = place && `${style.paint("bold", place)}:`;
  const claims = [issue.claim, ...otherStatements(issue).claims];
  if (claims.length === 1 && !issue.claim.includes("\n")) {
    return prose(`  ${lead}  `, [heading, excerpt(issue.claim, 200), about].filter(Boolean).join(" "), style);
  }
  const indent = " ".repeat(Bun.stringWidth(lead) + 4);
  const said = claims.map((claim) => claimText(`${indent}- `, claim, style, 200));
  return [prose(`  ${lead}  `, `${heading} ${about}`.trimStart(), style), ...said].join("\n");
}
