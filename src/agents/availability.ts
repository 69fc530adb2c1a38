import type { Machine } from "../system/machine.ts";
import type { Agent } from "./driver.ts";
import { identify, isInstalled } from "./roster.ts";

export type Readiness = "ready" | "disabled" | "not_installed" | "resting" | "lineage_unknown";

/** Whether an agent can be seated, as far as is known without asking about its log-in. */
export interface Availability {
  agent: Agent;
  state: Readiness;
  /** Epoch milliseconds; null unless that is still to come. */
  restingUntil: number | null;
}

export async function availabilityOf(machine: Machine, listed: Agent, restUntil = 0): Promise<Availability> {
  const restingUntil = restUntil > Date.now() ? restUntil : null;
  if (listed.disabled) return { agent: listed, state: "disabled", restingUntil };
  if (!isInstalled(machine, listed)) return { agent: listed, state: "not_installed", restingUntil };
  const agent = await identify(machine, listed);
  if (restingUntil) return { agent, state: "resting", restingUntil };
  return { agent, state: agent.lineage ? "ready" : "lineage_unknown", restingUntil };
}
