import { bringUp } from "../../fleet/manage.ts";
import { command } from "../command.ts";
import { changeEach, FORCE_FLAG, NAMES_ARGUMENT } from "./members.ts";

export default command({
  examples: ["godmode fleet restart codex", "godmode fleet restart --dry-run"],
  variadic: true,
  args: {
    ...NAMES_ARGUMENT,
    all: { type: "boolean", description: "Every enabled agent, as with no names" },
    "dry-run": { type: "boolean", description: "Say what would be restarted" },
    ...FORCE_FLAG,
  },
  run: ({ app, args, words }) =>
    changeEach(app, args.all ? [] : words, (agent) =>
      bringUp(app, agent, { restart: true, force: args.force, dryRun: args["dry-run"] }),
    ),
});
