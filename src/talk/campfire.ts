import { join } from "node:path";
import type { Context } from "../panel/run.ts";
import { masked } from "../review/documents.ts";
import { branch, leaf } from "../review/pack/xml.ts";
import { extendThread, findThread, type Remark } from "../store/threads.ts";
import { GodmodeError } from "../system/errors.ts";
import { writePrivateFile } from "../system/files.ts";
import {
  askMember,
  chooseMembers,
  fileAccessNote,
  openProject,
  type Reply,
  startTalk,
  transcriptElement,
} from "./conversation.ts";
import opening from "./prompts/campfire-open.md" with { type: "text" };
import responding from "./prompts/campfire-reply.md" with { type: "text" };

const SEATS_FOR_ONE = 3;

export interface CampfireTurn extends Reply {
  round: number;
}

export interface CampfireRequest {
  topic: string;
  rounds: number;
  continues: boolean;
  /** `seat` is the agent's place in the group, which sets its colour. */
  onTurn(turn: CampfireTurn, seat: number): void;
}

export interface Campfire {
  run: string;
  dir: string;
  topic: string;
  continued: boolean;
  agents: string[];
  turns: CampfireTurn[];
  notes: string[];
}

export async function campfire(context: Context, request: CampfireRequest): Promise<Campfire> {
  const project = await openProject(context);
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
  const run = await startTalk(context, project, request.topic);

  const added: Remark[] = [
    { speaker: null, text: [await masked(request.topic), project.notes].filter(Boolean).join("\n\n") },
  ];
  const turns: CampfireTurn[] = [];
  let present = members;
  for (let round = 1; round <= request.rounds && !context.signal.aborted; round++) {
    const earlier = [...(thread?.remarks ?? []), ...added];
    const replies = await Promise.all(
      present.map(async (member) => {
        const ask = leaf("ask", {}, `${round === 1 ? opening : responding}\n${fileAccessNote(project, member)}`);
        const prompt = branch("campfire", { round }, [ask, transcriptElement(earlier, member.name)]);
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
  if (added.length > 1)
    extendThread(
      context.db,
      { project: key, kind: "campfire", name: thread?.name ?? id, agent: null, conversation: null },
      added,
    );
  const transcript = [...(thread?.remarks ?? []), ...added].map(
    ({ speaker, text }) => `## ${speaker ?? "You"}\n\n${text}\n`,
  );
  writePrivateFile(join(dir, "transcript.md"), transcript.join("\n"));
  return {
    run: id,
    dir,
    topic: request.topic,
    continued: thread !== null,
    agents: members.map(({ name }) => name),
    turns,
    notes,
  };
}
