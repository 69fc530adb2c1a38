import { askAgent } from "../panel/answer.ts";
import type { Answer } from "../panel/question.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import type { PaneLease } from "../panel/transport.ts";
import { probe } from "../repo/git.ts";
import { forgetReply, type StoredReply, saveReply } from "../store/replies.ts";
import { memoized } from "../system/memoized.ts";
import { type CheckedReply, faultsOf, readAnswer, repairPrompt } from "./checked-reply.ts";
import type { Pack } from "./pack/build.ts";
import { leaf } from "./pack/xml.ts";
import { readersPlace } from "./place.ts";
import readCheckRequest from "./prompts/read-check.md" with { type: "text" };
import { type ReviewQuestion, replyKey, storedReply } from "./question.ts";
import { readsAsConclusion } from "./reply/read-check.ts";

/** One agent in one seat, with its pane if it has one. */
export interface SeatedReviewer {
  run: Run;
  question: ReviewQuestion;
  agent: Candidate;
  seat: string;
  lease?: PaneLease;
}

/** What came of one part. */
export interface PartReview {
  part: Pack;
  /** The code that its verdict had to carry. */
  check: string | null;
  answer: Answer;
  /** Null after a failure. */
  reply: CheckedReply | null;
}

const concludesOutsidePack = memoized(({ reviewed, endsIn }: ReviewQuestion) =>
  reviewed.view.unsent.some((file) => readsAsConclusion(file.toString(), endsIn)),
);

/** Random, or the change could hold it too. */
function newCheck(): string {
  return crypto.randomUUID().replaceAll("-", "").slice(0, 12);
}

function needsCheck({ material }: Pack, question: ReviewQuestion): boolean {
  return readsAsConclusion(material, question.endsIn) || concludesOutsidePack(question);
}

const NOTHING_BUT_ANSWER = /^\s*(```\w*\s*)?<findings>[\s\S]*<\/findings>\s*(```\s*)?(## DONE\s*)?$/;

/** Whether a reply that also holds prose may only be quoting its conclusion from a file that the reviewer opened. */
async function mayQuoteCheckout({ question, agent }: SeatedReviewer, text: string): Promise<boolean> {
  if (!agent.seesFiles || NOTHING_BUT_ANSWER.test(text)) return false;
  const { repo, view } = question.reviewed;
  const lines = text.split("\n").filter((line) => readsAsConclusion(line, question.endsIn));
  if (lines.length === 0) return false;
  const stdin = lines.map((line) => line.trim()).join("\n");
  const search = ["grep", "--quiet", "--fixed-strings", "-f", "-", await view.readerTree()];
  return (await probe(repo.own, search, { stdin })) !== null;
}

function withCheck(prompt: string, check: string | null, { endsIn }: ReviewQuestion): string {
  if (!check) return prompt;
  const request = leaf("how-to-conclude", {}, readCheckRequest.replaceAll("{{element}}", endsIn).trim());
  return `${prompt}${request}\n<read-check>${check}</read-check>\n`;
}

/** A reply that settles nothing would, if reused, leave the round stuck. */
function settles({ endsIn }: ReviewQuestion, { part, answer, reply }: PartReview): boolean {
  if (!reply || reply[endsIn] === null) return false;
  const owesAnswer = part.issues.some(
    ({ id, holders }) => !reply.answers[id] && holders.some(({ seat }) => seat === (answer.lineage ?? answer.seat)),
  );
  return !owesAnswer && (endsIn === "score" || reply.verdict === "disagree" || faultsOf(reply, []).length === 0);
}

function storePart({ run, question, agent }: SeatedReviewer, review: PartReview): void {
  if (question.cacheKey === null) return;
  const { part, check, answer } = review;
  const { texts, unfinished, lineage, model } = answer;
  const key = replyKey(question, agent, part);
  const shown = part.issues.map(({ id }) => id);
  if (settles(question, review)) saveReply(run.db, key, run.id, { texts, unfinished, check, lineage, model, shown });
  else forgetReply(run.db, key);
}

/** So that the next run finds the replies to the smaller parts, and does not try this one again. */
export function storeSplit({ run, question, agent }: SeatedReviewer, part: Pack, splitAt: number): void {
  if (question.cacheKey === null) return;
  const unanswered = { texts: [], unfinished: [], check: null, lineage: null, model: null };
  saveReply(run.db, replyKey(question, agent, part), run.id, {
    ...unanswered,
    shown: part.issues.map(({ id }) => id),
    splitAt,
  });
}

function overflowNote({ agent }: Answer, { message, grave }: NonNullable<CheckedReply["overflow"]>): string {
  const next = grave
    ? "It cannot count as a pass: review a smaller change, or ask another agent."
    : "No blocker is lost.";
  return `The reply of ${agent.name} ${message}. ${next} The whole reply is in the run folder.`;
}

/** The reply that needs no turn: the agent's own, or that of a failed peer whose seat it has taken. */
export function knownReply(
  { run, question, agent }: SeatedReviewer,
  part: Pack,
  peers: Candidate[],
): StoredReply | undefined {
  const replies = [agent, ...peers].map((one) => storedReply(run, question, one, part));
  return replies.find((stored) => stored?.texts.length) ?? undefined;
}

/** Asks about one part, has a faulty reply repaired, checks its quotes and stores it. `name` tells the parts apart. */
export async function askPart(
  reviewer: SeatedReviewer,
  part: Pack,
  name: string | null,
  known?: StoredReply,
): Promise<PartReview> {
  const { run, question, agent, seat, lease } = reviewer;
  const { reviewed, sources, endsIn, role, env, conversation, fresh } = question;
  let check = known ? known.check : needsCheck(part, question) ? newCheck() : null;
  const label = question.label?.(agent) ?? agent.name;
  const topic = conversation && !fresh ? `${reviewed.repo.id}/${conversation}` : undefined;
  const answer = await askAgent(
    run,
    agent,
    seat,
    {
      role,
      env,
      label: () => (name ? `${label}, part ${name}` : label),
      // Parts that shared a conversation would overflow it.
      topic: name ? `${run.id}/${name}` : topic,
      prompt: () => withCheck(part.xml, check, question),
      place: readersPlace(reviewed.repo, reviewed.view.readerTree),
      stored: known && { texts: known.texts, unfinished: known.unfinished, lineage: known.lineage, model: known.model },
      async repair(text) {
        if (!check && (await mayQuoteCheckout(reviewer, text))) check = newCheck();
        const reply = await readAnswer([text], sources, check);
        // No repair can answer for blockers that were never read.
        if (reply.overflow?.grave) return null;
        const unclear = `It has no single, clear ${endsIn}${check ? " with the check attribute" : ""}.`;
        const faults = [
          ...(reply[endsIn] === null ? [unclear] : []),
          ...faultsOf(
            reply,
            part.issues.map(({ id }) => id),
          ),
        ];
        const prompt = faults.length > 0 ? repairPrompt(part, text, faults) : null;
        return prompt && withCheck(prompt, check, question);
      },
    },
    lease,
  );
  const review = { part, check, answer, reply: answer.failure ? null : await readAnswer(answer.texts, sources, check) };
  if (review.reply?.overflow && !known) run.progress.note(overflowNote(answer, review.reply.overflow));
  if (!answer.failure && !known) storePart(reviewer, review);
  return review;
}
