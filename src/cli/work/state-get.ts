import { openRepo } from "../../repo/open.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { workState } from "../../work/state.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode work state-get"],
  args: {},
  async run({ app }) {
    const { id } = await openRepo(app);
    return { exit: Exit.yes, json: workState(openDatabase(app.paths), id), text: "", asJson: true };
  },
});
