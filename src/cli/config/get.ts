import { requireShape, splitKey, valueAt, withoutSecrets } from "../../config/keys.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import { UserConfig } from "../../config/schema.ts";
import { findRepo } from "../../repo/open.ts";
import { plain } from "../../report/text.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode config get", "godmode config get timeout", "godmode config get agents.kimi.model"],
  args: { key: { type: "positional", required: false, description: "A setting; all of them if left out" } },
  async run({ app, args: { key } }) {
    const config = withoutSecrets(await loadWorkingConfig(app.paths, (await findRepo(app))?.root));
    const path = key ? splitKey(key, config) : [];
    requireShape(UserConfig, path);
    const value = valueAt(config, path) ?? null;
    const text = typeof value === "string" ? value : JSON.stringify(value, null, 2);
    return { exit: Exit.yes, json: { key: key ?? null, value }, text: plain(text) };
  },
});
