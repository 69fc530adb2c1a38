import type { Issue } from "../review/issues/issue.ts";
import { issueTags, placeOf } from "./issues.ts";
import { oneLine, plain } from "./text.ts";

/** One line that renders as itself: no markup, link, image, mention or issue reference. */
export function escaped(text: string): string {
  return oneLine(text)
    .replace(/[\\`*_[\]|~$!]|^[-+#]|(?<=^\d+)[.)]/g, "\\$&")
    .replace(/&/g, "&amp;")
    .replace(/</g, "&lt;")
    .replace(/>/g, "&gt;")
    .replace(/[@#](?=\w)|:(?=\/\/)|\bwww(?=\.)/gi, "$&&#8203;");
}

function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

export function inlineCode(text: string): string {
  const fence = fenceFor(text, 1);
  const padding = fence.length > 1 ? " " : "";
  return `${fence}${padding}${oneLine(text)}${padding}${fence}`;
}

export function codeBlock(text: string): string {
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

export function markdownList(items: string[]): string {
  return items.map((item) => `- ${item}`).join("\n");
}

export function headed(title: string, body: string): string {
  return body && `### ${title}\n\n${body}`;
}

export function issueMarkdown(issue: Issue): string {
  const place = placeOf(issue);
  const about = [`issue ${issue.id}`, issue.category, ...issueTags(issue), `raised by ${issue.raised_by.join(", ")}`];
  const otherWordings = new Set(issue.statements.map(({ claim }) => claim).filter((claim) => claim !== issue.claim));
  return [
    `**${issue.severity}**${place && ` ${inlineCode(place)}`} (${escaped(about.join(", "))})`,
    escaped(issue.claim),
    issue.quote && codeBlock(issue.quote),
    markdownList([...otherWordings].map((claim) => `Also put as: ${escaped(claim)}`)),
    issue.suggestion && `Fix: ${escaped(issue.suggestion)}`,
    issue.status !== "new" &&
      issue.status !== "open" &&
      `*${issue.status}*${issue.reason ? `: ${escaped(issue.reason)}` : ""}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
