import type { Issue } from "../review/issues/issue.ts";
import type { PastEvent } from "../store/issue-events.ts";
import type { IssueStory, ListedIssue } from "../work/issues.ts";
import { issueCard, issueLine, SEVERITY_COLOUR } from "./issues.ts";
import { claimText } from "./model-text.ts";
import type { Style } from "./style.ts";
import { hang, localTime, oneLine, pad, sections, titled } from "./text.ts";

const DEED: Record<PastEvent["kind"], (by: string) => string> = {
  raised: (by) => `${by} raised it`,
  open: (by) => `${by} kept it open`,
  fixed: (by) => `${by} called it fixed`,
  withdrawn: (by) => `${by} withdrew it`,
  answered: () => "the author answered",
  refuted: (by) => `${by} refuted it`,
  confirmed: (by) => `${by} confirmed it`,
  dismissed: (by) => `dismissed (${by})`,
  reopened: (by) => `the dismissal was taken back (${by})`,
};

/** The section's title says that it is open, so the issue need not. */
function shown({ status, reason, ...issue }: ListedIssue): Issue {
  return { ...issue, status: status === "open" ? "new" : status, reason: reason ?? undefined, findings: [] };
}

export function issueListText(task: string | null, issues: ListedIssue[], style: Style): string {
  const whose = task === null ? "this repository" : `task ${oneLine(task)}`;
  if (issues.length === 0)
    return `No issues in ${whose}.${task === null ? "" : " For every task's: godmode work issues --all"}`;
  const line = (issue: ListedIssue): string => {
    const lead =
      issue.status === "open"
        ? style.paint(SEVERITY_COLOUR[issue.severity], pad(issue.severity, 9))
        : style.paint("green", pad(issue.status, 9));
    const from = [task === null && oneLine(issue.task), issue.source !== "code" && issue.source].filter(
      (part) => part !== false,
    );
    return issueLine(lead, shown(issue), style, from);
  };
  const section = (title: string, wanted: (issue: ListedIssue) => boolean): string =>
    titled(title, issues.filter(wanted).map(line).join("\n"), style);
  return sections(
    `Issues of ${whose}, as its last rounds left them`,
    section("Blockers", ({ blocking }) => blocking),
    section("Other findings", ({ blocking, status }) => !blocking && status === "open"),
    section("Closed", ({ status }) => status !== "open"),
    style.paint("dim", `For one's story: godmode work issues ${issues[0]?.id}`),
  );
}

function eventText({ at, round, kind, by, text }: PastEvent, style: Style): string {
  const when = style.paint("dim", `${localTime(at)}${round === null ? "" : `, round ${round}`}`);
  const deed = hang("  ", `${when}  ${oneLine(DEED[kind](by))}`, style);
  return text ? `${deed}\n${claimText("    ", text, style, 1000)}` : deed;
}

function ending({ id, status, blocking, reason, dismissed_in }: IssueStory): string {
  if (status === "dismissed") return `It was dismissed${dismissed_in ? ` (${dismissed_in})` : ""}: ${reason}`;
  if (status !== "open") return `It was ${status}.`;
  return blocking
    ? `It still blocks. Fix it and review again, or: godmode work dismiss ${id} --reason "why"`
    : "It is open, and does not block.";
}

export function issueStoryText(story: IssueStory, style: Style): string {
  return sections(
    titled(`Issue ${story.id} of task ${oneLine(story.task)}`, issueCard(shown(story), style), style),
    titled("History", story.history.map((event) => eventText(event, style)).join("\n"), style),
    hang("", oneLine(ending(story)), style),
  );
}
