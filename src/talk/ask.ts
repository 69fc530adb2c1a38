import type { AgentEvent, FailureKind } from "../agents/driver.ts";
import type { Config } from "../config/schema.ts";
import { askOne } from "../panel/ask.ts";
import type { Answer } from "../panel/question.ts";
import { remedies } from "../panel/remedies.ts";
import type { Context } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import { availableAgents } from "../panel/seating.ts";
import { usesTmux } from "../panel/transport.ts";
import { leaf } from "../review/pack/xml.ts";
import { extendThread, findThread } from "../store/threads.ts";
import { GodmodeError } from "../system/errors.ts";
import { masked } from "../workspace/credentials.ts";
import { fileAccessNote, openProject, type Reply, replyOf, startTalk, transcriptElement } from "./conversation.ts";

/** How a CLI may fail when it has lost the conversation. */
const LOST: FailureKind[] = ["crashed", "provider", "empty", "too_large"];

export interface AskRequest {
  agent: string;
  prompt: string;
  /** What was piped in. */
  attachment: Promise<string>;
  /** Undefined leaves it to `conversational` in config. */
  continues?: boolean;
  thread?: string;
  onEvent(event: AgentEvent): void;
}

export interface AskResult extends Reply {
  run: string;
  dir: string;
  thread: string;
  /** How the agent knew of earlier turns. */
  memory: "none" | "resumed" | "replayed";
  next_steps: string[];
}

/** The one agent that a command's argument names. */
export async function soleAgent(context: Context, config: Config, typed: string): Promise<Candidate> {
  const [agent, another] = await availableAgents(context, config, typed);
  if (agent && !another && !context.options.agents) return agent;
  throw new GodmodeError(
    "usage.one_agent",
    "This command takes one agent, as its first argument.",
    "To hear several: godmode campfire",
  );
}

export async function ask(context: Context, request: AskRequest): Promise<AskResult> {
  const [project, attachment] = await Promise.all([openProject(context), request.attachment]);
  const { config, key, notes } = project;
  const agent = await soleAgent(context, config, request.agent);
  const continues =
    request.thread !== undefined || (request.continues ?? agent.conversational ?? config.conversational);
  const thread = continues ? findThread(context.db, key, "ask", { name: request.thread, agent: agent.name }) : null;
  const run = await startTalk(context, project, request.prompt);
  if (request.continues && !thread)
    context.progress.note(`There is no earlier conversation with ${agent.name} here, so this starts one.`);

  const said = [
    await masked(request.prompt),
    notes && leaf("context", {}, notes),
    attachment && leaf("attached", {}, await masked(attachment)),
  ]
    .filter(Boolean)
    .join("\n\n");
  const member = { agent, name: agent.name };
  const turn = (resume: string | undefined): Promise<Answer> => {
    const history = thread && !resume ? transcriptElement(thread.remarks, agent.name) : "";
    // It starts with fixed words: a CLI would run a leading slash as a command.
    const prompt = [resume ? "" : fileAccessNote(project, member), history, `The user says:\n${said}`]
      .filter(Boolean)
      .join("\n\n");
    const question = { role: "chat", resume, place: project.place, prompt: () => prompt, onEvent: request.onEvent };
    return askOne(run, member, question);
  };

  const resume =
    thread?.agent === agent.name && !usesTmux(run, agent, {}) ? (thread.conversation ?? undefined) : undefined;
  const first = await turn(resume);
  const lost = resume !== undefined && first.failure !== null && LOST.includes(first.failure.kind);
  const answer = lost ? await turn(undefined) : first;
  const reply = replyOf(agent.name, answer);
  const name = request.thread ?? thread?.name ?? run.id;
  if (reply.text !== null) {
    const remarks = [
      { speaker: null, text: said },
      { speaker: agent.name, text: reply.text },
    ];
    extendThread(
      context.db,
      { project: key, kind: "ask", name, agent: agent.name, conversation: answer.conversation ?? null },
      remarks,
    );
  }
  const remembered = resume && !lost ? "resumed" : "replayed";
  const next_steps = answer.failure ? remedies(agent, answer.failure) : [];
  return {
    run: run.id,
    dir: run.dir,
    ...reply,
    thread: name,
    memory: thread ? remembered : "none",
    next_steps,
  };
}
