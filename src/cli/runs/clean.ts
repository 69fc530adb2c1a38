import { pruneObjects } from "../../panel/tidy.ts";
import { counted } from "../../report/text.ts";
import { cleanRun, runsEndedBy, staleScratch } from "../../store/cleanup.ts";
import { openDatabase } from "../../store/database.ts";
import { closeDeadRuns } from "../../store/runs.ts";
import { Exit } from "../../system/errors.ts";
import { remove } from "../../system/remove.ts";
import { DAY_MS } from "../../system/time.ts";
import { command } from "../command.ts";
import { numberFlag } from "../flags.ts";

export default command({
  examples: ["godmode runs clean", "godmode runs clean --older-than 30 --dry-run"],
  args: {
    "older-than": { type: "string", valueHint: "DAYS", default: "7", description: "0 for every run that has ended" },
    "dry-run": { type: "boolean", description: "Say what would go, and remove nothing" },
  },
  async run({ app, args }) {
    const days = numberFlag("older-than", args["older-than"], { min: 0, max: 36_500, whole: false }) ?? 0;
    const dryRun = Boolean(args["dry-run"]);
    const db = openDatabase(app.paths);
    closeDeadRuns(db, app.paths);
    const cutoff = Date.now() - days * DAY_MS;
    const runs = runsEndedBy(db, app.paths, cutoff);
    const scratch = staleScratch(db, app.paths);
    if (!dryRun) {
      for (const id of runs) cleanRun(db, app.paths, id);
      for (const path of scratch) remove(path);
    }

    const objects = await pruneObjects(db, app, cutoff, { going: runs, dryRun });

    const folders = `${counted(runs.length, "run folder")}, ${counted(scratch.length, "scratch folder")}`;
    const summary = `${dryRun ? "Would remove" : "Removed"} ${folders} and ${counted(objects, "snapshot object")}.`;
    return {
      exit: Exit.yes,
      json: { dry_run: dryRun, runs, scratch, objects },
      text: [summary, ...(dryRun ? runs.map((id) => `  ${id}`) : [])].join("\n"),
    };
  },
});
