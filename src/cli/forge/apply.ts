import { applyPatch, choosePatch } from "../../forge/apply.ts";
import { counted, oneLine } from "../../report/text.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { AGENT_FLAG, openRace, RACE_ARGUMENT } from "./saved.ts";

const LISTED_FILES = 30;

export default command({
  examples: ["godmode forge apply", "godmode forge apply 3fa9c1 --agent codex"],
  args: { ...RACE_ARGUMENT, ...AGENT_FLAG },
  async run({ app, args }) {
    const { repo, race } = await openRace(app, args.run);
    const patch = choosePatch(race, args.agent);
    const files = await applyPatch(repo, patch);
    const { agent, status, reviewed } = patch;
    const warning =
      status === "passed"
        ? "No reviewer passed this patch: read it before you commit."
        : `This patch did not pass: its status is ${status}.`;
    const lines = [
      `Applied the patch by ${oneLine(agent)} to ${counted(files.length, "file")}. Nothing is staged or committed.`,
      ...files.slice(0, LISTED_FILES).map((file) => `  ${oneLine(file)}`),
      ...(reviewed ? [] : [app.style.paint("yellow", warning)]),
    ];
    return {
      exit: Exit.yes,
      json: { run: race.run, dir: race.dir, agent, status, reviewed, files },
      text: lines.join("\n"),
    };
  },
});
