import { join } from "node:path";
import type { Agent } from "../agents/driver.ts";
import type { Answer, Question } from "../panel/question.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import { findReply, forgetReply, saveReply } from "../store/replies.ts";
import { fileNameFor } from "../store/runs.ts";
import { digest } from "../system/digest.ts";
import { writePrivateFile } from "../system/files.ts";
import type { ChangeUnderReview } from "./change.ts";
import type { Sources } from "./finding.ts";
import type { KnownIssue } from "./issues/issue.ts";
import { PACK_LIMIT, type Pack } from "./pack/build.ts";
import { readersPlace } from "./place.ts";
import { type CheckedReply, faultsOf, readAnswer, repairPrompt } from "./reading.ts";

/** A pack put before reviewers, each in a checkout of its own. */
export interface Hearing {
  reviewed: ChangeUnderReview;
  sources: Sources;
  role: string;
  /** An agent in tmux keeps its conversation for as long as this stays the same. */
  task?: string;
  /** What a reply must end in. */
  conclusion: "verdict" | "score";
  packWithin(limit: number): Pack;
  open: KnownIssue[];
  /** A digest of every input but the agent. */
  inputs: string;
  fresh: boolean;
  /** Names the reply and its files where one agent can have several seats. */
  seat?: string;
}

export function packFor(hearing: Pick<Hearing, "packWithin">, agent: Agent): Pack {
  return hearing.packWithin(agent.pack_limit ?? PACK_LIMIT);
}

/** In the run folder. The findings file always holds the reviewer's last word. */
export function replyFiles({ agent, texts }: Answer, seat?: string): string[] {
  const name = fileNameFor(seat ?? agent.name);
  return [`${name}-before-repair.md`, `${name}-findings.md`].slice(2 - texts.length);
}

function overflowNote({ agent }: Answer, { message, grave }: NonNullable<CheckedReply["overflow"]>): string {
  const next = grave
    ? "It cannot count as a pass: review a smaller change, or ask another agent."
    : "No blocker is lost.";
  return `The reply of ${agent.name} ${message}. ${next} The whole reply is in the run folder.`;
}

export function hearingQuestion(run: Run, hearing: Hearing): Question {
  const { reviewed, sources, conclusion, open, inputs } = hearing;
  const openIds = open.map(({ id }) => id);
  const keyOf = ({ priority, timeout, transport, named, resting, seesFiles, runsTests, ...agent }: Candidate): string =>
    digest([inputs, agent, hearing.seat]);
  const faults = (reading: CheckedReply): string[] => [
    ...(reading[conclusion] === null ? [`It has no single, clear ${conclusion}.`] : []),
    ...faultsOf(reading, openIds),
  ];

  function keep(answer: Answer, reading: CheckedReply): void {
    const { agent, texts, lineage, model } = answer;
    const owesAnswer = open.some(
      ({ id, holders }) => !reading.answers[id] && holders.some(({ seat }) => seat === (lineage ?? answer.seat)),
    );
    const counts = conclusion === "score" || reading.verdict === "disagree" || faultsOf(reading, []).length === 0;
    // A reply that settles nothing would, if reused, leave the round stuck.
    if (owesAnswer || reading[conclusion] === null || !counts) {
      forgetReply(run.db, keyOf(agent));
      return;
    }
    const { truncated } = packFor(hearing, agent);
    saveReply(run.db, keyOf(agent), run.id, { texts, lineage, model, shown: openIds, truncated });
  }

  return {
    role: hearing.role,
    topic: hearing.task && !hearing.fresh ? `${reviewed.repo.id}/${hearing.task}` : undefined,
    prompt(agent) {
      const { xml, bytes } = packFor(hearing, agent);
      const limit = agent.pack_limit ?? PACK_LIMIT;
      return bytes <= limit
        ? xml
        : { kind: "too_large", message: `The pack needs ${bytes} bytes; its limit is ${limit}.` };
    },
    place: readersPlace(reviewed.repo, reviewed.view.readerTree),
    recall(agent) {
      const stored = hearing.fresh ? null : findReply(run.db, keyOf(agent));
      const isCurrent = open.every(({ id, raised_in }) => stored?.shown.includes(id) || raised_in.startsWith(inputs));
      // Either pack may have been cut, as open issues take room.
      if (!stored || !isCurrent || stored.truncated !== packFor(hearing, agent).truncated) return null;
      return { texts: stored.texts, lineage: stored.lineage, model: stored.model };
    },
    async repair(text, agent) {
      const reading = await readAnswer([text], sources);
      // No repair can answer for blockers that were never read.
      const found = reading.overflow?.grave ? [] : faults(reading);
      return found.length > 0 ? repairPrompt(packFor(hearing, agent).xml, text, found) : null;
    },
    async onAnswer(answer) {
      for (const [index, name] of replyFiles(answer, hearing.seat).entries()) {
        writePrivateFile(join(run.dir, name), answer.texts[index] ?? "");
      }
      if (answer.failure || answer.reused) return;
      const reading = await readAnswer(answer.texts, sources);
      if (reading.overflow) run.progress.note(overflowNote(answer, reading.overflow));
      keep(answer, reading);
    },
  };
}
