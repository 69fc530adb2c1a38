import { takeDown } from "../../fleet/down.ts";
import { Station } from "../../fleet/station.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode fleet down"],
  args: { force: { type: "boolean", description: "Also stop an agent that is serving a run" } },
  async run({ app }) {
    const stopped = await takeDown(app, Station.all(app.paths));
    return { exit: Exit.yes, json: { stopped }, text: `Stopped ${stopped.join(", ") || "nothing"}.` };
  },
});
