import { join } from "node:path";
import pLimit from "p-limit";
import type { Failure } from "../agents/driver.ts";
import { addUsage } from "../agents/usage.ts";
import { askAgent } from "../panel/answer.ts";
import { fillSeat } from "../panel/ask.ts";
import { PanePool } from "../panel/pane-pool.ts";
import type { Answer } from "../panel/question.ts";
import { remedies } from "../panel/remedies.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate, Seat } from "../panel/seating.ts";
import type { PaneLease } from "../panel/transport.ts";
import type { StoredReply } from "../store/replies.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";
import { askPart, knownReply, type PartReview, type SeatedReviewer, storeSplit } from "./ask-part.ts";
import { type CheckedReply, joinParts, provenBlockers } from "./checked-reply.ts";
import type { Pack } from "./pack/build.ts";
import { isAnswered, partsFor, type ReviewQuestion, splitPart, turnLimit } from "./question.ts";

const PARTS_AT_ONCE = 4;

/** One part's reply, as files in the run folder. */
export interface PartFiles {
  /** The reply, then its repair if there was one. None if the part has no answer. */
  files: string[];
  check: string | null;
}

/** What came of asking one agent for a review. */
export interface Review {
  /** Of all its parts together. */
  answer: Answer;
  /** Null if it said nothing that counts. After a failure it holds what was found, and cannot pass. */
  reply: CheckedReply | null;
  parts: PartFiles[];
  /** Files of what it wrote in turns that then failed. */
  unfinished: string[];
  /** Commands that mend the failure. */
  nextSteps: string[];
}

/** Shared by all of an agent's seats, since they draw on one account. */
const turnsOf = memoized((_: Run) => memoized((_agent: string) => pLimit(PARTS_AT_ONCE)));

function cannotHold(limit: number): Failure {
  return { kind: "too_large", message: `The instructions and rules leave no room for the change in ${limit} bytes.` };
}

interface AskedParts {
  /** In the order of the change. Null for a part that was not asked, because another had failed. */
  parts: (PartReview | null)[];
  /** Every answer, those to parts that proved too large included. */
  answers: Answer[];
}

/** Asks for every part that has no reply yet. One that proves too large is split, and any other failure ends it. */
async function askParts(reviewer: SeatedReviewer, all: Pack[], peers: Candidate[]): Promise<AskedParts> {
  const { run, question, agent, lease } = reviewer;
  const inTurn = turnsOf(run)(agent.name);
  const panes = lease && new PanePool(run, agent.name, lease);
  const answers: Answer[] = [];
  let limit = Number.POSITIVE_INFINITY;
  let hasFailed = false;
  // Parts share one row of the display.
  const quiet = { ...run, progress: { ...run.progress, seat: () => {} } };
  const label = question.label?.(agent) ?? agent.name;

  async function ask(part: Pack, name: string | null, known?: StoredReply): Promise<PartReview | Pack[] | null> {
    if (hasFailed && !known) return null;
    // Another part may have shown meanwhile that this size is too large.
    const presplit = !known && part.bytes > limit && splitPart(part, limit);
    if (presplit) return presplit;
    const askIn = (pane?: PaneLease): Promise<PartReview> =>
      askPart({ ...reviewer, run: name ? quiet : run, lease: pane }, part, name, known);
    const review = await (panes && !known ? panes.use(askIn) : askIn());
    const { failure } = review.answer;
    answers.push(review.answer);
    run.progress.activity(label, `${answers.length} parts read`);
    if (failure?.kind === "too_large") {
      limit = Math.min(limit, failure.limit ?? limit, Math.floor(part.bytes / 2));
      const smaller = splitPart(part, limit);
      if (smaller) return smaller;
    }
    hasFailed ||= failure !== null;
    return review;
  }

  async function askAll(parts: Pack[], whole: string | null): Promise<AskedParts["parts"]> {
    if (whole === null && parts.length > 1)
      run.progress.seat({ label, lineage: agent.lineage, state: "working", detail: `in ${parts.length} parts` });
    const asked = parts.map(async (part, index) => {
      const name = parts.length === 1 ? whole : [whole, index + 1].filter(Boolean).join(".");
      const known = knownReply(reviewer, part, peers);
      const result = await (known || name === null ? ask(part, name, known) : inTurn(() => ask(part, name)));
      if (!Array.isArray(result)) return [result];
      storeSplit(reviewer, part, limit);
      return askAll(result, name);
    });
    return (await Promise.all(asked)).flat();
  }

  return { parts: await askAll(all, null).finally(() => panes?.close()), answers };
}

