import { RATING_CLASSES, ratings } from "../ratings/ledger.ts";
import { leaderboardText } from "../report/leaderboard.ts";
import { openDatabase } from "../store/database.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { didYouMean } from "../system/suggest.ts";
import { command } from "./command.ts";

export default command({
  examples: ["godmode leaderboard", "godmode leaderboard bugfix --json"],
  args: {
    class: { type: "positional", required: false, description: `One of ${RATING_CLASSES.join(", ")}` },
  },
  async run({ app, args }) {
    const only = args.class?.toLowerCase();
    if (only !== undefined && !RATING_CLASSES.some((name) => name === only)) {
      const hint = `${didYouMean(only, RATING_CLASSES)}The classes are ${RATING_CLASSES.join(", ")}.`;
      throw new GodmodeError("usage.class", `There is no class of task named "${args.class}".`, hint);
    }
    const shown = ratings(openDatabase(app.paths)).filter((rating) => only === undefined || rating.class === only);
    return { exit: Exit.yes, json: { ratings: shown }, text: leaderboardText(shown, only, app.style) };
  },
});
