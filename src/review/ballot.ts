import type { Review } from "./ask.ts";
import type { ChangeUnderReview } from "./change.ts";
import type { CheckedReply } from "./checked-reply.ts";
import { type Finding, isBlocker } from "./finding.ts";
import { credentialIssue } from "./issues/credentials.ts";
import { type Issue, stands } from "./issues/issue.ts";
import { dismissalFor, issueOf, type ReviewerFindings, type Round, settle } from "./issues/settle.ts";
import { unreviewedIn, unseenPaths } from "./unreviewed.ts";

export type Vote = "pass" | "block" | "none";
export type Decision = "agree" | "disagree" | "incomplete";

export interface Ballot {
  vote: Vote;
  /** Why there is no vote. */
  reason?: string;
  raised: ReviewerFindings["raised"];
}

/** Gives a bare rejection something that can be answered or dismissed. */
function objection(reasoning: string): Finding {
  const evidence = { file_path: null, line_number: null, quoted_line: null, raw: "" };
  const claim = reasoning.trim() || "The reviewer rejected the change and gave no reason.";
  return { severity: "high", category: "other", claim, suggestion: "", evidence, verified: false };
}

/** Each part counts by itself, so that what was dismissed in one excuses nothing in another. */
function ballotOfParts(parts: CheckedReply[], round: Round): Ballot {
  let before = 0;
  const ballots = parts.map((part) => {
    const ballot = castBallot(part, round);
    const raised = ballot.raised.map((one) => ({ ...one, index: one.index === null ? null : before + one.index }));
    before += part.findings.length;
    return { ...ballot, raised };
  });
  const worst = ballots.find(({ vote }) => vote === "block") ?? ballots.find(({ vote }) => vote === "none");
  return { vote: worst?.vote ?? "pass", reason: worst?.reason, raised: ballots.flatMap(({ raised }) => raised) };
}

/** What one reply counts as, once the user's dismissals are set aside. */
export function castBallot(reply: CheckedReply, round: Round): Ballot {
  if (reply.parts) return ballotOfParts(reply.parts, round);
  const { verdict, findings, answers, overflow } = reply;
  const disagrees = verdict === "disagree";
  const raised: Ballot["raised"] = findings.map((finding, index) => ({
    finding,
    index,
    holds: isBlocker(finding) && (finding.verified || disagrees),
  }));

  const upheld = Object.keys(answers).filter((id) => answers[id] === "open");
  const upheldLive = round.known.some(
    (issue) => upheld.includes(issue.id) && stands(issue) && !dismissalFor(issue, round.dismissals),
  );
  const upheldDismissed = [...round.dismissals, ...round.known.filter(stands)].some(({ id }) => upheld.includes(id));
  if (disagrees && !findings.some(isBlocker) && !upheldLive && !upheldDismissed) {
    raised.push({ finding: objection(reply.reasoning), index: null, holds: true });
  }

  const live = raised.filter(({ finding }) => !dismissalFor(issueOf(finding, round.key), round.dismissals));
  if (live.some(({ holds }) => holds) || (disagrees && upheldLive)) return { vote: "block", raised };
  if (overflow?.grave) return { vote: "none", reason: `gave a reply that ${overflow.message}`, raised };
  const unclear = `gave no clear verdict${reply.doneMarker ? "" : ", or was cut off before ## DONE"}`;
  if (verdict === null) return { vote: "none", reason: unclear, raised };
  if (live.some(({ finding }) => isBlocker(finding))) {
    return { vote: "none", reason: "listed a blocker whose quote is not in the code", raised };
  }
  return { vote: "pass", raised };
}

/** The rule where one reviewer decides, and no issue outlives its review. */
export function decideAlone(
  { answer, reply }: Review,
  reviewed: ChangeUnderReview,
  round: Round,
): { decision: Decision; issues: Issue[] } {
  const { name } = answer.agent;
  const raised = (reply?.findings ?? []).map((finding, index) => ({
    finding,
    index,
    holds: isBlocker(finding) && finding.verified,
  }));
  const findings = { agent: name, seat: name, speaksFor: [], answers: {}, seconds: false, raised };
  const issues = settle(round, [findings], reviewed.view.credentials.map(credentialIssue));
  const vote = reply ? castBallot(reply, round).vote : "none";
  if (vote === "block" || issues.some(stands)) return { decision: "disagree", issues };
  const isCovered = unseenPaths(unreviewedIn(reviewed, round.dismissals)).length === 0;
  return { decision: vote === "pass" && isCovered ? "agree" : "incomplete", issues };
}
