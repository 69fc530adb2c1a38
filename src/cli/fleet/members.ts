import type { Agent } from "../../agents/driver.ts";
import { DRIVERS } from "../../agents/registry.ts";
import { findAgent } from "../../agents/roster.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import type { FleetChange } from "../../fleet/manage.ts";
import { PaneSlot } from "../../fleet/pane-slot.ts";
import { findTmux } from "../../fleet/tmux.ts";
import { availableAgents } from "../../panel/seating.ts";
import { changesText } from "../../report/fleet.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import type { App, Output } from "../command.ts";
import { listFlag } from "../flags.ts";

export const NAMES_ARGUMENT = {
  agents: { type: "positional", required: false, description: "The agents' names; all by default" },
} as const;

export const FORCE_FLAG = { force: { type: "boolean", description: "Even an agent that is serving a run" } } as const;

/** An agent's name as the fleet spells it. One that was started is known even if the config has lost it. */
export async function knownName(app: App, typed: string): Promise<string> {
  return PaneSlot.of(app.paths, typed).running?.agent ?? findAgent(app, await loadWorkingConfig(app.paths), typed).name;
}

export function changesOutput(app: App, changes: FleetChange[]): Output {
  const fellShort = changes.some(({ result }) => result === "busy" || result === "failed");
  const text = changesText(changes, app.style) || "No agent is up.";
  return { exit: fellShort ? Exit.no : Exit.yes, json: { agents: changes }, text };
}

/** Does `change` to each named agent, or each enabled one, that can live in tmux. */
export async function changeEach(
  app: App,
  words: string[],
  change: (agent: Agent) => Promise<FleetChange>,
): Promise<Output> {
  findTmux(app);
  const names = [...new Set(words.flatMap(listFlag))].join(",");
  const agents = await availableAgents(
    { ...app, db: openDatabase(app.paths) },
    await loadWorkingConfig(app.paths),
    names,
  );
  const changes = agents.map(
    async (agent): Promise<FleetChange> =>
      DRIVERS[agent.cli].tui
        ? change(agent)
        : { agent: agent.name, result: "headless", detail: "It has no interactive mode." },
  );
  return changesOutput(app, await Promise.all(changes));
}
