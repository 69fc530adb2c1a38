import { basename } from "node:path";
import { type Context, startRun } from "../panel/run.ts";
import { availableAgents, rankLineages, type Seat } from "../panel/seating.ts";
import type { Target } from "../repo/change.ts";
import { requireBudget, spendOf } from "../review/budget.ts";
import { type ChangeUnderReview, loadChange, requireSomething, sizeOf } from "../review/change.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { carriedIssues, ledgerOf } from "../review/issues/ledger.ts";
import { recordRound } from "../review/issues/record.ts";
import { settle } from "../review/issues/settle.ts";
import { openIssues } from "../review/pack/history.ts";
import { liveSources } from "../review/sources.ts";
import { rememberBase } from "../review/task.ts";
import { unreviewedIn, unseenPaths } from "../review/unreviewed.ts";
import { agentStates } from "../store/agent-state.ts";
import { atomically } from "../store/database.ts";
import { saveJury, saveVote, votesOf } from "../store/votes.ts";
import { digest } from "../system/digest.ts";
import { isRead } from "../workspace/coverage.ts";
import { masked } from "../workspace/credentials.ts";
import { askJudge, INSTRUCTIONS, type JuryQuestion, seatJudge } from "./ask-judge.ts";
import { type Assignment, assign } from "./assign.ts";
import { attemptOf, repeatedAttempt, type StoredVote, shareVote, VOTES_REF } from "./attempts.ts";
import { findingsOf, ranked, tipsFrom, vetoes, vetoState } from "./issues.ts";
import { chooseJury, type JuryRequest, SECURITY_JUDGE } from "./jury.ts";
import { chooseLanguage, type Locale, loadLocale, personaOf } from "./language/locale.ts";
import type { JudgeResult, VoteMode, VoteResult } from "./result.ts";
import { needsSecurityJudge } from "./sensitive.ts";
import { tally } from "./tally.ts";

export interface VoteRequest extends JuryRequest {
  target: Target;
  mode: VoteMode;
  language?: string;
  veto: boolean;
  fresh: boolean;
  share: boolean;
  onJudge(judge: JudgeResult, locale: Locale): void;
}

function describeTarget(target: Target, { change, repo }: ChangeUnderReview, branch: string): VoteResult["target"] {
  const base = change.base?.ref;
  if (target.kind === "last") return { kind: "last", detail: String(target.commits) };
  if (target.kind === "commit") return { kind: "commit", detail: target.ref };
  if (target.kind === "pr") return { kind: "pr", detail: `#${target.number}` };
  if (target.kind === "range") return { kind: "range", detail: change.label };
  if (target.kind === "file" || target.kind === "patch") return { kind: target.kind, detail: target.path };
  if (target.kind === "staged" || target.kind === "unstaged") return { kind: target.kind, detail: "" };
  return base && base !== repo.branch
    ? { kind: "branch", detail: `${base}..${branch}` }
    : { kind: "uncommitted", detail: "" };
}

/** In a fixed order, not by least recent use: a judge should meet the same model in the next attempt. */
async function lineagesAtHand(
  context: Context,
  { config }: ChangeUnderReview,
): Promise<[serving: Seat[], resting: Seat[]]> {
  const now = Date.now();
  const states = new Map([...agentStates(context.db)].map(([name, state]) => [name, { ...state, lastUsed: 0 }]));
  const lineages = rankLineages(await availableAgents(context, config, context.options.agents), {
    states,
    now,
    keep: [],
  });
  const serves = ({ agents }: Seat): boolean => agents.some(({ named, resting }) => named || !resting);
  return [lineages.filter(serves), lineages.filter((lineage) => !serves(lineage))];
}

