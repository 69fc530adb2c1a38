import { permissionsText } from "../../report/fleet.ts";
import { openDatabase } from "../../store/database.ts";
import { listPermissions, repeatedApprovals } from "../../store/permissions.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { WEEK_MS } from "../../system/time.ts";
import { command } from "../command.ts";

const MOST_REPEATED = 10;

export default command({
  examples: ["godmode work permissions", "godmode work permissions 100"],
  args: { n: { type: "positional", required: false, description: "How many approvals and refusals; 30 by default" } },
  async run({ app, args }) {
    const typed = args.n ?? "30";
    if (!/^[1-9]\d{0,5}$/.test(typed)) {
      throw new GodmodeError("usage.bad_value", `N cannot be "${typed}".`, "Give a whole number from 1 to 999999.");
    }
    using db = openDatabase(app.paths);
    const history = {
      approvals: listPermissions(db, true, Number(typed)),
      repeated: repeatedApprovals(db, MOST_REPEATED),
      refusals: listPermissions(db, false, Number(typed), Date.now() - WEEK_MS),
    };
    return { exit: Exit.yes, json: history, text: permissionsText(history, app.style) };
  },
});
