import type { Usage } from "../agents/driver.ts";
import { addUsage } from "../agents/usage.ts";
import { UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { type Ballot, castBallot, type Decision, type Vote } from "../review/ballot.ts";
import type { CheckedReply } from "../review/checked-reply.ts";
import { type Finding, isBlocker, SEVERITIES, type Sources } from "../review/finding.ts";
import { type Issue, stands } from "../review/issues/issue.ts";
import { type ReviewerFindings, type Round, settle } from "../review/issues/settle.ts";
import { unseenPaths } from "../review/unreviewed.ts";
import { decide, passedLineages } from "./decide.ts";
import { builtOnOtherLineage, type Reviewer, type ReviewRecord } from "./record.ts";
import { heldToProofs, type ReviewIssue, withScrutiny } from "./scrutiny/outcome.ts";

const VERDICT_WORD = { agree: "true", partial: "partial", disagree: "false" } as const;
type VerdictWord = (typeof VERDICT_WORD)[keyof typeof VERDICT_WORD] | null;

export interface AgentResult extends Omit<Reviewer, "agent" | "files" | "parts" | "unfinished" | "inherits"> {
  /** How many turns the change took it. */
  parts: number;
  verdict: VerdictWord;
  verdict_reason: string;
  vote: Vote;
  /** It did not agree, and counts as a pass only because its blockers were dismissed. */
  overruled: boolean;
  no_vote_reason?: string;
  findings: Finding[];
  done_marker: boolean;
  repaired: boolean;
}

type Attributed = Finding & { agent: string };
type Copied =
  "run" | "task_id" | "mode" | "stage" | "round" | "reviewed" | "size" | "tree" | "base_tree" | "unreviewed" | "notes";

/** The result of a round: `--json`, and `converge.json`. */
export interface ReviewResult extends Pick<ReviewRecord, Copied> {
  decision: Decision;
  dir: string;
  author: string | null;
  self_review: boolean;
  lineages_needed: number;
  passed_lineages: string[];
  /** Counting this one. */
  rounds_without_agreement: number;
  lineage_status: Record<string, "agree" | "overruled" | "disagree" | "missing" | "disabled">;
  missing_lineages: string[];
  disagreeing_lineages: string[];
  by_lineage: Record<string, { agent: string; agree: boolean; verdict: VerdictWord }[]>;
  per_agent: Record<string, AgentResult>;
  severity_counts: Record<string, number>;
  total_findings: number;
  verified_findings: number;
  unverified_findings: number;
  blockers: Attributed[];
  unverified_blockers: Attributed[];
  issues: ReviewIssue[];
  /** Of all reviewers, as far as their CLIs say. */
  usage: Usage | null;
}

interface Counted extends Reviewer, Ballot {
  reply: CheckedReply | null;
  overruled: boolean;
}

/** Why its word cannot be for all of the change; undefined if it can. */
function gapIn(reviewer: Reviewer, { dismissals }: ReviewRecord): string | undefined {
  if (reviewer.truncated) return "saw only part of the diff";
  if (builtOnOtherLineage(reviewer)) return "read only what was new since another lineage's pass";
  const undone = reviewer.earlier_pass?.dismissals.find(({ id }) => !dismissals.some((one) => one.id === id));
  return undone && `passed the rest only while ${undone.id} was dismissed`;
}

function count(reviewer: Reviewer, reply: CheckedReply | null, record: ReviewRecord): Counted {
  if (!reply) return { ...reviewer, reply, vote: "none", raised: [], overruled: false };
  const ballot = castBallot(reply, roundOf(record));
  const reason = ballot.vote === "pass" && gapIn(reviewer, record);
  if (reason) return { ...reviewer, reply, ...ballot, vote: "none", reason, overruled: false };
  const restsOn = reviewer.earlier_pass?.dismissals ?? [];
  const objected = reply.verdict === "disagree" || ballot.raised.some(({ holds }) => holds) || restsOn.length > 0;
  return { ...reviewer, reply, ...ballot, overruled: ballot.vote === "pass" && objected };
}

function findingsOf(counted: Counted): ReviewerFindings[] {
  const { agent, seat, lineage, inherits, truncated, failure, reply, raised, vote } = counted;
  if (!reply) return [];
  const own = lineage ?? UNKNOWN_LINEAGE;
  const sawAll = reply.verdict !== null && !truncated && !builtOnOtherLineage(counted) && !failure && vote !== "none";
  const speaksFor = sawAll ? [own, seat, ...inherits] : [];
  return [{ agent, seat: own, speaksFor, answers: reply.answers, raised, seconds: reply.verdict === "disagree" }];
}

/** A reviewer that has withdrawn all that it blocked on is counted on what is left of its reply. */
function afterWithdrawals(counted: Counted, issues: ReviewIssue[], record: ReviewRecord): Counted {
  const { agent, vote, reply } = counted;
  const withdrawn = issues.filter(({ status, cross_examination }) => status === "withdrawn" && cross_examination);
  const stillHolds = issues.some(({ holders }) => holders.some((holder) => holder.agent === agent));
  if (vote !== "block" || !reply || withdrawn.length === 0 || stillHolds) return counted;
  const gone = withdrawn.flatMap(({ findings }) =>
    findings.filter((finding) => finding.agent === agent).map(({ index }) => index),
  );
  const findings = reply.findings.filter((_, index) => !gone.includes(index));
  const verdict = (reply.parts ?? [reply]).every((part) => part.verdict) ? "partial" : null;
  const rest = count(counted, { ...reply, findings, verdict, answers: {}, parts: undefined }, record);
  return { ...counted, vote: rest.vote, reason: rest.reason, overruled: rest.overruled };
}

function agentResult(counted: Counted): [string, AgentResult] {
  const { agent, files, parts = [{ files }], unfinished, inherits, reply, raised, reason, ...rest } = counted;
  return [
    agent,
    {
      verdict: reply?.verdict ? VERDICT_WORD[reply.verdict] : null,
      verdict_reason: reply?.reasoning ?? "",
      findings: reply?.findings ?? [],
      done_marker: reply?.doneMarker ?? false,
      ...rest,
      no_vote_reason: reason,
      parts: parts.length,
      repaired: parts.some((part) => part.files.length > 1),
    },
  ];
}

function lineageStatus(votes: Counted[], record: ReviewRecord): ReviewResult["lineage_status"] {
  const status: ReviewResult["lineage_status"] = {};
  for (const lineage of record.quorum.disabled) status[lineage] = "disabled";
  for (const lineage of record.quorum.seats) status[lineage] = "missing";
  for (const { lineage, vote, overruled } of votes) {
    const name = lineage ?? UNKNOWN_LINEAGE;
    if (vote === "block") status[name] = "disagree";
    else if (vote === "pass" && status[name] !== "disagree") status[name] = overruled ? "overruled" : "agree";
    else status[name] ??= "missing";
  }
  return status;
}

/** This round's blockers that are not dismissed, and what stands without having been written out again. */
function blockersOf(issues: Issue[], perAgent: Record<string, AgentResult>): Attributed[] {
  return issues.flatMap((issue) => {
    if (issue.status === "dismissed" || issue.status === "withdrawn") return [];
    const listed = issue.findings.flatMap(({ agent, index }) => {
      const finding = perAgent[agent]?.findings[index];
      return finding && isBlocker(finding) ? [{ ...finding, agent }] : [];
    });
    if (listed.length > 0 || !stands(issue)) return listed;
    const { severity, category, claim, suggestion, verified, file_path, line_number, quote } = issue;
    const evidence = { file_path, line_number, quoted_line: quote, raw: "" };
    return [{ severity, category, claim, suggestion, evidence, verified, agent: issue.raised_by[0] ?? "" }];
  });
}

/** The checked reply of each of the record's reviewers, in order; null if it said nothing that counts. */
export type Replies = (CheckedReply | null)[];

function roundOf({ round_key, known, dismissals, quorum }: ReviewRecord): Round {
  return { key: round_key, known, dismissals, panel: { seats: quorum.seats, vacated: quorum.vacated ?? [] } };
}

function ballotsOf(record: ReviewRecord, replies: Replies): Counted[] {
  return record.reviewers.map((reviewer, index) => count(reviewer, replies[index] ?? null, record));
}

/** The round's issues, with what the record's proofs and cross-examinations showed. */
export function roundIssues(record: ReviewRecord, replies: Replies, sources: Sources): Promise<ReviewIssue[]> {
  const findings = ballotsOf(record, replies)
    .flatMap(findingsOf)
    .map((reviewer) => heldToProofs(reviewer, record));
  return withScrutiny(settle(roundOf(record), findings, record.credentials), record, sources);
}

/** Decides a round from its record and the reviewers' own words. A live run and `work converge` both end here. */
export async function converge(
  record: ReviewRecord,
  replies: Replies,
  sources: Sources,
  dir: string,
): Promise<ReviewResult> {
  const { quorum } = record;
  const issues = await roundIssues(record, replies, sources);
  const counted = ballotsOf(record, replies).map((one) => afterWithdrawals(one, issues, record));
  const decision = decide(counted, quorum, issues.filter(stands).length, unseenPaths(record.unreviewed).length);

  const perAgent = Object.fromEntries(counted.map(agentResult));
  const findings = Object.values(perAgent).flatMap((result) => result.findings);
  const blockers = blockersOf(issues, perAgent);
  const status = lineageStatus(counted, record);
  const having = (wanted: string): string[] => Object.keys(status).filter((lineage) => status[lineage] === wanted);
  const byLineage = [...Map.groupBy(counted, ({ lineage }) => lineage ?? UNKNOWN_LINEAGE)].map(([lineage, members]) => [
    lineage,
    members.map(({ agent, vote, overruled }) => ({
      agent,
      agree: vote === "pass" && !overruled,
      verdict: perAgent[agent]?.verdict ?? null,
    })),
  ]);
  const { run, task_id, mode, stage, reviewed, size, tree, base_tree, unreviewed, notes } = record;
  return {
    decision,
    run,
    dir,
    task_id,
    mode,
    stage,
    round: record.round,
    reviewed,
    size,
    tree,
    base_tree,
    author: quorum.author,
    self_review: quorum.self_review,
    lineages_needed: quorum.needed,
    passed_lineages: passedLineages(counted, quorum),
    rounds_without_agreement: decision === "agree" ? 0 : record.disagreements + Number(decision === "disagree"),
    lineage_status: status,
    missing_lineages: having("missing"),
    disagreeing_lineages: having("disagree"),
    by_lineage: Object.fromEntries(byLineage),
    per_agent: perAgent,
    severity_counts: Object.fromEntries(
      SEVERITIES.map((severity) => [severity, findings.filter((finding) => finding.severity === severity).length]),
    ),
    total_findings: findings.length,
    verified_findings: findings.filter(({ verified }) => verified).length,
    unverified_findings: findings.filter(({ verified }) => !verified).length,
    blockers,
    unverified_blockers: blockers.filter(({ verified }) => !verified),
    issues,
    usage: record.reviewers.map(({ usage }) => usage as Usage | null).reduce(addUsage, null),
    unreviewed,
    notes,
  };
}
