import { gravity, type Issue, isLive, stands } from "../review/issues/issue.ts";
import type { ReviewerFindings, Round } from "../review/issues/settle.ts";
import type { AskedJudge } from "./ask-judge.ts";
import type { VoteIssue, VoteResult } from "./result.ts";
import type { Veto } from "./tally.ts";

const CONSENSUS = 3;
const TIPS = 3;

export function findingsOf(asked: AskedJudge[], { known }: Round): ReviewerFindings[] {
  const seated = asked.map(({ result }) => result.type);
  // After a reshuffle, the new jury answers for the judges who have left.
  const vacant = known
    .flatMap(({ holders }) => holders.map(({ seat }) => seat))
    .filter((seat) => !seated.includes(seat));
  return asked.map(({ result, answers }) => ({
    agent: result.type,
    seat: result.type,
    answers,
    seconds: false,
    speaksFor: result.verdict ? [result.type, ...vacant] : [],
    // An invented quote is shown once, and not carried on.
    raised: result.findings.map((finding, index) => ({
      finding,
      index,
      holds: finding.verified || finding.evidence.quoted_line === null,
    })),
  }));
}

/** Only a critical claim that was itself verified vetoes: merging with a lesser one that was lends it nothing. */
export function vetoes(issue: Issue, asked: AskedJudge[], { known }: Round): boolean {
  const isVeto = ({ severity, verified }: Pick<Issue, "severity" | "verified">): boolean =>
    severity === "critical" && verified;
  const raised = issue.findings.flatMap(
    ({ agent, index }) => asked.find(({ result }) => result.type === agent)?.result.findings[index] ?? [],
  );
  const earlier = known.find(({ id }) => id === issue.id);
  const stillHeld = earlier?.holders.some((holder) => issue.holders.some(({ agent }) => agent === holder.agent));
  return (
    stands(issue) &&
    (Boolean(issue.fingerprint) ||
      raised.some(isVeto) ||
      Boolean(earlier && stillHeld && isVeto(earlier) && isVeto(issue)))
  );
}

export function vetoState(vetoing: Issue[], asked: AskedJudge[]): Veto["state"] {
  const unheard = asked.filter(({ result }) => !result.verdict).map(({ result }) => result.type);
  const certain = ({ findings, holders }: Issue): boolean =>
    findings.length > 0 || holders.some(({ seat }) => !unheard.includes(seat));
  if (vetoing.some(certain)) return "cast";
  return vetoing.length > 0 ? "pending" : "none";
}

/** Consensus first, then what vetoes, then the gravest. */
export function ranked(issues: Issue[], vetoing: Issue[]): VoteIssue[] {
  return issues
    .map((issue) => ({
      ...issue,
      consensus: isLive(issue) && issue.raised_by.length >= CONSENSUS,
      blocking: vetoing.includes(issue),
    }))
    .sort(
      (a, b) =>
        Number(isLive(b)) - Number(isLive(a)) ||
        Number(b.consensus) - Number(a.consensus) ||
        Number(b.blocking) - Number(a.blocking) ||
        gravity(a.severity) - gravity(b.severity) ||
        b.raised_by.length - a.raised_by.length,
    );
}

export function tipsFrom(issues: VoteIssue[]): VoteResult["tips"] {
  const useful = issues.filter((issue) => isLive(issue) && stands(issue) && issue.suggestion);
  return useful
    .filter((issue, index) => useful.findIndex(({ suggestion }) => suggestion === issue.suggestion) === index)
    .slice(0, TIPS)
    .map(({ id, suggestion, raised_by }) => ({ issue: id, text: suggestion, judges: raised_by.length }));
}
