import { findRepo } from "../../repo/open.ts";
import { outcomeOf, runJson, runsText } from "../../report/runs.ts";
import { openDatabase } from "../../store/database.ts";
import { closeDeadRuns, listRuns, type RunRow, runFolder, usageOfRun } from "../../store/runs.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { numberFlag } from "../flags.ts";

export default command({
  examples: [
    "godmode runs list",
    "godmode runs list --branch feature --outcome no",
    "godmode runs list --all --limit 50",
  ],
  args: {
    all: { type: "boolean", description: "Of every repository, not only this one" },
    branch: { type: "string", valueHint: "NAME", description: "Only those about this branch" },
    outcome: {
      type: "enum",
      options: ["yes", "no", "no-verdict", "error", "running", "interrupted", "dead"],
      description: "Only those that ended so",
    },
    limit: { type: "string", valueHint: "N", default: "20", description: "How many" },
  },
  async run({ app, args }) {
    const limit = numberFlag("limit", args.limit, { min: 1, max: 100_000 }) ?? 0;
    const repo = args.all ? null : await findRepo(app);
    const db = openDatabase(app.paths);
    closeDeadRuns(db, app.paths);
    const where = (run: RunRow): boolean =>
      (!args.branch || run.branch === args.branch) &&
      (!args.outcome || outcomeOf(run)[1] === args.outcome.replace("-", " "));
    const runs = listRuns(db, { repo: repo?.id, limit, where }).map((run) => ({
      ...run,
      usage: usageOfRun(db, run.id),
    }));
    const such = args.branch || args.outcome ? " such" : "";
    return {
      exit: Exit.yes,
      json: { runs: runs.map((run) => runJson(run, runFolder(app.paths, run.id))) },
      text: runs.length > 0 ? runsText(runs, app.style) : `No${such} runs${repo ? " in this repository" : ""} yet.`,
    };
  },
});
