import { editConfig, projectFile, userFile } from "../../config/edit.ts";
import { parseValue, requireShape, splitKey, valueAt, withoutSecrets } from "../../config/keys.ts";
import { openRepo } from "../../repo/open.ts";
import { plain } from "../../report/text.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: [
    "godmode config set timeout 900",
    "godmode config set --project exclude 'vendor/' '*.snap'",
    "godmode config set agents.kimi.model --unset",
  ],
  variadic: true,
  args: {
    key: { type: "positional", required: true, description: "A setting, such as agents.kimi.model" },
    value: { type: "positional", required: false, description: "Its value; several for a list" },
    project: { type: "boolean", description: "Write this project's file, not your own" },
    unset: { type: "boolean", description: "Remove the setting" },
  },
  async run({ app, args, words: [key = "", ...words] }) {
    if (args.unset && words.length > 0) {
      throw new GodmodeError("usage.conflict", "--unset takes no value.", "Give a value or --unset, not both.");
    }
    const file = args.project ? projectFile((await openRepo(app)).root) : userFile(app.paths);
    const edit = await editConfig(app, file, (settings) => {
      const path = splitKey(key, settings);
      // A misspelt key in the file can be removed, though it is not in the schema.
      if (args.unset && valueAt(settings, path) !== undefined) return { path, value: undefined };
      const shape = requireShape(file.schema, path);
      return { path, value: args.unset ? undefined : parseValue(shape, path, words) };
    });
    const value = withoutSecrets(edit.value, edit.path) ?? null;
    const done = args.unset ? `Unset ${key}` : `Set ${key} to ${JSON.stringify(value)}`;
    const note = args.project ? "\nReviews use it once it is in their base commit." : "";
    return { exit: Exit.yes, json: { key, value, path: file.path }, text: plain(`${done} in ${file.path}${note}`) };
  },
});