export async function vote(context: Context, request: VoteRequest): Promise<{ result: VoteResult; locale: Locale }> {
  const { db, paths, env } = context;
  const { target, mode, fresh } = request;
  const reviewed = await loadChange(context, target);
  requireSomething(reviewed);
  const { repo, change, view, config } = reviewed;
  const branch = reviewed.task.name;
  const sensitive = needsSecurityJudge(view.files);
  const [language, { jury, members }, lineages] = await Promise.all([
    chooseLanguage({ flag: request.language, config: config.language, context: context.options.notes, env }),
    chooseJury({ db, paths, repo, branch, baseCommit: change.policyCommit, sensitive }, request),
    lineagesAtHand(context, reviewed),
  ]);
  const locale = await loadLocale(language);
  const judges = members.map(({ judge }) => judge);
  const assignments = assign(judges, mode, ...lineages);

  // The user's words and language are left out: they say how the vote was asked for, not what is voted on.
  const checklists = judges.map(({ type, checklist }) => [type, checklist]).sort();
  // A rebase over other files leaves the judges the very same text to read.
  const edits = view.files.filter(isRead).map((file) => [file.path, file.oldPath, file.mode, file.oldOid, file.newOid]);
  const inputs = digest([
    repo.id,
    branch,
    config.carry ? [edits, reviewed.rules] : view.digest,
    checklists,
    mode,
    INSTRUCTIONS,
  ]);
  const ledger = ledgerOf({ db, repo: repo.id, scope: "vote", work: { task: branch, branch } }, view.files);
  const carried = carriedIssues(ledger, config.dismissals);
  const past = votesOf<StoredVote>(db, repo.id, branch);
  const open = openIssues(carried).map(({ id }) => id);
  const repeated = fresh ? undefined : repeatedAttempt(past, inputs, open);
  const expected = repeated?.attempt ?? (past.at(-1)?.attempt ?? 0) + 1;

  const question: JuryQuestion = {
    reviewed,
    carried,
    seated: judges.map(({ type }) => type),
    cacheKey: inputs,
    fresh,
    language: locale.englishName,
    notes: await masked(context.options.notes),
    sources: liveSources(view, []),
  };
  const planning = { ...context, config };
  const seats = members.map(({ judge, name }) =>
    seatJudge(planning, question, judge, personaOf(locale, judge, name), assignments.get(judge.type) as Assignment),
  );
  await requireBudget(
    context,
    config.budget,
    seats.flatMap((seat) => spendOf(planning, seat.question, seat.agents)),
  );

  const run = await startRun(context, { config, repo: repo.id, title: `${branch}, attempt ${expected}`, branch });
  rememberBase(db, reviewed);
  saveJury(db, repo.id, branch, jury);
  const asked = await Promise.all(
    seats.map(async (seat) => {
      const one = await askJudge(run, seat);
      request.onJudge(one.result, locale);
      return one;
    }),
  );

  const round = { key: `${inputs}:${expected}`, ...carried };
  const settled = settle(round, findingsOf(asked, round), view.credentials.map(credentialIssue));
  const closedBefore = repeated?.vote.closed.filter(({ id }) => !settled.some((issue) => issue.id === id)) ?? [];
  const vetoing = request.veto ? settled.filter((issue) => vetoes(issue, asked, round)) : [];
  const issues = ranked([...settled, ...closedBefore], vetoing);
  const results = asked.map(({ result }) => result);
  const unreviewed = unreviewedIn(reviewed, carried.dismissals);
  const tallied = tally(results, { enabled: request.veto, state: vetoState(vetoing, asked) });
  const shares = request.share && !context.signal.aborted;
  const seatsSecurity = judges.some(({ type }) => type === SECURITY_JUDGE);
  const result: VoteResult = {
    ...tallied,
    decision: tallied.decision === "pass" && unseenPaths(unreviewed).length > 0 ? "incomplete" : tallied.decision,
    run: run.id,
    dir: run.dir,
    project: basename(repo.mainRoot),
    branch,
    created_at: new Date().toISOString(),
    attempt: expected,
    language,
    mode,
    reviewed: change.label,
    tree: change.tree,
    cached: results.every(({ cached }) => cached),
    target: describeTarget(target, reviewed, branch),
    size: sizeOf(view.files),
    previous_score:
      past.findLast(({ attempt, vote }) => attempt < expected && vote.decision !== "incomplete")?.vote.weighted_score ??
      null,
    judges: results,
    issues,
    tips: tipsFrom(issues),
    unreviewed,
    policy_files: reviewed.policyFiles,
    security_judge: sensitive ? (seatsSecurity ? "required" : "left_out") : null,
    shared: shares ? VOTES_REF : null,
  };

  atomically(db, () => {
    recordRound(ledger, {
      run: run.id,
      key: round.key,
      inputs,
      known: round.known,
      issues: settled,
      participants: results.map((one) => ({
        ...one,
        name: one.type,
        concluded: one.score !== null,
        reused: one.cached,
      })),
    });
    // Another vote on this branch may have taken the number meanwhile.
    const now = votesOf<StoredVote>(db, repo.id, branch);
    if (now.some((row) => row.attempt === expected && row.inputs !== inputs))
      result.attempt = (now.at(-1)?.attempt ?? 0) + 1;
    if (repeated && result.cached && repeated.vote.decision === result.decision) return;
    const closed = issues.filter(({ status }) => status === "fixed" || status === "withdrawn");
    saveVote<StoredVote>(db, repo.id, branch, {
      attempt: result.attempt,
      inputs,
      vote: { ...attemptOf(result), closed },
    });
  });
  if (shares) await shareVote(repo, result);
  return { result, locale };
}
