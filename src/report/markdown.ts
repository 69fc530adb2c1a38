import type { Issue } from "../review/issues/issue.ts";
import { isLive, otherStatements } from "../review/issues/issue.ts";
import { groupByLine } from "../review/merge/same-line.ts";
import { ISOLATE, isolated } from "./direction.ts";
import { placeOf, scrutinyRemarks } from "./issues.ts";
import { blocksOf, fenceFor, mapSpans } from "./model-text.ts";
import type { Report, ReportedIssue } from "./report.ts";
import { REVIEW_WORDING, type Wording } from "./report.ts";
import { oneLine, plain, sections } from "./text.ts";

/** Text that renders as itself: no markup, link, image, mention or issue reference. */
function literal(text: string): string {
  return text
    .replace(/[\\`*_[\]|~$!]|^[-+#=]|(?<=^\d+)[.)](?!\d)/g, "\\$&")
    .replace(/&/g, "&amp;")
    .replace(/</g, "&lt;")
    .replace(/>/g, "&gt;")
    .replace(/@|#(?=\w)|\bGH(?=-\d)|:(?=\/\/)|\bwww(?=\.)/gi, "$&&#8203;");
}

/** The same, on one line. */
export function escaped(text: string): string {
  return literal(isolated(oneLine(text)));
}

function inlineCode(code: string): string {
  const fence = fenceFor(code, 1);
  const padding = fence.length > 1 ? " " : "";
  return `${fence}${padding}${code}${padding}${fence}`;
}

function codeBlock(text: string): string {
  const code = plain(text);
  const fence = fenceFor(code, 3);
  return `${fence}\n${code}\n${fence}`;
}

/** A model's words after `label`. Its code stays code and its lines stay lines, and nothing else is markup. */
function modelMarkdown(text: string, label = ""): string {
  const line = (words: string): string =>
    mapSpans(words, literal, inlineCode)
      .join("")
      .replace(/^ +/, (indent) => "&nbsp;".repeat(indent.length));
  const paragraph = (lines: string): string => lines.split("\n").map(line).join("  \n");
  const blocks = blocksOf(label ? `${label}${text.includes("\n") ? "\n" : " "}${text}` : text);
  return sections(...blocks.map((block) => (block.isCode ? codeBlock(block.text) : paragraph(isolated(block.text)))));
}

/** Cells are already escaped. */
function markdownTable(head: string[], rows: string[][]): string {
  return rows.length > 0
    ? [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n")
    : "";
}

function markdownList(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

function headed(title: string, body: string): string {
  return body && `### ${title}\n\n${body}`;
}

/** `quote` is what is left to show of its own. */
function issueMarkdown(issue: Issue, quote: string | null, words: Wording): string {
  const path = placeOf(issue) && inlineCode(placeOf(issue));
  const place = words.direction === "rtl" ? path && ISOLATE.ltr + path + ISOLATE.end : path;
  const about = [
    `${words.issue} ${issue.id}`,
    words.category(issue.category),
    ...words.tags(issue),
    words.raisedBy(issue.raised_by),
  ];
  const others = otherStatements(issue);
  return sections(
    `**${words.severity(issue.severity)}**${place && ` ${place}`} (${escaped(about.join(", "))})`,
    modelMarkdown(issue.claim),
    quote && codeBlock(quote),
    ...others.claims.map((claim) => modelMarkdown(claim, `${words.alsoPut}:`)),
    ...[issue.suggestion, ...others.suggestions].map((fix) => fix && modelMarkdown(fix, `${words.fix}:`)),
    markdownList(scrutinyRemarks(issue).map(escaped)),
    !isLive(issue) && `*${words.status(issue.status)}*${issue.reason ? `: ${escaped(issue.reason)}` : ""}`,
  );
}

/** The issues that quote one line: the first in full, and the others set in under its quote. */
function lineMarkdown([first, ...rest]: [Issue, ...Issue[]], words: Wording): string {
  const under = (issue: Issue): string =>
    issueMarkdown(issue, issue.quote === first.quote ? null : issue.quote, words).replace(/^/gm, "> ");
  return sections(issueMarkdown(first, first.quote, words), ...rest.map(under));
}

/** How many entries a list may have, and how many characters a text. */
interface Limits {
  entries: number;
  characters: number;
}

const UNLIMITED: Limits = { entries: Number.POSITIVE_INFINITY, characters: Number.POSITIVE_INFINITY };
/** GitHub takes 65,536 characters. Counted in bytes, with room for a line of the user's own. */
const MAX_COMMENT_BYTES = 60_000;

function cutTo(text: string, characters: number): string {
  return text.length > characters ? `${text.slice(0, characters).toWellFormed()}…` : text;
}

function shortened(issue: Issue, { entries, characters }: Limits): Issue {
  const cut = (text: string): string => cutTo(text, characters);
  return {
    ...issue,
    claim: cut(issue.claim),
    suggestion: cut(issue.suggestion),
    file_path: issue.file_path && cut(issue.file_path),
    quote: issue.quote && cut(issue.quote),
    reason: issue.reason && cut(issue.reason),
    statements: issue.statements
      .slice(0, entries)
      .map(({ claim, quote, suggestion = "" }) => ({ claim: cut(claim), quote, suggestion: cut(suggestion) })),
  };
}

/** One issue as a comment on its line, which shows the code itself. */
export function issueComment(issue: Issue, words: Wording): string {
  return issueMarkdown(shortened(issue, { entries: 12, characters: 1200 }), null, words);
}

export function reportMarkdown(report: Report, { entries, characters }: Limits = UNLIMITED): string {
  const { wording: words = REVIEW_WORDING, tips } = report;
  const cut = (text: string): string => cutTo(text, characters);
  const line = (text: string): string => escaped(cut(text));
  const omitted = (all: unknown[]): string => (all.length > entries ? `*${words.more(all.length - entries)}*` : "");
  const issues = (wanted: (issue: ReportedIssue) => boolean): string => {
    const all = report.issues.filter(wanted);
    const lines = groupByLine(all.slice(0, entries).map((issue) => shortened(issue, { entries, characters })));
    return sections(...lines.map((group) => lineMarkdown(group, words)), omitted(all));
  };
  const { title = "", head = [], rows = [], leads } = report.panel ?? {};
  const cells = rows.slice(0, entries).map((row) => row.map(line));
  const panel = sections(markdownTable(head, cells), omitted(rows));
  const bodies: [string, string][] = [
    [title, leads ? panel : ""],
    [tips?.title ?? "", markdownList(tips?.items.map((tip) => modelMarkdown(cut(tip)).replaceAll("\n", "\n  ")) ?? [])],
    [words.blockers, issues(({ blocking }) => blocking)],
    [words.others, issues((issue) => isLive(issue) && !issue.blocking)],
    [words.closed, issues((issue) => !isLive(issue))],
    [title, leads ? "" : panel],
    [words.notes, sections(markdownList(report.notes.slice(0, entries).map(line)), omitted(report.notes))],
    [words.next, report.next.length > 0 ? codeBlock(cut(report.next.join("\n"))) : ""],
  ];
  return sections(
    `## godmode: ${line(report.headline)}`,
    line(report.subject ?? ""),
    ...bodies.map(([heading, body]) => headed(heading, body)),
  );
}

/** The report, with its texts and then its lists shortened until GitHub takes it. Markup is never cut through. */
export function pullRequestComment(report: Report, room = MAX_COMMENT_BYTES): string {
  let comment = reportMarkdown(report);
  for (
    let entries = 128;
    Buffer.byteLength(comment) > Math.min(room, MAX_COMMENT_BYTES) && entries > 0;
    entries >>= 1
  ) {
    comment = reportMarkdown(report, { entries, characters: 400 });
  }
  return comment;
}
