import { join } from "node:path";
import { askSeat } from "../panel/ask.ts";
import type { Answer, Question } from "../panel/question.ts";
import { remedies } from "../panel/remedies.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate, Seat } from "../panel/seating.ts";
import { findReply, forgetReply, saveReply } from "../store/replies.ts";
import { fileNameFor } from "../store/runs.ts";
import { digest } from "../system/digest.ts";
import { writePrivateFile } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";
import type { ChangeUnderReview } from "./change.ts";
import { type CheckedReply, faultsOf, readAnswer, repairPrompt } from "./checked-reply.ts";
import type { Sources } from "./finding.ts";
import type { KnownIssue } from "./issues/issue.ts";
import { buildParts, PACK_LIMIT, type Pack, type PackContent } from "./pack/build.ts";
import { readersPlace } from "./place.ts";

/** A pack put before a reviewer, who has a checkout of its own. */
export interface ReviewQuestion extends Pick<Question, "label" | "env"> {
  reviewed: ChangeUnderReview;
  sources: Sources;
  role: "review" | "judge";
  endsIn: "verdict" | "score";
  pack: PackContent;
  openIssues: KnownIssue[];
  /** A digest of every input but the agent. Without one, replies are neither stored nor reused. */
  cacheKey: string | null;
  /** Ask again, even where a stored reply fits. */
  fresh?: boolean;
  /** An agent in tmux keeps its conversation for as long as this stays the same. */
  conversation?: string;
  /** Names the reply and its files where one agent can have several seats. */
  seatName?: string;
}

/** What came of asking one agent for a review. */
export interface Review {
  answer: Answer;
  /** Null after a failure. */
  reply: CheckedReply | null;
  /** In the run folder. The findings file always holds the reviewer's last word. */
  files: string[];
  truncated: boolean;
  /** Commands that mend the failure. */
  nextSteps: string[];
}

const packs = memoized((pack: PackContent) =>
  memoized((limit: number) => memoized((seesFiles: boolean) => buildParts(pack, { limit, seesFiles }))),
);

/** Null if the instructions and rules alone are over the agent's limit. */
export function partsFor(
  content: PackContent,
  agent: Partial<Pick<Candidate, "pack_limit" | "seesFiles">> = {},
): Pack[] | null {
  return packs(content)(agent.pack_limit ?? PACK_LIMIT)(agent.seesFiles ?? true);
}

function replyKey({ cacheKey, seatName }: ReviewQuestion, candidate: Candidate): string {
  const { priority, timeout, transport, named, resting, seesFiles, runsTests, ...agent } = candidate;
  return digest([cacheKey, agent, seatName]);
}

/** What the agent said before to exactly this question. */
export function storedReply(
  run: Run,
  question: ReviewQuestion,
  agent: Candidate,
): Pick<Answer, "texts" | "lineage" | "model"> | null {
  const { cacheKey, fresh, openIssues } = question;
  if (fresh || cacheKey === null) return null;
  const stored = findReply(run.db, replyKey(question, agent));
  const isCurrent = openIssues.every(
    ({ id, raised_in }) => stored?.shown.includes(id) || raised_in.startsWith(cacheKey),
  );
  if (!stored || !isCurrent) return null;
  return { texts: stored.texts, lineage: stored.lineage, model: stored.model };
}

function storeReply(run: Run, question: ReviewQuestion, answer: Answer, reply: CheckedReply): void {
  const { cacheKey, openIssues, endsIn } = question;
  if (cacheKey === null) return;
  const { agent, texts, lineage, model } = answer;
  const owesAnswer = openIssues.some(
    ({ id, holders }) => !reply.answers[id] && holders.some(({ seat }) => seat === (lineage ?? answer.seat)),
  );
  const counts = endsIn === "score" || reply.verdict === "disagree" || faultsOf(reply, []).length === 0;
  const key = replyKey(question, agent);
  // A reply that settles nothing would, if reused, leave the round stuck.
  if (owesAnswer || reply[endsIn] === null || !counts) forgetReply(run.db, key);
  else {
    const shown = openIssues.map(({ id }) => id);
    saveReply(run.db, key, run.id, { texts, lineage, model, shown, truncated: false });
  }
}

function overflowNote({ agent }: Answer, { message, grave }: NonNullable<CheckedReply["overflow"]>): string {
  const next = grave
    ? "It cannot count as a pass: review a smaller change, or ask another agent."
    : "No blocker is lost.";
  return `The reply of ${agent.name} ${message}. ${next} The whole reply is in the run folder.`;
}

/** Checks an answer and keeps it at once, so that nothing is lost to a later interruption. */
async function receive(run: Run, question: ReviewQuestion, answer: Answer): Promise<Review> {
  const { agent, texts, failure, reused } = answer;
  const name = fileNameFor(question.seatName ?? agent.name);
  const files = [`${name}-before-repair.md`, `${name}-findings.md`].slice(2 - texts.length);
  for (const [index, file] of files.entries()) writePrivateFile(join(run.dir, file), texts[index] ?? "");
  const reply = failure ? null : await readAnswer(texts, question.sources);
  if (reply && !reused) {
    if (reply.overflow) run.progress.note(overflowNote(answer, reply.overflow));
    storeReply(run, question, answer, reply);
  }
  return { answer, reply, files, truncated: false, nextSteps: failure ? remedies(agent, failure) : [] };
}

/** Pack, ask, repair, check the quotes, keep the reply. One review for each agent that the seat tried. */
export async function askReviewer(run: Run, seat: Seat, question: ReviewQuestion, spares?: Seat[]): Promise<Review[]> {
  const { reviewed, sources, endsIn, openIssues, pack, role, label, env } = question;
  const reviews: Review[] = [];
  const asked: Question = {
    role,
    label,
    env,
    topic: question.conversation && !question.fresh ? `${reviewed.repo.id}/${question.conversation}` : undefined,
    prompt(agent) {
      const [only, another] = partsFor(pack, agent) ?? [];
      return only && !another ? only.xml : { kind: "too_large", message: "The change does not fit in one turn." };
    },
    place: readersPlace(reviewed.repo, reviewed.view.readerTree),
    recall: (agent) => storedReply(run, question, agent),
    async repair(text, agent) {
      const reply = await readAnswer([text], sources);
      // No repair can answer for blockers that were never read.
      if (reply.overflow?.grave) return null;
      const faults = [
        ...(reply[endsIn] === null ? [`It has no single, clear ${endsIn}.`] : []),
        ...faultsOf(
          reply,
          openIssues.map(({ id }) => id),
        ),
      ];
      return faults.length > 0 ? repairPrompt(partsFor(pack, agent)?.[0]?.xml ?? "", text, faults) : null;
    },
    async onAnswer(answer) {
      reviews.push(await receive(run, question, answer));
    },
  };
  await askSeat(run, seat, asked, spares);
  return reviews;
}
