import { findAgent } from "../../agents/roster.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { pickAgents } from "../../work/state.ts";
import { command } from "../command.ts";
import { listFlag } from "../flags.ts";

export default command({
  examples: ["godmode work pick-agents --exclude codex"],
  args: { exclude: { type: "string", valueHint: "A,B", description: "Agents to pass over" } },
  async run({ app, args }) {
    const config = await loadWorkingConfig(app.paths);
    const exclude = listFlag(args.exclude).map((name) => findAgent(app, config, name).name);
    const { picked, disabled } = await pickAgents(app, openDatabase(app.paths), config, exclude);
    const names = Object.values(picked);
    const json = { ...picked, ...(disabled.length > 0 && { _disabled_lineages: disabled }) };
    return { exit: names.length > 0 && names.every(Boolean) ? Exit.yes : Exit.no, json, text: "", asJson: true };
  },
});
