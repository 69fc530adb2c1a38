import { join } from "node:path";
import type { Context } from "../panel/run.ts";
import { branch, instruction, leaf } from "../review/pack/xml.ts";
import { extendThread, findThread, type Remark } from "../store/threads.ts";
import { GodmodeError } from "../system/errors.ts";
import { writePrivateFile } from "../system/files.ts";
import { masked } from "../workspace/credentials.ts";
import { changeElement, changeNotes } from "./change.ts";
import {
  askMember,
  chooseMembers,
  fileAccessNote,
  openProject,
  type Reply,
  startTalk,
  sumUp,
  transcriptElement,
} from "./conversation.ts";
import opening from "./prompts/campfire-open.md" with { type: "text" };
import responding from "./prompts/campfire-reply.md" with { type: "text" };
import summarising from "./prompts/summary-campfire.md" with { type: "text" };

const SEATS_FOR_ONE = 3;
const TOPIC_CHARACTERS = 4000;

export interface CampfireTurn extends Reply {
  round: number;
}

export interface CampfireRequest {
  topic: string;
  rounds: number;
  continues: boolean;
  /** For a person at a terminal. A coding tool sums up by itself, at no cost. */
  sumsUp: boolean;
  onStart(about: Pick<Campfire, "topic" | "remark">): void;
  /** `seat` is the agent's place in the group, which sets its colour. */
  onTurn(turn: CampfireTurn, seat: number): void;
}

export interface Campfire {
  run: string;
  dir: string;
  /** What the campfire began with. */
  topic: string;
  /** What the user has just added, if it was continued. */
  remark: string | null;
  continued: boolean;
  agents: string[];
  turns: CampfireTurn[];
  summary: Reply | null;
  notes: string[];
}

export async function campfire(context: Context, request: CampfireRequest): Promise<Campfire> {
  const project = await openProject(context, { showsChange: true });
  const { key } = project;
  const thread = request.continues ? findThread(context.db, key, "campfire", {}) : null;
  if (request.continues && !thread) {
    throw new GodmodeError(
      "campfire.no_thread",
      "There has been no campfire here to continue.",
      "Run it without --continue.",
    );
  }
  const { members, notes } = await chooseMembers(context, project, SEATS_FOR_ONE);
  const topic = thread?.remarks[0]?.text ?? request.topic;
  const run = await startTalk(context, project, topic);

  const remark = thread && request.topic;
  request.onStart({ topic, remark });
  const added: Remark[] = [await masked(request.topic), project.notes]
    .filter(Boolean)
    .map((text) => ({ speaker: null, text }));
  // A long conversation loses its oldest remarks, and the first of those says what it is about.
  const topicElement = thread ? leaf("topic", {}, topic.slice(0, TOPIC_CHARACTERS)) : "";
  const turns: CampfireTurn[] = [];
  let present = members;
  for (let round = 1; round <= request.rounds && !context.signal.aborted; round++) {
    const earlier = [...(thread?.remarks ?? []), ...added];
    const replies = await Promise.all(
      present.map(async (member) => {
        const ask = instruction("ask", `${round === 1 ? opening : responding}\n${fileAccessNote(project, member)}`);
        const prompt = branch("campfire", { round }, [
          ask,
          topicElement,
          changeElement(run, project.change, member),
          transcriptElement(earlier, member.name),
        ]);
        const turn = {
          ...(await askMember(run, project, member, { role: "chat", step: `round-${round}`, prompt })),
          round,
        };
        request.onTurn(turn, members.indexOf(member));
        return turn;
      }),
    );
    turns.push(...replies);
    added.push(...replies.flatMap(({ agent, text }) => (text === null ? [] : [{ speaker: agent, text }])));
    present = present.filter((_, index) => replies[index]?.text);
    // With nobody else left, there is nothing to respond to.
    if (present.length < 2) break;
  }

  const { id, dir } = run;
  if (turns.some(({ text }) => text))
    extendThread(
      context.db,
      { project: key, kind: "campfire", name: thread?.name ?? id, agent: null, conversation: null },
      added,
    );
  const remarks = [...(thread?.remarks ?? []), ...added];
  const answered = members.filter(({ name }) => turns.some(({ agent, text }) => agent === name && text));
  const summary = request.sumsUp
    ? await sumUp(run, project, answered, summarising, [topicElement, transcriptElement(remarks)])
    : null;
  const reading = summary?.text ? [{ speaker: `A model's reading, by ${summary.agent}`, text: summary.text }] : [];
  const transcript = [...remarks, ...reading].map(({ speaker, text }) => `## ${speaker ?? "You"}\n\n${text}\n`);
  writePrivateFile(join(dir, "transcript.md"), transcript.join("\n"));
  return {
    run: id,
    dir,
    topic,
    remark,
    continued: thread !== null,
    agents: members.map(({ name }) => name),
    turns,
    summary,
    notes: [...notes, ...changeNotes(run, project.change, members)],
  };
}
