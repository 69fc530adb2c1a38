import { gravity, type Issue, isLive, stands } from "../review/issues/issue.ts";
import type { ReviewerFindings, Round } from "../review/issues/settle.ts";
import { flaggedBy, groupByLine } from "../review/merge/same-line.ts";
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
  const isVeto = ({
    severity,
    verified,
    pre_existing,
  }: Pick<Issue, "severity" | "verified" | "pre_existing">): boolean =>
    severity === "critical" && verified && !pre_existing;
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

/** Consensus first, then what vetoes, then the gravest. The issues on one line stay together. */
export function ranked(issues: Issue[], vetoing: Issue[]): VoteIssue[] {
  const byUrgency = issues
    .map((issue) => ({ ...issue, blocking: vetoing.includes(issue) }))
    .sort(
      (a, b) =>
        Number(isLive(b)) - Number(isLive(a)) ||
        Number(b.blocking) - Number(a.blocking) ||
        gravity(a.severity) - gravity(b.severity) ||
        b.raised_by.length - a.raised_by.length,
    );
  const byFate = Map.groupBy(byUrgency, (issue) => isLive(issue) || issue.status);
  return [...byFate.values()]
    .flatMap((alike) => groupByLine(alike))
    .flatMap((line) => {
      const consensus = isLive(line[0]) && flaggedBy(line).length >= CONSENSUS;
      return line.map((issue) => ({ ...issue, group: line[0].id, consensus }));
    })
    .sort((a, b) => Number(b.consensus) - Number(a.consensus));
}

export function tipsFrom(issues: VoteIssue[]): VoteResult["tips"] {
  const tips = [...Map.groupBy(issues.filter(isLive), ({ group }) => group).values()].flatMap((line) => {
    const useful = line.find((issue) => stands(issue) && issue.suggestion);
    return useful ? { issue: useful.id, text: useful.suggestion, judges: flaggedBy(line).length } : [];
  });
  return tips.filter((tip, index) => tips.findIndex(({ text }) => text === tip.text) === index).slice(0, TIPS);
}
