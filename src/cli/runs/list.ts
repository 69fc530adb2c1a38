import { findRepo } from "../../repo/open.ts";
import { runJson, runsText } from "../../report/runs.ts";
import { openDatabase } from "../../store/database.ts";
import { closeDeadRuns, listRuns, runFolder } from "../../store/runs.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { numberFlag } from "../flags.ts";

export default command({
  examples: ["godmode runs list", "godmode runs list --all --limit 50"],
  args: {
    all: { type: "boolean", description: "Of every repository, not only this one" },
    limit: { type: "string", valueHint: "N", default: "20", description: "How many" },
  },
  async run({ app, args }) {
    const limit = numberFlag("limit", args.limit, { min: 1, max: 100_000 }) ?? 0;
    const repo = args.all ? null : await findRepo(app);
    const db = openDatabase(app.paths);
    closeDeadRuns(db, app.paths);
    const runs = listRuns(db, { repo: repo?.id, limit });
    return {
      exit: Exit.yes,
      json: { runs: runs.map((run) => runJson(run, runFolder(app.paths, run.id))) },
      text: runs.length > 0 ? runsText(runs, app.style) : `No runs${repo ? " in this repository" : ""} yet.`,
    };
  },
});
