import { openRepo } from "../../repo/open.ts";
import { openDatabase } from "../../store/database.ts";
import { touchTask } from "../../store/tasks.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { workState } from "../../work/state.ts";
import { command } from "../command.ts";

const EXAMPLE = "godmode work state-set --task-id price-cache";

export default command({
  examples: [EXAMPLE],
  args: { "task-id": { type: "string", valueHint: "ID", description: "The task that state-get reports as the last" } },
  async run({ app, args }) {
    const task = args["task-id"];
    if (!task) throw new GodmodeError("usage.missing_argument", "--task-id is missing.", `For example: ${EXAMPLE}`);
    const { id } = await openRepo(app);
    const db = openDatabase(app.paths);
    touchTask(db, id, task);
    return { exit: Exit.yes, json: workState(db, id), text: "", asJson: true };
  },
});
