import { findAgent, listAgents } from "../../agents/roster.ts";
import { editConfig, userFile } from "../../config/edit.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import { hang } from "../../report/text.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode agents remove kimi"],
  args: { name: { type: "positional", required: true, description: "A configured agent" } },
  async run({ app, args }) {
    const config = await loadWorkingConfig(app.paths);
    const { name, cli } = findAgent(app, config, args.name);
    const { [name]: removed, ...agents } = config.agents;
    if (!removed) {
      const message = `${name} is not in your config: it is an agent whenever it is on PATH.`;
      throw new GodmodeError(
        "agent.not_configured",
        message,
        `To leave it out, run \`godmode agents disable ${name}\`.`,
      );
    }
    await editConfig(app, userFile(app.paths), () => ({ path: ["agents", name], value: undefined }));
    const back = listAgents(app, { agents }).find(
      (agent) => !(agent.name in agents) && [cli, name].includes(agent.name),
    )?.name;
    const note = back
      ? ` ${back} is on PATH, so it will be discovered again. To leave it out, run \`godmode agents disable ${back}\`.`
      : "";
    return {
      exit: Exit.yes,
      json: { removed: name, discovered: back ?? null },
      text: hang("", `Removed ${name}.${note}`, app.style),
    };
  },
});
