import { findAgent } from "../../agents/roster.ts";
import { editConfig, userFile } from "../../config/edit.ts";
import { valueAt } from "../../config/keys.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import type { AgentSettings } from "../../config/schema.ts";
import type { App } from "../command.ts";

export const NAME_ARGUMENT = {
  name: { type: "positional", required: true, description: "An agent from `agents list`" },
} as const;

/** Writes whether an agent is left out, and returns its name. A discovered CLI gets an entry only to be disabled. */
export async function switchAgent(
  app: App,
  typed: string,
  state: Pick<AgentSettings, "disabled" | "disabled_until">,
): Promise<string> {
  const { name, cli } = findAgent(app, await loadWorkingConfig(app.paths), typed);
  const entry = ["agents", name];
  for (const key of ["disabled", "disabled_until"] as const) {
    await editConfig(app, userFile(app.paths), (settings) =>
      state[key] && !valueAt(settings, entry)
        ? { path: entry, value: { cli, ...state } }
        : { path: [...entry, key], value: state[key] },
    );
  }
  return name;
}
