import * as v from "valibot";
import type { TrackedIssue } from "../review/issues/follow.ts";
import { type Issue, isLive, stands } from "../review/issues/issue.ts";
import type { IssueRow } from "../store/issues.ts";
import { readPatch } from "../workspace/patch.ts";
import { GitHubError } from "./client.ts";
import { type Comments, marker, type OwnComment } from "./comments.ts";
import { encodeIssues } from "./memory.ts";

/** More would only bury the diff, and come near GitHub's limit on new content. The summary has them all. */
const MAX_INLINE = 40;
/** GitHub takes 65,536 characters. */
const MAX_COMMENT_BYTES = 65_000;
const CONTINUED = "This comment remembers the issues that do not fit in godmode's summary.";

const ChangedFile = v.object({
  filename: v.string(),
  previous_filename: v.optional(v.string()),
  patch: v.optional(v.string()),
});
type ChangedFile = v.InferOutput<typeof ChangedFile>;

interface Anchor {
  path: string;
  line: number;
  side: "LEFT" | "RIGHT";
}

/** `gone` is an issue that a later round no longer has, as when its code has left the change. */
export type ThreadState = "open" | "fixed" | "withdrawn" | "dismissed" | "gone";

/** The words of the inline comments. */
export interface InlineText {
  issue(issue: Issue): string;
  /** One line above the issue; empty while it is open. */
  state(state: ThreadState, issue: Issue | undefined): string;
  review(count: number): string;
}

/** The first quoted line that is in one of GitHub's hunks, which are all that it accepts. */
export function anchorOf(
  { verified, file_path, line_number: first, quote, removed }: Issue,
  files: ChangedFile[],
): Anchor | null {
  const file =
    files.find(({ filename }) => filename === file_path) ??
    files.find(({ previous_filename }) => removed && previous_filename === file_path);
  if (!verified || !first || !file?.patch) return null;
  const end = first + (quote ?? "").trimEnd().split("\n").length;
  for (const { sign, oldLine, newLine } of readPatch(file.patch)) {
    const line = removed ? oldLine : newLine;
    const isOnSide = removed ? sign === "-" : sign === "+" || sign === " ";
    if (isOnSide && line >= first && line < end) return { path: file.filename, line, side: removed ? "LEFT" : "RIGHT" };
  }
  return null;
}

/** Writes the one comment of this kind and key, given those that exist, and returns its URL. */
async function postOnce(
  comments: Comments,
  existing: OwnComment[],
  { kind, key, data }: Record<"kind" | "key" | "data", string>,
  text: string,
): Promise<string> {
  const body = `${marker(kind, key, data)}\n${text}`;
  const [first, ...twins] = existing.filter((comment) => comment.key === key);
  if (first) {
    await comments.edit("issues", first, body);
    // Two jobs at once can each have made one. Its blockers are let go only once the first has them.
    for (const twin of twins) await comments.edit("issues", twin, `Superseded by ${first.html_url}`);
    return first.html_url;
  }
  let made: { html_url: string; user: { login: string } | null } | undefined;
  await comments.github.createOnce(
    body,
    async () => {
      made = await comments.create(body);
    },
    async () => {
      made = comments.own(await comments.general(), kind).find((comment) => comment.key === key);
      return made ? null : body;
    },
  );
  if (made?.user?.login === comments.identity) return made.html_url;
  const message = `The token writes as ${made?.user?.login}, but cannot tell that, so its comments will not be read back.`;
  throw new GitHubError(message, "Use the workflow's own token, or a personal one.", 200);
}

/** Writes the summary, given this kind's comments that exist, and returns its URL. */
export async function postSummary(
  comments: Comments,
  kind: string,
  existing: OwnComment[],
  rows: IssueRow<TrackedIssue>[],
  summary: (room: number) => string,
): Promise<string> {
  const [data = "", ...more] = encodeIssues(rows);
  // In this order, an issue that moves out of the summary, or back from a comment that is spare, is always in one.
  for (const [index, data] of more.entries())
    await postOnce(comments, existing, { kind, key: `${index + 1}`, data }, CONTINUED);
  const url = await postOnce(comments, existing, { kind, key: "", data }, summary(MAX_COMMENT_BYTES - data.length));
  for (const spare of existing.filter(({ key }) => Number(key) > more.length))
    await comments.edit("issues", spare, `Superseded by ${url}`);
  return url;
}

