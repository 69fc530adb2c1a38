import { branchName, openRepo } from "../../repo/open.ts";
import { historyText } from "../../report/vote/history.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { voteHistory } from "../../vote/attempts.ts";
import { localeFor } from "../../vote/listing.ts";
import { CONTEXT_FLAGS, contextOf } from "../asking.ts";
import { command } from "../command.ts";
import { LANGUAGE_FLAG } from "./jury-flags.ts";

export default command({
  examples: ["godmode vote history", "godmode vote history feature-auth"],
  args: {
    branch: { type: "positional", required: false, description: "The current one by default" },
    ...LANGUAGE_FLAG,
    ...CONTEXT_FLAGS,
  },
  async run({ app, args }) {
    const repo = await openRepo(app);
    const locale = await localeFor(app, repo, args.lang, await contextOf(app, args));
    const history = {
      ...(await voteHistory(openDatabase(app.paths), repo, args.branch ?? branchName(repo))),
      language: locale.language,
    };
    return { exit: Exit.yes, json: history, text: historyText(history, locale, app.style) };
  },
});
