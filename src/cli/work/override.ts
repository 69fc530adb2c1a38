import { hang, oneLine } from "../../report/text.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { override } from "../../work/override.ts";
import { command } from "../command.ts";
import { BASE_FLAG } from "../target-flags.ts";
import { requireReason } from "./reason.ts";

const EXAMPLE = 'godmode work override "Hotfix; the reviewers are down"';

export default command({
  examples: [EXAMPLE],
  variadic: true,
  args: {
    reason: { type: "positional", required: true, description: "Why; shown in the gate and in the receipt" },
    ...BASE_FLAG,
  },
  async run({ app, args, words }) {
    const reason = await requireReason(words.join(" "), EXAMPLE);
    const { tree, label } = await override(app, openDatabase(app.paths), reason, args.base);
    const text = `Overridden: ${oneLine(label)}. Any edit ends the override, and the tests must still pass. Next: godmode work gate`;
    return { exit: Exit.yes, json: { override: reason, tree }, text: hang("", text, app.style) };
  },
});
