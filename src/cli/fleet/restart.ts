import { bringUp } from "../../fleet/manage.ts";
import { GodmodeError } from "../../system/errors.ts";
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
  run({ app, args, words }) {
    if (args.all && words.length > 0) {
      throw new GodmodeError("usage.bad_value", "--all and names each say whom to restart.", "Give only one.");
    }
    return changeEach(app, words, (agent) =>
      bringUp(app, agent, { restart: true, force: args.force, dryRun: args["dry-run"] }),
    );
  },
});
