import { parseSince } from "../insights/since.ts";
import { statistics } from "../insights/statistics.ts";
import { statsText } from "../report/stats.ts";
import { openDatabase } from "../store/database.ts";
import { historySince } from "../store/statistics.ts";
import { Exit } from "../system/errors.ts";
import { command } from "./command.ts";

export default command({
  examples: ["godmode stats", "godmode stats --since 30d --json"],
  args: {
    since: { type: "string", valueHint: "WHEN", description: "A span such as 12h, 30d or 2w, or a date: YYYY-MM-DD" },
  },
  async run({ app, args }) {
    const since = args.since === undefined ? null : parseSince(args.since, Date.now());
    const stats = statistics(historySince(openDatabase(app.paths), since ?? 0), since);
    return { exit: Exit.yes, json: stats, text: statsText(stats, app.style) };
  },
});
