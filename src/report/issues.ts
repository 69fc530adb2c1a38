import type { Severity } from "../review/finding.ts";
import { type Issue, otherStatements } from "../review/issues/issue.ts";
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
}: Scrutinised): string[] {
  const unverified = !verified && (file_path !== null || quote !== null);
  return [
    reproduced === true && "REPRODUCED",
    contested === true && "CONTESTED",
    unverified && "quote not found",
    removed && "removed line",
    status === "open" && "still open",
  ].filter((tag) => tag !== false);
}

/** An issue in full: place, claim, quote, fix, and who raised it. */
export function issueCard(issue: Issue, style: Style): string {
  const { paint } = style;
  const others = otherStatements(issue);
  const title = [
    paint(["bold", SEVERITY_COLOUR[issue.severity]], issue.severity),
    paint("bold", excerpt(placeOf(issue), 200) || "(no place named)"),
    paint("dim", [issue.category, ...issueTags(issue)].join(", ")),
  ];
  return [
    hang("  ", title.join("  "), style),
    claimText("  ", issue.claim, style, MAX_CLAIM_WIDTH),
    ...others.claims.map((claim) => claimText("  Also: ", claim, style, MAX_CLAIM_WIDTH)),
    ...(issue.quote ? quoteLines(issue.quote, style, "    ") : []),
    ...[issue.suggestion, ...others.suggestions].map((fix) => fix && claimText("  Fix: ", fix, style, MAX_FIX_WIDTH)),
    ...scrutinyRemarks(issue).map((remark) =>
      remark === howToAddTest(issue) ? `  ${oneLine(remark)}` : prose("  ", excerpt(remark, MAX_CLAIM_WIDTH), style),
    ),
    hang("  ", paint("dim", `Issue ${issue.id}, raised by ${oneLine(issue.raised_by.join(", "))}`), style),
  ]
    .filter(Boolean)
    .join("\n");
}

/** An issue in a line or two, after a lead such as its severity or status. */
export function issueLine(lead: string, issue: Issue, style: Style): string {
  const place = excerpt(placeOf(issue), 120);
  const tags = [
    issue.id,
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
