import { isLive } from "../review/issues/issue.ts";
import { isolated } from "./direction.ts";
import {
  issueParagraphs,
  levelOf,
  locationOf,
  REVIEW_WORDING,
  type Report,
  type ReportedIssue,
  type Wording,
} from "./report.ts";
import { plain } from "./text.ts";

type Properties = Record<string, string | number | undefined>;

/** The runner reads a command at the start of a line, and its older `##[command]` form anywhere. */
function data(text: string): string {
  return text.replace(/[%\r\n]/g, encodeURIComponent).replaceAll("##[", "## [");
}

function annotation(level: string, properties: Properties, lines: string[]): string {
  const given = Object.entries(properties)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name}=${data(String(value)).replace(/[:,]/g, encodeURIComponent)}`);
  return `::${level} ${given.join(",")}::${data(isolated(plain(lines.filter(Boolean).join("\n"))))}`;
}

function issueAnnotation(issue: ReportedIssue, words: Wording): string {
  const { path, line } = locationOf(issue);
  const level = levelOf(issue);
  const title = `godmode: ${[`${words.severity(issue.severity)} ${words.category(issue.category)}`, ...words.tags(issue)].join(", ")}`;
  return annotation(level === "note" ? "notice" : level, { file: path && plain(path), line, title }, [
    ...issueParagraphs(issue, words),
    `${words.issue} ${issue.id}, ${words.raisedBy(issue.raised_by)}`,
  ]);
}

/** GitHub Actions workflow commands. A step shows only ten of each level, so the verdict and the blockers lead. */
export function annotations({ outcome, headline, subject = "", issues, notes, next, wording }: Report): string {
  const verdict = annotation(outcome === "pass" ? "notice" : "error", { title: "godmode" }, [
    headline,
    subject,
    ...notes,
    ...next,
  ]);
  const live = issues.filter(isLive).toSorted((a, b) => Number(b.blocking) - Number(a.blocking));
  return [verdict, ...live.map((issue) => issueAnnotation(issue, wording ?? REVIEW_WORDING))].join("\n");
}
