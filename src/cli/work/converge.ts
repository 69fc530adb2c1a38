import { statSync } from "node:fs";
import { openDatabase } from "../../store/database.ts";
import { findRun, runFolder } from "../../store/runs.ts";
import { typedPath } from "../../system/files.ts";
import { convergeFolder, readRecord } from "../../work/folder.ts";
import { command } from "../command.ts";
import { reviewOutput, saveResult } from "./review-output.ts";

export default command({
  examples: ["godmode work converge 20261225-101500-3fa9c1", "godmode work converge ./review-files"],
  args: { run: { type: "positional", required: true, description: "A run's id, or its folder" } },
  async run({ app, args }) {
    const path = typedPath(app, args.run);
    const isFolder = statSync(path, { throwIfNoEntry: false })?.isDirectory();
    const dir = isFolder ? path : runFolder(app.paths, findRun(openDatabase(app.paths), args.run).id);
    const result = await convergeFolder(dir, await readRecord(dir));
    saveResult(dir, result);
    return reviewOutput(result, app.style);
  },
});
