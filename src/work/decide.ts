import { countable, UNKNOWN_LINEAGE } from "../panel/seating.ts";
import type { Decision, Vote } from "../review/ballot.ts";
import type { Quorum } from "./record.ts";

export interface CountedVote {
  seat: string;
  lineage: string | null;
  vote: Vote;
}

export function passedLineages(votes: CountedVote[], quorum: Quorum): string[] {
  const passed = votes.filter(({ vote }) => vote === "pass").map(({ lineage }) => lineage ?? UNKNOWN_LINEAGE);
  return countable(passed, { author: quorum.author, selfReview: quorum.self_review });
}

export function decide(votes: CountedVote[], quorum: Quorum, openBlockers: number, unseenFiles = 0): Decision {
  if (openBlockers > 0 || votes.some(({ vote }) => vote === "block")) return "disagree";
  if (unseenFiles > 0) return "incomplete";
  const seatPassed = (name: string): boolean => votes.some(({ seat, vote }) => seat === name && vote === "pass");
  if (quorum.named && !quorum.seats.every(seatPassed)) return "incomplete";
  return passedLineages(votes, quorum).length >= quorum.needed ? "agree" : "incomplete";
}
