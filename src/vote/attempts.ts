import type { Database } from "bun:sqlite";
import * as v from "valibot";
import { probe } from "../repo/git.ts";
import { allNoteLines, updateNote } from "../repo/notes.ts";
import type { Repo } from "../repo/open.ts";
import { SEVERITIES } from "../review/finding.ts";
import { ISSUE_STATUSES, type Issue, type KnownIssue, otherStatements } from "../review/issues/issue.ts";
import { type VoteRow, votesOf } from "../store/votes.ts";
import { parseJson } from "../system/json.ts";
import { type Attempt, type IssueSummary, VOTE_MODES, type VoteHistory, type VoteResult } from "./result.ts";

export const VOTES_REF = "refs/notes/godmode-votes";

export interface StoredVote extends Attempt {
  /** In full, so that a replay can still show what this attempt closed. */
  closed: Issue[];
}

const score = v.nullable(v.pipe(v.number(), v.minValue(1), v.maxValue(10)));
const SharedVote = v.object({
  format: v.literal(1),
  branch: v.string(),
  author: v.string(),
  attempt: v.number(),
  run: v.string(),
  tree: v.string(),
  created_at: v.pipe(v.string(), v.isoTimestamp()),
  decision: v.picklist(["pass", "fail", "incomplete"]),
  mode: v.picklist(VOTE_MODES),
  weighted_score: score,
  average_score: score,
  weighted_yes: v.number(),
  weighted_no: v.number(),
  judges: v.array(v.object({ type: v.string(), score })),
  issues: v.array(
    v.object({
      id: v.string(),
      claim: v.string(),
      file_path: v.nullable(v.string()),
      line_number: v.nullable(v.number()),
      severity: v.picklist(SEVERITIES),
      status: v.picklist(ISSUE_STATUSES),
    }),
  ),
});

export function summaryOf(issue: KnownIssue & Pick<Issue, "status">): IssueSummary {
  const { id, severity, claim, file_path, line_number, status } = issue;
  return { id, severity, claim, file_path, line_number, status, other_claims: otherStatements(issue).claims };
}

export function attemptOf(result: VoteResult): Attempt {
  const { attempt, run, decision, mode, tree, weighted_score, average_score, weighted_yes, weighted_no } = result;
  return {
    attempt,
    run,
    decision,
    mode,
    tree,
    weighted_score,
    average_score,
    weighted_yes,
    weighted_no,
    created_at: result.created_at,
    judges: result.judges.map(({ type, score }) => ({ type, score })),
    issues: result.issues.map((issue) => ({ ...summaryOf(issue), group: issue.group })),
  };
}

/** The attempt that these inputs repeat or complete, if they do. `open` holds the ids of the open issues. */
export function repeatedAttempt(
  past: VoteRow<StoredVote>[],
  inputs: string,
  open: string[],
): VoteRow<StoredVote> | undefined {
  const row = past.findLast((attempt) => attempt.inputs === inputs);
  // Going back to older code is a new attempt if the judges have later issues to answer.
  const knewAll = open.every((id) => row?.vote.issues.some((issue) => issue.id === id));
  return row === past.at(-1) || knewAll ? row : undefined;
}

/** Records the vote as a git note on its tree, in place of this author's earlier one. */
export async function shareVote(repo: Repo, result: VoteResult): Promise<void> {
  const author = (await probe(repo.user, ["config", "user.name"])) ?? "";
  const line = JSON.stringify({ format: 1, branch: result.branch, author, ...attemptOf(result) });
  const superseded = (old: string): boolean => {
    const vote = parseJson(SharedVote, old);
    return vote?.author === author && vote.branch === result.branch && vote.attempt === result.attempt;
  };
  await updateNote(repo, VOTES_REF, result.tree, (lines) => [...lines.filter((old) => !superseded(old)), line]);
}

export async function voteHistory(db: Database, repo: Repo, branch: string): Promise<Omit<VoteHistory, "language">> {
  const attempts: Attempt[] = votesOf<StoredVote>(db, repo.id, branch).map(
    ({ vote: { closed, ...attempt } }) => attempt,
  );
  const [me, lines] = await Promise.all([probe(repo.user, ["config", "user.name"]), allNoteLines(repo, VOTES_REF)]);
  const isMine = ({ author, tree, attempt }: v.InferOutput<typeof SharedVote>): boolean =>
    author === (me ?? "") && attempts.some((own) => own.tree === tree && own.attempt === attempt);
  const shared = lines
    .flatMap((line) => parseJson(SharedVote, line) ?? [])
    .filter((vote) => vote.branch === branch && !isMine(vote))
    .sort((a, b) => a.created_at.localeCompare(b.created_at));

  const scores = attempts.flatMap(({ weighted_score, decision }) =>
    decision === "incomplete" ? [] : (weighted_score ?? []),
  );
  const change = (from = 0): number => Math.round(((scores.at(-1) ?? 0) - from) * 10) / 10;
  const having = (status: IssueSummary["status"], among: Attempt[]): IssueSummary[] =>
    among.flatMap(({ issues }) => issues.filter((issue) => issue.status === status));
  return {
    branch,
    attempts,
    shared,
    trend: scores.length > 1 ? { last: change(scores.at(-2)), overall: change(scores[0]) } : null,
    fixed: having("fixed", attempts),
    open: having("open", attempts.slice(-1)),
    new: having("new", attempts.slice(-1)),
  };
}
