import type { Agent, Outcome } from "../agents/driver.ts";
import type { Machine } from "../system/machine.ts";
import { takeTurn } from "./turn.ts";

/** The smallest real turn, to see that an agent answers at all. */
export function probeAgent(machine: Machine, agent: Agent, timeoutSeconds: number): Promise<Outcome> {
  const prompt = "Reply with the single word: ready";
  return takeTurn(machine, agent, { prompt, role: "probe", access: "read", timeoutSeconds, onEvent: () => {} });
}