/** What a round has to say on the lines of the diff. */
export interface InlineRound {
  kind: string;
  head: string;
  issues: Issue[];
  /** Those to remember. Each comment holds its own too, in case the summary is deleted. */
  rows: IssueRow<TrackedIssue>[];
  /** Without a verdict, an issue's absence says nothing. */
  isDecided: boolean;
  text: InlineText;
}

function inlineBody({ kind, rows }: InlineRound, id: string, state: ThreadState, line: string, rest: string): string {
  const [data = ""] = encodeIssues(rows.filter((row) => row.id === id));
  return `${marker(kind, `${id}:${state}`, data)}\n${line}\n\n${rest}`;
}

/** Has each earlier comment say what became of its issue. */
async function updateThreads(comments: Comments, threads: OwnComment[], round: InlineRound): Promise<void> {
  for (const thread of threads) {
    const [id = "", was] = thread.key.split(":");
    const issue = round.issues.find((one) => one.id === id);
    if (!issue && (was !== "open" || !round.isDecided)) continue;
    const state = issue ? (issue.status === "new" ? "open" : issue.status) : "gone";
    if (state === was && state !== "open") continue;
    const rest = thread.body.split(/\r?\n/).slice(3).join("\n");
    await comments.edit("pulls", thread, inlineBody(round, id, state, round.text.state(state, issue), rest));
  }
}

/** Comments on the line of each issue that has no comment yet, blockers first, and returns how many it made. */
export async function postInline(comments: Comments, round: InlineRound): Promise<number> {
  const { kind, head, issues, text } = round;
  const { github, number: pull_number } = comments;
  const readThreads = async (): Promise<OwnComment[]> => comments.own(await comments.inline(), kind);
  const lacking = <T extends { id: string }>(wanted: T[], threads: OwnComment[]): T[] =>
    wanted.filter(({ id }) => !threads.some(({ key }) => key.startsWith(`${id}:`)));
  const threads = await readThreads();
  await updateThreads(comments, threads, round);

  const fresh = lacking(issues.filter(isLive), threads).sort((a, b) => Number(stands(b)) - Number(stands(a)));
  if (fresh.length === 0) return 0;
  const files = await github.list("GET /repos/{owner}/{repo}/pulls/{pull_number}/files", { pull_number }, ChangedFile);
  const drafts = fresh
    .flatMap((issue) => {
      const anchor = anchorOf(issue, files);
      return anchor
        ? [{ id: issue.id, comment: { ...anchor, body: inlineBody(round, issue.id, "open", "", text.issue(issue)) } }]
        : [];
    })
    .slice(0, Math.max(0, MAX_INLINE - threads.filter(({ key }) => key.endsWith(":open")).length));

  type Drafts = typeof drafts;
  const orNull = (left: Drafts): Drafts | null => (left.length > 0 ? left : null);
  const submit = (batch: Drafts): Promise<boolean> =>
    github
      .createOnce(
        orNull(batch),
        (left) =>
          github.request(
            "POST /repos/{owner}/{repo}/pulls/{pull_number}/reviews",
            {
              pull_number,
              commit_id: head,
              event: "COMMENT",
              body: text.review(left.length),
              comments: left.map(({ comment }) => comment),
            },
            v.unknown(),
          ),
        async () => orNull(lacking(batch, await readThreads())),
      )
      .then(
        () => true,
        (error: unknown) => {
          // 422 also means spam, and a review left pending.
          if (
            error instanceof GitHubError &&
            error.status === 422 &&
            /\b(line|diff|hunk|path|position)\b/i.test(error.message)
          )
            return false;
          throw error;
        },
      );
  if (await submit(drafts)) return drafts.length;
  // One bad anchor refuses a whole review, and GitHub does not say which.
  let made = 0;
  for (const draft of drafts.length > 1 ? lacking(drafts, await readThreads()) : [])
    made += Number(await submit([draft]));
  return made;
}
