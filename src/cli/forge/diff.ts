import { fstatSync } from "node:fs";
import { isatty } from "node:tty";
import { choosePatch } from "../../forge/apply.ts";
import { legibleCode } from "../../report/forge.ts";
import type { Colour } from "../../report/style.ts";
import { withoutWorkflowCommands } from "../../report/workflow-commands.ts";
import { Exit, GodmodeError } from "../../system/errors.ts";
import { maskSavedPatch } from "../../workspace/saved-patch.ts";
import { command } from "../command.ts";
import { AGENT_FLAG, openRace, RACE_ARGUMENT } from "./saved.ts";

const LINE_COLOUR: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan", d: "bold" };

export default command({
  examples: ["godmode forge diff", "godmode forge diff --agent gemini > gemini.patch"],
  args: { ...RACE_ARGUMENT, ...AGENT_FLAG },
  async run({ app, args, json }) {
    const { repo, race } = await openRace(app, args.run);
    const { agent, status, path, bytes } = choosePatch(race, args.agent);
    const exact = bytes.toString();
    const diff = await maskSavedPatch(repo, exact);
    const output = { exit: Exit.yes, json: { run: race.run, dir: race.dir, agent, status, patch: path, diff } };
    if (!json && !isatty(1)) {
      // A pipe may lead to a log, which must get neither, or to git apply, which must get no mask.
      if (withoutWorkflowCommands(diff) !== exact && !fstatSync(1).isFile()) {
        const message = "The patch holds a credential or a CI workflow command, so it is not sent down a pipe.";
        const hint = `Read it masked with --json, apply it with \`godmode forge apply\`, or take the file: ${path}`;
        throw new GodmodeError("forge.not_piped", message, hint);
      }
      // Byte for byte, so that it can be piped to git apply.
      app.print(bytes);
      return { ...output, text: "" };
    }
    const painted = (line: string): string => {
      const colour = LINE_COLOUR[line.charAt(0)];
      return colour ? app.style.paint(colour, line) : line;
    };
    return { ...output, text: legibleCode(diff).split("\n").map(painted).join("\n") };
  },
});
