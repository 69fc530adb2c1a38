import type { Database } from "bun:sqlite";
import { branchName, type Repo } from "../repo/open.ts";
import type { TrackedIssue } from "../review/issues/follow.ts";
import { gravity, type KnownIssue, stands } from "../review/issues/issue.ts";
import { eventsOf, type IssueEvent, type PastEvent } from "../store/issue-events.ts";
import { findIssue, type IssueRow, listIssues } from "../store/issues.ts";
import { GodmodeError } from "../system/errors.ts";
import type { ReviewRecord } from "./record.ts";
import type { ReviewIssue } from "./scrutiny/outcome.ts";

/** An issue as it stood after the last round that had it. */
export interface ListedIssue extends KnownIssue, Pick<IssueRow<unknown>, "status" | "task" | "reason"> {
  /** What raised it: a review of the code or of the plan, or a vote. */
  source: string;
  blocking: boolean;
  dismissed_in: string | null;
}

export interface IssueStory extends ListedIssue {
  /** Oldest first. */
  history: PastEvent[];
}

function listed(row: IssueRow<TrackedIssue>): ListedIssue {
  const { anchor, ...issue } = row.issue;
  const { status, task, reason, dismissed_in = null } = row;
  // Each of a jury's findings is held, but only a critical one vetoes.
  const blocks = row.scope === "vote" ? issue.severity === "critical" && issue.verified : true;
  const blocking = status === "open" && issue.holders.length > 0 && blocks;
  return { ...issue, status, task, reason, dismissed_in, blocking, source: row.scope.replace("work:", "") };
}

export function requireIssue(db: Database, repo: Repo, typed: string): IssueRow<TrackedIssue> {
  const row = findIssue<TrackedIssue>(db, repo.id, typed.trim().replace(/^#/, "").toLowerCase());
  if (row) return row;
  throw new GodmodeError(
    "dismiss.unknown",
    `This repository has no issue "${typed}".`,
    "List them with: godmode work issues --all",
  );
}

/** The most urgent first. With no task named, those of every task on this branch. */
export function taskIssues(
  db: Database,
  repo: Repo,
  { taskId, all }: { taskId?: string; all?: boolean },
): { task_id: string | null; issues: ListedIssue[] } {
  const task = all ? null : (taskId ?? branchName(repo));
  const closed = ({ status }: ListedIssue): number => Number(status !== "open");
  const issues = listIssues<TrackedIssue>(db, repo.id, task, taskId ? null : repo.branch)
    .map(listed)
    .sort(
      (a, b) =>
        Number(b.blocking) - Number(a.blocking) || closed(a) - closed(b) || gravity(a.severity) - gravity(b.severity),
    );
  return { task_id: task, issues };
}

export function issueStory(db: Database, repo: Repo, id: string): IssueStory {
  const row = requireIssue(db, repo, id);
  return { ...listed(row), history: eventsOf(db, repo.id, row.id) };
}

const MAX_ANSWER_LENGTH = 2000;

/** What the author and a cross-examiner said of an issue in a round. Answers that name no issue are about all the open ones. */
export function remarksOn(issue: ReviewIssue | undefined, { known }: ReviewRecord, answers: string): IssueEvent[] {
  if (!issue) return [];
  const paragraphs = answers.split(/\n\s*\n|\n(?=[-*] )/);
  const naming = (id: string): string[] => paragraphs.filter((paragraph) => paragraph.includes(id));
  const general =
    known.some(({ id }) => naming(id).length > 0) || !known.some((one) => one.id === issue.id && stands(one))
      ? ""
      : answers;
  const answer = (naming(issue.id).join("\n\n") || general).trim().slice(0, MAX_ANSWER_LENGTH).toWellFormed();
  const { outcome, examiner = "", arguments: points = [], response } = issue.cross_examination ?? {};
  const argued = points.map(({ claim }) => claim).join(" ");
  const refuted = outcome === "contested" || outcome === "withdrawn";
  const events: (IssueEvent | false)[] = [
    answer !== "" && { by: "author", kind: "answered", text: answer },
    outcome === "confirmed" && { by: examiner, kind: "confirmed", text: argued },
    refuted && { by: examiner, kind: "refuted", text: argued },
    refuted && {
      by: issue.raised_by.join(", "),
      kind: outcome === "withdrawn" ? "withdrawn" : "open",
      text: response ?? "",
    },
  ];
  return events.filter((event) => event !== false);
}
