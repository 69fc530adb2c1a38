import { discardPatches } from "../../forge/apply.ts";
import { counted } from "../../report/text.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { openRace, RACE_ARGUMENT } from "./saved.ts";

export default command({
  examples: ["godmode forge discard"],
  args: RACE_ARGUMENT,
  async run({ app, args }) {
    const { race } = await openRace(app, args.run);
    const discarded = discardPatches(race);
    const text = `Discarded ${counted(discarded, "patch", "patches")} of run ${race.run}.`;
    return { exit: Exit.yes, json: { run: race.run, dir: race.dir, discarded }, text };
  },
});
