import type { Agent, Failure, Outcome, Turn } from "../agents/driver.ts";
import { withLaunch } from "../agents/launch.ts";
import { DRIVERS } from "../agents/registry.ts";
import type { Env } from "../system/environment.ts";
import type { Machine } from "../system/machine.ts";

export interface TurnRequest extends Pick<Turn, "prompt" | "access" | "allowCommands" | "resume" | "onEvent"> {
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

export async function underDeadline(
  machine: Machine,
  timeoutSeconds: number,
  turn: (signal: AbortSignal) => Promise<Outcome>,
): Promise<Outcome> {
  const deadline = timeoutSeconds > 0 ? [AbortSignal.timeout(Math.ceil(timeoutSeconds * 1000))] : [];
  const signal = AbortSignal.any([machine.signal, ...deadline]);
  const outcome = await turn(signal);
  if (outcome.failure && machine.signal.aborted) return { failure: INTERRUPTED };
  if (outcome.failure?.kind !== "timeout" || !signal.aborted) return outcome;
  return { failure: { kind: "timeout", message: `No answer within ${timeoutSeconds} s.` } };
}

/** One headless turn under its deadline. */
export function takeTurn(machine: Machine, agent: Agent, request: TurnRequest): Promise<Outcome> {
  const { role, cwd, scratchIn, timeoutSeconds, prompt, access, allowCommands, resume, onEvent } = request;
  const env = { ...request.env, GODMODE_ROLE: role };
  return underDeadline(machine, timeoutSeconds, (signal) =>
    withLaunch(machine, agent, { cwd, env, signal, scratchIn }, (launch) =>
      DRIVERS[agent.cli].run({ ...launch, prompt, access, allowCommands, resume, onEvent }),
    ),
  );
}

/** The smallest real turn, to see that an agent answers at all. */
export function probeAgent(machine: Machine, agent: Agent, timeoutSeconds: number): Promise<Outcome> {
  const prompt = "Reply with the single word: ready";
  return takeTurn(machine, agent, { prompt, role: "probe", access: "read", timeoutSeconds, onEvent: () => {} });
}
