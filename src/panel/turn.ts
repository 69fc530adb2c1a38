import type { Agent, AgentEvent, Failure, Outcome, Turn } from "../agents/driver.ts";
import { withLaunch } from "../agents/launch.ts";
import { DRIVERS } from "../agents/registry.ts";
import type { Env } from "../system/environment.ts";
import type { Machine } from "../system/machine.ts";
import { masked, StreamMasker } from "../workspace/credentials.ts";

export interface TurnRequest
  extends Pick<Turn, "prompt" | "access" | "allowCommands" | "isShown" | "sandbox" | "resume" | "onEvent"> {
  role: string;
  /** An empty folder by default. */
  cwd?: string;
  env?: Env;
  scratchIn?: string;
  /** 0 for no limit. */
  timeoutSeconds: number;
}

/** The user stopped the run, which says nothing about the agent. */
export const INTERRUPTED: Failure = { kind: "interrupted", message: "The run was stopped." };

/** Every turn ends here, headless or in a pane, so this is where an agent's words are masked. */
export async function underDeadline(
  machine: Machine,
  timeoutSeconds: number,
  turn: (signal: AbortSignal) => Promise<Outcome>,
): Promise<Outcome> {
  const deadline = timeoutSeconds > 0 ? [AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000))] : [];
  const signal = AbortSignal.any([machine.signal, ...deadline]);
  const outcome = await turn(signal);
  if (outcome.reply) return { reply: { ...outcome.reply, text: await masked(outcome.reply.text) } };
  const { failure } = outcome;
  if (machine.signal.aborted) return { failure: INTERRUPTED };
  const isLate = failure.kind === "timeout" && signal.aborted;
  if (isLate) return { failure: { kind: "timeout", message: `No answer within ${timeoutSeconds} s.` } };
  return { failure: { ...failure, message: await masked(failure.message) } };
}

/** Passes events on masked, and in order. `end` passes on what was held back. */
function maskEvents(listener: Turn["onEvent"]): { onEvent: Turn["onEvent"]; end(): Promise<void> } {
  const stream = new StreamMasker();
  let queue = Promise.resolve();
  const say = (text: string): void => {
    if (text) listener({ type: "text", text });
  };
  async function pass(event: AgentEvent): Promise<void> {
    if (event.type === "text") return say(await stream.push(event.text));
    say(await stream.flush());
    listener({ ...event, detail: await masked(event.detail) });
  }
  return {
    onEvent(event) {
      queue = queue.then(() => pass(event));
    },
    end: () => queue.then(async () => say(await stream.flush())),
  };
}

/** One headless turn under its deadline. */
export function takeTurn(machine: Machine, agent: Agent, request: TurnRequest): Promise<Outcome> {
  const { role, cwd, scratchIn, timeoutSeconds, prompt, access, allowCommands, isShown, sandbox, resume } = request;
  const { onEvent, end } = maskEvents(request.onEvent);
  const env = { ...request.env, GODMODE_ROLE: role };
  return underDeadline(machine, timeoutSeconds, (signal) =>
    withLaunch(machine, agent, { cwd, env, signal, scratchIn }, (launch) =>
      DRIVERS[agent.cli].run({ ...launch, prompt, access, allowCommands, isShown, sandbox, resume, onEvent }),
    ),
  ).finally(end);
}

/** The smallest real turn, to see that an agent answers at all. */
export function probeAgent(machine: Machine, agent: Agent, timeoutSeconds: number): Promise<Outcome> {
  const prompt = "Reply with the single word: ready";
  return takeTurn(machine, agent, { prompt, role: "probe", access: "read", timeoutSeconds, onEvent: () => {} });
}
