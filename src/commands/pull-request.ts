import { HOW_TO_GET_TOKEN } from "../github/address.ts";
import { Comments } from "../github/comments.ts";
import { applyDismissals, dismissedIssues } from "../github/dismissals.ts";
import { type IssueStore, issuesToRemember, recallIssues, recordUnseenFiles } from "../github/memory.ts";
import { postInline, postSummary } from "../github/post.ts";
import type { PullRequest } from "../github/pull-request.ts";
import type { Context } from "../panel/run.ts";
import { pullRequestComment } from "../report/markdown.ts";
import { inlineText, pullRequestSteps } from "../report/pull-request.ts";
import type { Report } from "../report/report.ts";
import type { Issue } from "../review/issues/issue.ts";
import { pullRequestTask } from "../review/task.ts";
import type { Unreviewed } from "../review/unreviewed.ts";
import { Exit, GodmodeError } from "../system/errors.ts";

/** Each command has a summary of its own. One agent's opinion keeps no issues, and obeys the review's dismissals. */
const KINDS = {
  "work review": { name: "review", memory: "review", scope: "work:code" },
  vote: { name: "vote", memory: "vote", scope: "vote" },
  review: { name: "opinion", memory: "review", scope: "work:code" },
} as const;

export interface PullRequestOptions {
  command: keyof typeof KINDS;
  post: boolean;
  taskId?: string;
}

/** What was decided of the pull request, by whichever command. */
export interface Decided {
  result: { tree: string; unreviewed: Unreviewed[] };
}

export interface PullRequestResult {
  number: number;
  url: string | null;
  head: string;
  /** Of the summary; null if none was posted. */
  comment_url: string | null;
  inline_comments: number;
  post_error: { code: string; message: string; hint: string } | null;
  /** About comments that were read, and about posting. */
  notes: string[];
}

function requireToken({ number, github }: PullRequest, post: boolean): void {
  if (github || !post) return;
  const hint = `${HOW_TO_GET_TOKEN} Or leave --post out.`;
  throw new GodmodeError(
    "github.no_token",
    `Posting on pull request #${number} needs a token for its server.`,
    hint,
    Exit.noVerdict,
  );
}

/** A dismissal shows for as long as it holds, whether or not its issue was raised again. */
function withDismissed(report: Report, dismissed: Issue[]): Report {
  const others = report.issues.filter(
    ({ id, status }) => status !== "dismissed" || !dismissed.some((one) => one.id === id),
  );
  return { ...report, issues: [...others, ...dismissed.map((issue) => ({ ...issue, blocking: false }))] };
}

/** What a CLI printed as it failed can name the user's folders and accounts, so only the kind of failure is posted. */
function withoutFailureMessages<Result>(result: Result): Result {
  return JSON.parse(JSON.stringify(result), (key, value) =>
    key === "failure" && value?.message ? { ...value, message: "see the run's output" } : value,
  );
}

/** The summary goes first, since it holds the blockers. `outcome` is filled in as far as the posting gets. */
async function publish(
  comments: Comments,
  store: IssueStore,
  kind: (typeof KINDS)[keyof typeof KINDS],
  report: Report,
  outcome: PullRequestResult,
): Promise<void> {
  const keepsIssues = kind.name === kind.memory;
  const summaries = comments.own(await comments.general(), kind.name);
  // Another job may have added blockers while this one ran.
  for (const summary of keepsIssues ? summaries : []) recallIssues(store, summary, { onlyNew: true });
  const rows = keepsIssues ? issuesToRemember(store) : [];
  outcome.comment_url = await postSummary(comments, kind.name, summaries, rows, (room) =>
    pullRequestComment(report, room),
  );
  if (!keepsIssues) return;
  const { head } = outcome;
  outcome.inline_comments = await postInline(comments, {
    kind: `${kind.name}-issue`,
    head,
    issues: report.issues,
    rows,
    isDecided: report.outcome !== "no verdict",
    text: inlineText(report, head),
  });
}

/** Runs a review, a vote or an opinion with what the pull request remembers, and posts its result if asked to. */
export async function onPullRequest<T extends Decided>(
  context: Context,
  pull: PullRequest,
  { command, post, taskId }: PullRequestOptions,
  decide: () => Promise<T>,
  reportOf: (decided: T) => Report,
): Promise<{ decided: T; report: Report; pullRequest: PullRequestResult }> {
  requireToken(pull, post);
  const { number, url, head, repo, github } = pull;
  const kind = KINDS[command];
  const branch = pullRequestTask(number);
  const store: IssueStore = { db: context.db, repo, scope: kind.scope, work: { task: taskId ?? branch, branch } };
  const notes = github
    ? []
    : ["Without a token, the pull request's description, earlier blockers and dismissals were not read."];
  const comments = github && (await Comments.of(github, number));
  if (comments) {
    const [general, inline] = await Promise.all([comments.general(), comments.inline()]);
    for (const summary of comments.own(general, kind.memory)) recallIssues(store, summary);
    for (const thread of comments.own(inline, `${kind.memory}-issue`)) recallIssues(store, thread, { onlyNew: true });
    notes.push(...(await applyDismissals(store, comments, [...general, ...inline])));
  }

  const decided = await decide();
  const dismissed = dismissedIssues(store);
  const outcome: PullRequestResult = {
    ...{ number, url, head, comment_url: null, inline_comments: 0, post_error: null },
    notes: [...dismissed.map(({ id, reason }) => `Dismissed ${id}: ${reason}`), ...notes],
  };
  const isPosting = comments && post && !context.signal.aborted;
  const unseen =
    isPosting && kind.name === kind.memory
      ? await recordUnseenFiles(store, decided.result.tree, decided.result.unreviewed)
      : null;
  const reportWith = (result: T["result"]): Report => {
    const own = reportOf({ ...decided, result });
    const report = withDismissed({ ...own, notes: [...own.notes, ...notes] }, dismissed);
    return unseen ? { ...report, next: pullRequestSteps(report, unseen) } : report;
  };
  try {
    if (isPosting) await publish(comments, store, kind, reportWith(withoutFailureMessages(decided.result)), outcome);
  } catch (error) {
    if (!(error instanceof GodmodeError)) throw error;
    const { code, message, hint } = error;
    const note = `Posting failed: ${message} ${hint}`;
    Object.assign(outcome, { post_error: { code, message, hint }, notes: [...outcome.notes, note] });
    notes.push(note);
  }
  return { decided, report: reportWith(decided.result), pullRequest: outcome };
}
