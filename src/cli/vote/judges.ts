import { juryText } from "../../report/vote/judges.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { listJudges } from "../../vote/listing.ts";
import { CONTEXT_FLAGS, contextOf } from "../asking.ts";
import { command } from "../command.ts";
import { JURY_FLAGS, juryRequest } from "./jury-flags.ts";

export default command({
  examples: ["godmode vote judges --list", "godmode vote judges --seed 7 --lang fr"],
  args: {
    list: { type: "boolean", alias: "l", description: "Every judge, not a draw" },
    ...JURY_FLAGS,
    ...CONTEXT_FLAGS,
  },
  async run({ app, args }) {
    const request = {
      ...juryRequest(args),
      all: Boolean(args.list),
      language: args.lang,
      context: await contextOf(app, args),
    };
    const { listing, locale } = await listJudges(app, openDatabase(app.paths), request);
    return { exit: Exit.yes, json: listing, text: juryText(listing, locale, app.style) };
  },
});
