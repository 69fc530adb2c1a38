import { countable, UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { type Finding, isBlocker } from "../review/finding.ts";
import { stands } from "../review/issues/issue.ts";
import { dismissalFor, issueOf, type ReviewerFindings, type Round } from "../review/issues/settle.ts";
import type { CheckedReply } from "../review/reading.ts";
import type { Quorum } from "./record.ts";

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

/** What one reply counts as, once the user's dismissals are set aside. */
export function castBallot(reading: CheckedReply, truncated: boolean, round: Round): Ballot {
  const { verdict, findings, answers, overflow } = reading;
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
    raised.push({ finding: objection(reading.reasoning), index: null, holds: true });
  }

  const live = raised.filter(({ finding }) => !dismissalFor(issueOf(finding, round.key), round.dismissals));
  if (live.some(({ holds }) => holds) || (disagrees && upheldLive)) return { vote: "block", raised };
  if (overflow?.grave) return { vote: "none", reason: `gave a reply that ${overflow.message}`, raised };
  const unclear = `gave no clear verdict${reading.doneMarker ? "" : ", or was cut off before ## DONE"}`;
  if (verdict === null) return { vote: "none", reason: unclear, raised };
  if (live.some(({ finding }) => isBlocker(finding))) {
    return { vote: "none", reason: "listed a blocker whose quote is not in the code", raised };
  }
  return truncated ? { vote: "none", reason: "saw only part of the diff", raised } : { vote: "pass", raised };
}

export interface CountedVote {
  seat: string;
  lineage: string | null;
  vote: Vote;
}

export function passedLineages(votes: CountedVote[], quorum: Quorum): string[] {
  const passed = votes.filter(({ vote }) => vote === "pass").map(({ lineage }) => lineage ?? UNKNOWN_LINEAGE);
  return countable(passed, { author: quorum.author, selfReview: quorum.self_review });
}

export function decide(votes: CountedVote[], quorum: Quorum, openBlockers: number): Decision {
  if (openBlockers > 0 || votes.some(({ vote }) => vote === "block")) return "disagree";
  const seatPassed = (name: string): boolean => votes.some(({ seat, vote }) => seat === name && vote === "pass");
  if (quorum.named && !quorum.seats.every(seatPassed)) return "incomplete";
  return passedLineages(votes, quorum).length >= quorum.needed ? "agree" : "incomplete";
}
