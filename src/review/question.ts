import { packLimitOf } from "../agents/registry.ts";
import type { Question } from "../panel/question.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import { usesTmux } from "../panel/transport.ts";
import { findReply, type StoredReply } from "../store/replies.ts";
import { digest } from "../system/digest.ts";
import type { ChangeUnderReview } from "./change.ts";
import type { Sources } from "./finding.ts";
import { buildParts, PACK_LIMIT, type Pack, type PackContent, READ_CHECK_BYTES } from "./pack/build.ts";

/** A change put before a reviewer, who has a checkout of its own. */
export interface ReviewQuestion extends Pick<Question, "label" | "env"> {
  reviewed: ChangeUnderReview;
  sources: Sources;
  role: "review" | "judge";
  endsIn: "verdict" | "score";
  pack: PackContent;
  /** In place of `pack`, for an agent that has less to read. The same agent must get the same object. */
  narrowedPack?(agent: Candidate): PackContent | undefined;
  /** A digest of every input but the agent and the diff. Without one, replies are neither stored nor reused. */
  cacheKey: string | null;
  /** Ask again, even where a stored reply fits. */
  fresh?: boolean;
  /** An agent in tmux keeps its conversation for as long as this stays the same. */
  conversation?: string;
  /** Names the reply and its files where one agent can have several seats. */
  seatName?: string;
}

/** What it takes to work out a review's parts, which is known before its run starts. */
export type Planning = Pick<Run, "db" | "options" | "config" | "env">;

export function replyKey({ cacheKey, seatName }: ReviewQuestion, candidate: Candidate, part: Pack): string {
  const { priority, timeout, transport, pack_limit, named, resting, seesFiles, runsTests, ...agent } = candidate;
  return digest([cacheKey, agent, seatName, part.key]);
}

/** What the agent said before to exactly this part. */
export function storedReply(
  { db }: Planning,
  question: ReviewQuestion,
  agent: Candidate,
  part: Pack,
): StoredReply | null {
  const { cacheKey, fresh } = question;
  if (fresh || cacheKey === null) return null;
  const stored = findReply(db, replyKey(question, agent, part));
  const isCurrent = part.issues.every(
    ({ id, raised_in }) => stored?.shown.includes(id) || raised_in.startsWith(cacheKey),
  );
  return isCurrent ? stored : null;
}

/** The most bytes that the agent is sent in one turn. */
export function turnLimit(planning: Planning, agent: Candidate): number {
  const own = packLimitOf(agent, usesTmux(planning, agent, {}) ? "tmux" : "headless");
  return Math.min(PACK_LIMIT, own ?? PACK_LIMIT, agent.pack_limit ?? PACK_LIMIT);
}

/** The part again, in parts for turns of `limit` bytes. Null if the instructions and rules leave no room. */
export function splitPart(part: Pack, limit: number): Pack[] | null {
  return part.split(limit - READ_CHECK_BYTES);
}

/** The content as this agent can take it. Null if it cannot hold the instructions and rules. */
export function partsWithinLimit(planning: Planning, content: PackContent, agent: Candidate): Pack[] | null {
  return buildParts(content, { limit: turnLimit(planning, agent) - READ_CHECK_BYTES, seesFiles: agent.seesFiles });
}

/** The agent's parts, split further where it has found one too large before. Null if it cannot hold the rules. */
export function partsFor(planning: Planning, question: ReviewQuestion, agent: Candidate): Pack[] | null {
  const stored = (part: Pack): StoredReply | null => storedReply(planning, question, agent, part);
  // A judge that scored the pieces does not score the whole anew, now that shorter notes would let it fit.
  const answeredPieces = (part: Pack): Pack[] | null => {
    const pieces = question.endsIn === "score" && !part.whole && !stored(part) ? part.splitForRoom() : null;
    return pieces?.every((piece) => stored(piece)?.texts.length) ? pieces : null;
  };
  const refined = (parts: Pack[]): Pack[] =>
    [...new Set(parts.map((part) => (part.whole && stored(part.whole) ? part.whole : part)))].flatMap((part) => {
      const limit = stored(part)?.splitAt;
      const smaller = limit ? splitPart(part, limit) : null;
      if (!smaller) return answeredPieces(part) ?? part;
      return smaller.some((one) => (one.whole ?? one).key === part.key) ? smaller : refined(smaller);
    });
  const parts = partsWithinLimit(planning, question.narrowedPack?.(agent) ?? question.pack, agent);
  return parts && refined(parts);
}

/** The parts that would cost the agent a turn. */
export function unansweredParts(planning: Planning, question: ReviewQuestion, agent: Candidate): Pack[] | null {
  const parts = partsFor(planning, question, agent);
  return parts?.filter((part) => !storedReply(planning, question, agent, part)?.texts.length) ?? null;
}

export function isAnswered(planning: Planning, question: ReviewQuestion, agent: Candidate): boolean {
  return unansweredParts(planning, question, agent)?.length === 0;
}
