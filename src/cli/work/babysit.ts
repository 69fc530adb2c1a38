import { setTimeout as pause } from "node:timers/promises";
import { loadWorkingConfig } from "../../config/load.ts";
import { Babysitter, type PromptResponse } from "../../fleet/babysit.ts";
import { findTmux } from "../../fleet/tmux.ts";
import { responseText } from "../../report/fleet.ts";
import { counted } from "../../report/text.ts";
import { openDatabase } from "../../store/database.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { numberFlag } from "../flags.ts";

export default command({
  examples: ["godmode work babysit", "godmode work babysit --once"],
  args: {
    once: { type: "boolean", description: "Look once, then stop" },
    interval: { type: "string", valueHint: "SECONDS", default: "5", description: "The time between looks" },
  },
  async run({ app, args }) {
    const seconds = numberFlag("interval", args.interval, { min: 0.1, max: 3600, whole: false }) ?? 0;
    findTmux(app);
    using db = openDatabase(app.paths);
    const babysitter = new Babysitter(app, { db, config: await loadWorkingConfig(app.paths) });
    if (args.once) {
      const actions = await babysitter.round();
      return { exit: Exit.yes, json: { actions }, text: actions.map(responseText).join("\n") || "Nothing is waiting." };
    }
    app.log("Answering prompts and closing popups until Ctrl-C.\n");
    const actions: PromptResponse[] = [];
    while (!app.signal.aborted) {
      const done = await babysitter.round();
      actions.push(...done);
      for (const action of done) app.log(`${responseText(action)}\n`);
      await pause(seconds * 1000, undefined, { signal: app.signal }).catch(() => {});
    }
    return { exit: Exit.interrupted, json: { actions }, text: `Stopped after ${counted(actions.length, "action")}.` };
  },
});
