import { loadWorkingConfig } from "../../config/load.ts";
import { approve } from "../../fleet/babysit.ts";
import { paneStatuses } from "../../fleet/manage.ts";
import { responseText } from "../../report/fleet.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";
import { knownName } from "../fleet/members.ts";

export default command({
  examples: ["godmode work approve codex"],
  args: { agent: { type: "positional", required: true, description: "An agent in tmux" } },
  async run({ app, args }) {
    const agent = await knownName(app, args.agent);
    const pane = (await paneStatuses(app)).find(({ member }) => member.agent.name === agent);
    if (!pane || pane.seen.state === "dead") {
      throw new GodmodeError("fleet.not_up", `${agent} is not up.`, `Run: godmode fleet up ${agent}`, Exit.no);
    }
    using db = openDatabase(app.paths);
    const done = await approve(pane.member, { db, config: await loadWorkingConfig(app.paths) });
    if (!done) return { exit: Exit.yes, json: { agent, action: null }, text: `${agent} is not asking for anything.` };
    return { exit: done.action === "approved" ? Exit.yes : Exit.no, json: done, text: responseText(done) };
  },
});
