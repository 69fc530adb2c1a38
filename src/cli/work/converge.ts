import { statSync } from "node:fs";
import { saveResult } from "../../commands/review.ts";
import { typedPath } from "../../system/files.ts";
import { convergeFolder, readRecord } from "../../work/folder.ts";
import type { App } from "../command.ts";
import { command, type Output } from "../command.ts";
import { failureOutput } from "../failure.ts";
import { FORMAT_FLAG, inFormat } from "../format.ts";
import { openRun, refuseCleaned } from "../runs/stored.ts";
import { reviewOutput } from "./review-output.ts";

function folderOf(app: App, typed: string): string {
  const path = typedPath(app, typed);
  if (statSync(path, { throwIfNoEntry: false })?.isDirectory()) return path;
  const found = openRun(app, typed);
  refuseCleaned(found);
  return found.dir;
}

async function decideAgain(app: App, typed: string): Promise<Output> {
  const dir = folderOf(app, typed);
  const result = await convergeFolder(dir, await readRecord(dir));
  saveResult(dir, result);
  return reviewOutput(result, app.style);
}

export default command({
  examples: ["godmode work converge 20261225-101500-3fa9c1", "godmode work converge ./review-files --format sarif"],
  args: { run: { type: "positional", required: true, description: "A run's id, or its folder" }, ...FORMAT_FLAG },
  async run({ app, args }) {
    const output = await decideAgain(app, args.run).catch((error) => failureOutput(error, app.progressStyle));
    return inFormat(app, output, args.format);
  },
});
