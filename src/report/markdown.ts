import type { Issue } from "../review/issues/issue.ts";
import { isLive } from "../review/issues/issue.ts";
import { placeOf, scrutinyRemarks } from "./issues.ts";
import type { Report, ReportedIssue } from "./report.ts";
import { REVIEW_WORDING, type Wording } from "./report.ts";
import { oneLine, plain, sections } from "./text.ts";

/** One line that renders as itself: no markup, link, image, mention or issue reference. */
function escaped(text: string): string {
  return oneLine(text)
    .replace(/[\\`*_[\]|~$!]|^[-+#]|(?<=^\d+)[.)](?!\d)/g, "\\$&")
    .replace(/&/g, "&amp;")
    .replace(/</g, "&lt;")
    .replace(/>/g, "&gt;")
    .replace(/@|#(?=\w)|\bGH(?=-\d)|:(?=\/\/)|\bwww(?=\.)/gi, "$&&#8203;");
}

function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

function inlineCode(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = fence.length > 1 ? " " : "";
  return `${fence}${padding}${oneLine(text)}${padding}${fence}`;
}

function codeBlock(text: string): string {
  const code = plain(text);
  const fence = fenceFor(code, 3);
  return `${fence}\n${code}\n${fence}`;
}

/** Cells are already escaped. */
export function markdownTable(head: string[], rows: string[][]): string {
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

function issueMarkdown(issue: Issue, words: Wording): string {
  const place = placeOf(issue);
  const about = [
    `${words.issue} ${issue.id}`,
    words.category(issue.category),
    ...words.tags(issue),
    words.raisedBy(issue.raised_by),
  ];
  const otherWordings = new Set(issue.statements.map(({ claim }) => claim).filter((claim) => claim !== issue.claim));
  return [
    `**${words.severity(issue.severity)}**${place && ` ${inlineCode(place)}`} (${escaped(about.join(", "))})`,
    escaped(issue.claim),
    issue.quote && codeBlock(issue.quote),
    markdownList([...otherWordings].map((claim) => `${words.alsoPut}: ${escaped(claim)}`)),
    issue.suggestion && `${words.fix}: ${escaped(issue.suggestion)}`,
    markdownList(scrutinyRemarks(issue).map(escaped)),
    !isLive(issue) && `*${words.status(issue.status)}*${issue.reason ? `: ${escaped(issue.reason)}` : ""}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

/** How many entries a list may have, and how many characters a text. */
interface Limits {
  entries: number;
  characters: number;
}

const UNLIMITED: Limits = { entries: Number.POSITIVE_INFINITY, characters: Number.POSITIVE_INFINITY };
/** GitHub takes 65,536 characters. Counted in bytes, with room for a line of the user's own. */
const MAX_COMMENT_BYTES = 60_000;

export function reportMarkdown(report: Report, { entries, characters }: Limits = UNLIMITED): string {
  const { wording: words = REVIEW_WORDING, tips } = report;
  const cut = (text: string): string =>
    text.length > characters ? `${text.slice(0, characters).toWellFormed()}…` : text;
  const line = (text: string): string => escaped(cut(text));
  const omitted = (all: unknown[]): string => (all.length > entries ? `*${words.more(all.length - entries)}*` : "");
  const shortened = (issue: Issue): Issue => ({
    ...issue,
    claim: cut(issue.claim),
    suggestion: cut(issue.suggestion),
    file_path: issue.file_path && cut(issue.file_path),
    quote: issue.quote && cut(issue.quote),
    reason: issue.reason && cut(issue.reason),
    statements: issue.statements.slice(0, entries).map(({ claim, quote }) => ({ claim: cut(claim), quote })),
  });
  const issues = (wanted: (issue: ReportedIssue) => boolean): string => {
    const all = report.issues.filter(wanted);
    return sections(...all.slice(0, entries).map((issue) => issueMarkdown(shortened(issue), words)), omitted(all));
  };
  const { title = "", head = [], rows = [], leads } = report.panel ?? {};
  const cells = rows.slice(0, entries).map((row) => row.map(line));
  const panel = sections(markdownTable(head, cells), omitted(rows));
  const bodies: [string, string][] = [
    [title, leads ? panel : ""],
    [tips?.title ?? "", markdownList(tips?.items.map(line) ?? [])],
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
export function pullRequestComment(report: Report): string {
  let comment = reportMarkdown(report);
  for (let entries = 128; Buffer.byteLength(comment) > MAX_COMMENT_BYTES && entries > 0; entries >>= 1) {
    comment = reportMarkdown(report, { entries, characters: 400 });
  }
  return comment;
}
