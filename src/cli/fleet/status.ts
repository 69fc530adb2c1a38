import { DRIVERS } from "../../agents/registry.ts";
import { listAgents } from "../../agents/roster.ts";
import { loadWorkingConfig } from "../../config/load.ts";
import { paneStatuses } from "../../fleet/manage.ts";
import { stopAbandonedTurns } from "../../fleet/pane-slot.ts";
import { findTmux } from "../../fleet/tmux.ts";
import { type PaneRow, paneRow, panesText } from "../../report/fleet.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";

export default command({
  examples: ["godmode fleet status"],
  args: {},
  async run({ app }) {
    findTmux(app);
    stopAbandonedTurns(app.paths);
    const started = (await paneStatuses(app)).map(paneRow);
    const others = listAgents(app, await loadWorkingConfig(app.paths))
      .filter(({ name, cli }) => DRIVERS[cli].tui && !started.some(({ agent }) => agent === name))
      .map(({ name, disabled }): PaneRow => ({ agent: name, state: disabled ? "DISABLED" : "DOWN", run: null }));
    const agents = [...started, ...others];
    return { exit: Exit.yes, json: { agents }, text: panesText(agents, app.style) || "No agent can run in tmux." };
  },
});
