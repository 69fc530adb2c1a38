import { existsSync } from "node:fs";
import { join } from "node:path";
import { PROJECT_CONFIG_PATH, userConfigPath } from "../../config/load.ts";
import { openRepo } from "../../repo/open.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode config path", "godmode config path --project"],
  args: { project: { type: "boolean", description: "This project's file, not your own" } },
  async run({ app, args }) {
    const path = args.project ? join((await openRepo(app)).root, PROJECT_CONFIG_PATH) : userConfigPath(app.paths);
    return { exit: Exit.yes, json: { path, exists: existsSync(path) }, text: path };
  },
});
