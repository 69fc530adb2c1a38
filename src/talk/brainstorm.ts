import type { Context } from "../panel/run.ts";
import { classOf, type TaskClass } from "../ratings/task-class.ts";
import { branch, instruction, leaf } from "../review/pack/xml.ts";
import { countEntries } from "../store/races.ts";
import { shellWords } from "../system/shell-words.ts";
import { masked } from "../workspace/credentials.ts";
import { calibrate, disagreements, type Offer, readOffer, recommend } from "./bids.ts";
import { changeElement, changeNotes } from "./change.ts";
import { askMember, chooseMembers, fileAccessNote, openProject, type Reply, startTalk, sumUp } from "./conversation.ts";
import request from "./prompts/bid.md" with { type: "text" };
import summarising from "./prompts/summary-bids.md" with { type: "text" };

const SEATS_FOR_ONE = 3;
const REMINDER = "Your last answer lacked the four fields. Send it again with CONFIDENCE, APPROACH, RISKS and NEEDS.";

/** The offer's fields are absent when the agent failed or its answer could not be read. */
export interface Bid extends Reply, Partial<Offer> {
  calibrated: number | null;
  /** Its forge record in this class of task. */
  record: { tried: number; passed: number };
  /** Races this agent first; null for one that cannot build. */
  command: string | null;
}

export interface Brainstorm {
  run: string;
  dir: string;
  task: string;
  class: TaskClass;
  bids: Bid[];
  disagreements: string[];
  /** Null when it is close. */
  recommended: string | null;
  command: string | null;
  summary: Reply | null;
  notes: string[];
}

export async function brainstorm(
  context: Context,
  task: string,
  chosenClass: TaskClass | undefined,
  sumsUp: boolean,
): Promise<Brainstorm> {
  const project = await openProject(context, { showsChange: true });
  const { members, notes } = await chooseMembers(context, project, SEATS_FOR_ONE);
  const run = await startTalk(context, project, task);
  const taskClass = chosenClass ?? classOf(task);
  const told = [leaf("task", {}, await masked(task)), project.notes && leaf("notes", {}, project.notes)];
  const builders = members.flatMap(({ agent }) => (agent.seesFiles ? agent.name : []));
  const carried = [
    ...(chosenClass ? ["--class", chosenClass] : []),
    ...(context.options.agents ? ["--agents", builders.join(",")] : []),
  ];

  const bids = await Promise.all(
    members.map(async (member): Promise<Bid> => {
      const { name } = member.agent;
      const prompt = branch("brainstorm", {}, [
        instruction("ask", `${request}\n${fileAccessNote(project, member)}`),
        ...told,
        changeElement(run, project.change, member),
      ]);
      const repair = async (text: string): Promise<string | null> =>
        readOffer(text) ? null : `${prompt}\n${REMINDER}`;
      const reply = await askMember(run, project, member, { role: "bid", step: "bid", prompt, repair });
      const offer = readOffer(reply.text ?? "");
      const record = countEntries(context.db, name, taskClass);
      const command =
        offer && builders.includes(name)
          ? shellWords([
              "godmode",
              "forge",
              "--starter",
              name,
              ...carried,
              ...(task.startsWith("-") ? ["--"] : []),
              task,
            ])
          : null;
      return { ...reply, ...offer, record, calibrated: offer && calibrate(offer.confidence, record), command };
    }),
  );

  const made = bids.filter((bid): bid is Bid & Offer => bid.confidence !== undefined);
  const recommended = recommend(made.filter(({ command }) => command));
  const command = made.find(({ agent }) => agent === recommended)?.command ?? null;
  const bidders = members.filter(({ name }) => made.some(({ agent }) => agent === name));
  const offers = made.map(({ agent, calibrated, text }) => leaf("bid", { by: agent, calibrated }, text ?? ""));
  const summary = sumsUp ? await sumUp(run, project, bidders, summarising, [...told, ...offers]) : null;
  return {
    run: run.id,
    dir: run.dir,
    task,
    class: taskClass,
    bids,
    disagreements: disagreements(made),
    recommended,
    command,
    summary,
    notes: [...notes, ...changeNotes(run, project.change, members)],
  };
}
