import { findAgent } from "../../agents/roster.ts";
import { editConfig, userFile } from "../../config/edit.ts";
import { valueAt } from "../../config/keys.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import { Exit } from "../../system/errors.ts";
import { type Command, command } from "../command.ts";

/** `agents enable` and `agents disable`. A discovered CLI gets an entry in the config only to be disabled. */
export function switchCommand(verb: "enable" | "disable"): Command {
  const disabled = verb === "disable";
  return command({
    examples: [`godmode agents ${verb} gemini`],
    args: { name: { type: "positional", required: true, description: "An agent from `agents list`" } },
    async run({ app, args }) {
      const { name, cli } = findAgent(app, await loadWorkingConfig(app.paths), args.name);
      await editConfig(app, userFile(app.paths), (settings) => {
        const entry = ["agents", name];
        if (disabled && !valueAt(settings, entry)) return { path: entry, value: { cli, disabled } };
        return { path: [...entry, "disabled"], value: disabled || undefined };
      });
      return { exit: Exit.yes, json: { name, disabled }, text: `${name} is ${verb}d.` };
    },
  });
}