function joinAnswers({ parts, answers }: AskedParts, milliseconds: number): Answer {
  const last = answers.at(-1) as Answer;
  const failure = parts.find((part) => part?.answer.failure)?.answer.failure ?? null;
  const lineages = new Set(parts.flatMap((part) => (part?.reply ? [part.answer.lineage] : [])));
  return {
    ...last,
    failure,
    milliseconds,
    // A CLI that fell back to another family part way speaks for neither.
    lineage: lineages.size > 1 ? null : last.lineage,
    texts: failure ? [] : parts.flatMap((part) => part?.answer.texts ?? []),
    unfinished: answers.flatMap(({ unfinished }) => unfinished),
    usage: answers.map(({ usage }) => usage).reduce(addUsage, null),
    touched: [...new Set(answers.flatMap(({ touched }) => touched))],
    reused: answers.every(({ reused }) => reused),
  };
}

/** The findings file always holds the reviewer's last word. */
function writeReplies(
  { run, question, agent }: SeatedReviewer,
  parts: AskedParts["parts"],
  answer: Answer,
): Pick<Review, "parts" | "unfinished"> {
  const write = (suffix: string, text: string): string => {
    const file = `${fileNameFor(question.seatName ?? agent.name)}-${suffix}.md`;
    writePrivateFile(join(run.dir, file), text);
    return file;
  };
  if (parts.length > 1) write("findings", parts.flatMap((part) => part?.answer.texts.at(-1) ?? []).join("\n"));
  return {
    parts: parts.map((part, index) => {
      const prefix = parts.length > 1 ? `part-${index + 1}-` : "";
      const files = (part?.answer.texts ?? []).map((text, turn, { length }) =>
        write(prefix + (turn < length - 1 ? "before-repair" : "findings"), text),
      );
      return { files, check: part?.check ?? null };
    }),
    unfinished: answer.unfinished.map((text, index) => write(`unfinished-${index + 1}`, text)),
  };
}

async function reviewBy(reviewer: SeatedReviewer, peers: Candidate[]): Promise<Review> {
  const { run, question, agent, seat } = reviewer;
  const startedAt = Date.now();
  const planned = partsFor(run, question, agent);
  if (!planned) {
    const failure = cannotHold(turnLimit(run, agent));
    const answer = await askAgent(run, agent, seat, {
      role: question.role,
      label: question.label,
      prompt: () => failure,
    });
    return { answer, reply: null, parts: [], unfinished: [], nextSteps: remedies(agent, failure) };
  }
  const asked = await askParts(reviewer, planned, peers);
  const answer = joinAnswers(asked, Date.now() - startedAt);
  if (asked.parts.length > 1) {
    const { failure, lineage, reused } = answer;
    const state = failure ? "failed" : reused ? "reused" : "done";
    const detail = failure ? `${failure.kind}: ${failure.message}` : undefined;
    run.progress.seat({ label: question.label?.(agent) ?? agent.name, lineage, state, detail });
  }
  const replies = asked.parts.map((part) => part?.reply ?? null);
  return {
    answer,
    reply: joinParts(replies, await provenBlockers(answer.unfinished, question.sources)),
    ...writeReplies(reviewer, asked.parts, answer),
    nextSteps: answer.failure ? remedies(agent, answer.failure) : [],
  };
}

/** Pack, ask, repair, check the quotes, keep the replies. One review for each agent that the seat tried. */
export function askReviewer(run: Run, seat: Seat, question: ReviewQuestion, spares: Seat[] = []): Promise<Review[]> {
  const tried: Candidate[] = [];
  const need = { label: question.label, isAnswered: (agent: Candidate) => isAnswered(run, question, agent) };
  return fillSeat(run, seat, spares, need, (agent, lease) => {
    const peers = tried.filter(({ lineage }) => lineage !== null && lineage === agent.lineage);
    tried.push(agent);
    return reviewBy({ run, question, agent, seat: seat.name, lease }, peers);
  });
}
