import { UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { type Finding, isBlocker, SEVERITIES, type Sources } from "../review/finding.ts";
import { type Issue, stands } from "../review/issues/issue.ts";
import { type ReviewerFindings, type Round, settle } from "../review/issues/settle.ts";
import { type CheckedReply, readAnswer } from "../review/reading.ts";
import {
  type Ballot,
  type CountedVote,
  castBallot,
  type Decision,
  decide,
  passedLineages,
  type Vote,
} from "./decide.ts";
import type { Reviewer, ReviewRecord } from "./record.ts";
import { heldToProofs, type ReviewIssue, withScrutiny } from "./scrutiny/outcome.ts";

const VERDICT_WORD = { agree: "true", partial: "partial", disagree: "false" } as const;
type VerdictWord = (typeof VERDICT_WORD)[keyof typeof VERDICT_WORD] | null;

export interface AgentResult extends Omit<Reviewer, "agent" | "files" | "inherits"> {
  verdict: VerdictWord;
  verdict_reason: string;
  vote: Vote;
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
  lineage_status: Record<string, "agree" | "disagree" | "missing" | "disabled">;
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
}

interface Heard extends Reviewer, Ballot {
  reading: CheckedReply | null;
}

function testimonyOf({ agent, seat, lineage, inherits, truncated, reading, raised, vote }: Heard): ReviewerFindings[] {
  if (!reading) return [];
  const own = lineage ?? UNKNOWN_LINEAGE;
  const sawAll = reading.verdict !== null && !truncated && vote !== "none";
  const speaksFor = sawAll ? [own, seat, ...inherits] : [];
  return [{ agent, seat: own, speaksFor, answers: reading.answers, raised, seconds: reading.verdict === "disagree" }];
}

/** A reviewer that has withdrawn all that it blocked on is counted on what is left of its reply. */
function afterWithdrawals(heard: Heard, issues: ReviewIssue[], round: Round): Heard {
  const { agent, vote, reading, truncated } = heard;
  const withdrawn = issues.filter(({ status, cross_examination }) => status === "withdrawn" && cross_examination);
  const stillHolds = issues.some(({ holders }) => holders.some((holder) => holder.agent === agent));
  if (vote !== "block" || !reading || withdrawn.length === 0 || stillHolds) return heard;
  const gone = withdrawn.flatMap(({ findings }) =>
    findings.filter((finding) => finding.agent === agent).map(({ index }) => index),
  );
  const findings = reading.findings.filter((_, index) => !gone.includes(index));
  const rest = castBallot(
    { ...reading, findings, answers: {}, verdict: reading.verdict && "partial" },
    truncated,
    round,
  );
  return { ...heard, vote: rest.vote, reason: rest.reason };
}

function agentResult({ agent, files, inherits, reading, raised, reason, ...rest }: Heard): [string, AgentResult] {
  return [
    agent,
    {
      verdict: reading?.verdict ? VERDICT_WORD[reading.verdict] : null,
      verdict_reason: reading?.reasoning ?? "",
      findings: reading?.findings ?? [],
      done_marker: reading?.doneMarker ?? false,
      ...rest,
      no_vote_reason: reason,
      repaired: files.length > 1,
    },
  ];
}

function lineageStatus(votes: CountedVote[], record: ReviewRecord): ReviewResult["lineage_status"] {
  const status: ReviewResult["lineage_status"] = {};
  for (const lineage of record.quorum.disabled) status[lineage] = "disabled";
  for (const lineage of record.quorum.seats) status[lineage] = "missing";
  for (const { lineage, vote } of votes) {
    const name = lineage ?? UNKNOWN_LINEAGE;
    if (vote === "block") status[name] = "disagree";
    else if (vote === "pass" && status[name] !== "disagree") status[name] = "agree";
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

/** Decides a round from its record and the reviewers' own words. A live run and `work converge` both end here. */
export async function converge(
  record: ReviewRecord,
  textsOf: (reviewer: Reviewer) => Promise<string[]>,
  sources: Sources,
  dir: string,
): Promise<ReviewResult> {
  const { quorum, known, dismissals } = record;
  const round = { key: record.round_key, known, dismissals };
  const first = await Promise.all(
    record.reviewers.map(async (reviewer): Promise<Heard> => {
      if (reviewer.failure) return { ...reviewer, reading: null, vote: "none", raised: [] };
      const reading = await readAnswer(await textsOf(reviewer), sources);
      return { ...reviewer, reading, ...castBallot(reading, reviewer.truncated, round) };
    }),
  );
  const testimonies = first.flatMap(testimonyOf).map((testimony) => heldToProofs(testimony, record));
  const issues = await withScrutiny(settle(round, testimonies, record.credentials), record, sources);
  const heard = first.map((one) => afterWithdrawals(one, issues, round));
  const decision = decide(heard, quorum, issues.filter(stands).length);

  const perAgent = Object.fromEntries(heard.map(agentResult));
  const findings = Object.values(perAgent).flatMap((result) => result.findings);
  const blockers = blockersOf(issues, perAgent);
  const status = lineageStatus(heard, record);
  const having = (wanted: string): string[] => Object.keys(status).filter((lineage) => status[lineage] === wanted);
  const byLineage = [...Map.groupBy(heard, ({ lineage }) => lineage ?? UNKNOWN_LINEAGE)].map(([lineage, members]) => [
    lineage,
    members.map(({ agent, vote }) => ({ agent, agree: vote === "pass", verdict: perAgent[agent]?.verdict ?? null })),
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
    passed_lineages: passedLineages(heard, quorum),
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
    unreviewed,
    notes,
  };
}
