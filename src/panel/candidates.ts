import type { Agent } from "../agents/driver.ts";
import { identify, listAgents, namedAgents } from "../agents/roster.ts";
import type { Config } from "../config/schema.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";

/** The agents of `--agents`, or else all that are enabled, each with its lineage settled. Never empty. */
export async function candidates(machine: Machine, config: Config, named?: string): Promise<Agent[]> {
  const known = named ? namedAgents(machine, config, named) : listAgents(machine, config);
  const enabled = known.filter((agent) => !agent.disabled);
  if (enabled.length > 0) return Promise.all(enabled.map((agent) => identify(machine, agent)));
  const [message, hint] = known[0]
    ? ["Every agent is disabled.", `Enable one with: godmode agents enable ${known[0].name}`]
    : [
        "No agent is installed: claude, codex, gemini, qwen and opencode are not on PATH, and none is configured.",
        "Run godmode doctor to see how to add one, or godmode demo to watch a review without any.",
      ];
  throw new GodmodeError("agents.none", message, hint, Exit.noVerdict);
}
