import { existsSync } from "node:fs";
import { runJson, runsText } from "../../report/runs.ts";
import { sections } from "../../report/text.ts";
import { openDatabase } from "../../store/database.ts";
import { usageOfRun } from "../../store/runs.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { openRun, RUN_ARGUMENT, storedOutput } from "./stored.ts";

export default command({
  examples: ["godmode runs show 3fa9c1"],
  args: RUN_ARGUMENT,
  async run({ app, args }) {
    const { run: row, dir } = openRun(app, args.id);
    const run = { ...row, usage: usageOfRun(openDatabase(app.paths), row.id) };
    const output = await storedOutput(app, dir);
    const cleaned = !existsSync(dir);
    const folder = cleaned ? "Its folder was cleaned, and its result with it." : `Run folder: ${dir}`;
    return {
      exit: Exit.yes,
      json: { ...runJson(run, dir), cleaned, result: output?.json ?? null },
      text: sections(runsText([run], app.style), output?.text ?? folder),
    };
  },
});
