import { takeDown } from "../../fleet/manage.ts";
import { command } from "../command.ts";
import { listFlag } from "../flags.ts";
import { changesOutput, FORCE_FLAG, knownName, NAMES_ARGUMENT } from "./members.ts";

export default command({
  examples: ["godmode fleet down", "godmode fleet down codex --force"],
  variadic: true,
  args: { ...NAMES_ARGUMENT, ...FORCE_FLAG },
  async run({ app, args, words }) {
    const names = await Promise.all(words.flatMap(listFlag).map((word) => knownName(app, word)));
    return changesOutput(app, await takeDown(app, names, Boolean(args.force)));
  },
});
