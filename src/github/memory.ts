import type { Database } from "bun:sqlite";
import { deflateSync, inflateSync } from "node:zlib";
import * as v from "valibot";
import { listTree } from "../repo/entries.ts";
import type { Repo } from "../repo/open.ts";
import type { TrackedIssue, Work } from "../review/issues/follow.ts";
import { KnownIssue, stands } from "../review/issues/issue.ts";
import { type Unreviewed, unseenIssue, unseenPaths } from "../review/unreviewed.ts";
import { type IssueRow, issueIn, listIssues, saveIssue } from "../store/issues.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { OwnComment } from "./comments.ts";

// A runner starts with no state, so a pull request's issues ride in godmode's comments. Any workflow can write as
// the same identity, so they carry nothing that could help a change pass: no vote, no dismissal, no test to run.

/** Of the 65,536 characters that a comment may have. */
const MAX_CHARACTERS = 30_000;
const MAX_INFLATED_BYTES = 8_000_000;

const Remembered = v.object({
  ...v.omit(KnownIssue, ["reproduction"]).entries,
  id: v.pipe(v.string(), v.regex(/^[0-9a-f]{6}$/)),
  anchor: v.object({
    files: v.array(v.object({ path: v.string(), oid: v.nullable(v.string()) })),
    marks: v.array(v.string()),
    span: v.nullable(v.tuple([v.number(), v.number()])),
    heldBy: v.optional(KnownIssue.entries.holders),
  }),
});
type Remembered = v.InferOutput<typeof Remembered>;

/** Where a pull request's issues are kept in the database. */
export interface IssueStore {
  db: Database;
  repo: Repo;
  scope: string;
  work: Work;
}

function encoded(issues: Remembered[]): string {
  return deflateSync(JSON.stringify(issues), { level: 9 }).toString("base64");
}

/** Enough to go on blocking, and to be found again by its quote. */
function shortened(issue: Remembered): Remembered {
  const cut = (text: string): string => text.slice(0, 400).toWellFormed();
  const quote = issue.quote && cut(issue.quote);
  const claim = cut(issue.claim);
  const anchor = { ...issue.anchor, files: issue.anchor.files.slice(0, 5), marks: issue.anchor.marks.slice(0, 5) };
  return {
    ...issue,
    claim,
    quote,
    suggestion: "",
    statements: [{ claim, quote: issue.verified ? quote : null }],
    anchor,
  };
}

function split(issues: Remembered[]): string[] {
  const data = encoded(issues);
  if (data.length <= MAX_CHARACTERS || issues.length === 1) return [data];
  const half = issues.length >> 1;
  return [...split(issues.slice(0, half)), ...split(issues.slice(half))];
}

/** The hidden lines of as many comments as it takes. Issues that do not fit one lose details, but none is dropped. */
export function encodeIssues(rows: Pick<IssueRow<TrackedIssue>, "issue">[]): string[] {
  const issues = rows.map(({ issue }) => v.parse(Remembered, issue)).sort((a, b) => a.id.localeCompare(b.id));
  const whole = encoded(issues);
  return whole.length <= MAX_CHARACTERS ? [whole] : split(issues.map(shortened));
}

function decodeIssues({ data, html_url }: OwnComment): Remembered[] {
  try {
    const json = inflateSync(Buffer.from(data, "base64"), { maxOutputLength: MAX_INFLATED_BYTES }).toString();
    return v.parse(v.array(Remembered), JSON.parse(json));
  } catch {
    const message = `godmode's comment ${html_url} is damaged, and it may have held a blocker.`;
    throw new GodmodeError(
      "github.damaged_comment",
      message,
      "Read its blockers, delete it, and run the review again.",
      Exit.noVerdict,
    );
  }
}

function put({ db, repo, scope, work }: IssueStore, issue: Remembered): void {
  saveIssue<TrackedIssue>(db, {
    repo: repo.id,
    scope,
    id: issue.id,
    task: work.task,
    status: issue.anchor.heldBy ? "fixed" : "open",
    standing: stands(issue) && !issue.fingerprint,
    reason: null,
    issue: { ...issue, anchor: { ...issue.anchor, ...work } },
  });
}

/** Puts the comment's issues on record. One that is on record already is only ever opened again, by a newer comment. */
export function recallIssues(store: IssueStore, comment: OwnComment, { onlyNew = false } = {}): void {
  for (const issue of decodeIssues(comment)) {
    const row = issueIn<TrackedIssue>(store.db, store.repo.id, store.scope, issue.id);
    const wasClosed =
      row && (row.status === "fixed" || row.status === "withdrawn") && row.updated_at < Date.parse(comment.updated_at);
    const nowBlocks = row?.status === "open" && !stands(row.issue) && stands(issue);
    if (!row || (!onlyNew && (wasClosed || nowBlocks))) put(store, issue);
  }
}

/** The issues that a later round needs: the open ones, the dismissed, and those whose fix a push could undo. */
export function issuesToRemember({ db, repo, scope, work }: IssueStore): IssueRow<TrackedIssue>[] {
  return listIssues<TrackedIssue>(db, repo.id, work.task, null).filter(
    (row) => row.scope === scope && (row.status === "open" || row.status === "dismissed" || row.issue.anchor.heldBy),
  );
}

/** Gives each unseen file an issue, by whose id a comment can waive that content. */
export async function recordUnseenFiles(
  store: IssueStore,
  tree: string,
  unreviewed: Unreviewed[],
): Promise<KnownIssue[]> {
  const paths = new Set(unseenPaths(unreviewed));
  const entries = paths.size > 0 ? (await listTree(store.repo.own, tree)).filter(({ path }) => paths.has(path)) : [];
  const issues = entries.map(({ path, oid }) =>
    unseenIssue({ path, newOid: oid, reason: unreviewed.find((file) => file.path === path)?.reason }),
  );
  for (const issue of issues) {
    if (!issueIn(store.db, store.repo.id, store.scope, issue.id))
      put(store, { ...issue, anchor: { files: [], marks: [], span: null } });
  }
  return issues;
}
