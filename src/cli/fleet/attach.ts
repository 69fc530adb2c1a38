import { isatty } from "node:tty";
import { PaneSlot } from "../../fleet/pane-slot.ts";
import { Tmux } from "../../fleet/tmux.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { command } from "../command.ts";
import { knownName } from "./members.ts";

export default command({
  examples: ["godmode fleet attach codex"],
  args: { agent: { type: "positional", required: false, description: "The first that is up by default" } },
  async run({ app, args }) {
    const tmux = new Tmux(app);
    const name = args.agent && (await knownName(app, args.agent));
    const session = (await tmux.sessions()).find((open) => !name || open === PaneSlot.of(app.paths, name).session);
    if (!session) {
      const message = name ? `${name} is not up.` : "No agent is up.";
      throw new GodmodeError("fleet.not_up", message, `Run: godmode fleet up ${name ?? ""}`.trim());
    }
    if (!isatty(0)) {
      const hint = "Run it in one, or see how the agents stand with: godmode fleet status";
      throw new GodmodeError("fleet.no_terminal", "Attaching needs a terminal.", hint);
    }
    await tmux.attach(session);
    return { exit: Exit.yes, json: { session }, text: `Detached from ${session}.` };
  },
});
