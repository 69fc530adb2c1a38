import { isatty } from "node:tty";
import { choosePatch } from "../../forge/apply.ts";
import { legibleCode } from "../../report/forge.ts";
import type { Colour } from "../../report/style.ts";
import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { AGENT_FLAG, openRace, RACE_ARGUMENT } from "./saved.ts";

const LINE_COLOUR: Record<string, Colour> = { "+": "green", "-": "red", "@": "cyan", d: "bold" };

export default command({
  examples: ["godmode forge diff", "godmode forge diff --agent gemini > gemini.patch"],
  args: { ...RACE_ARGUMENT, ...AGENT_FLAG },
  async run({ app, args, json }) {
    const { race } = await openRace(app, args.run);
    const { agent, status, path, bytes } = choosePatch(race, args.agent);
    const output = {
      exit: Exit.yes,
      json: { run: race.run, dir: race.dir, agent, status, patch: path, diff: bytes.toString() },
    };
    if (!json && !isatty(1)) {
      // Byte for byte, so that it can be piped to git apply.
      app.print(bytes);
      return { ...output, text: "" };
    }
    const painted = (line: string): string => {
      const colour = LINE_COLOUR[line.charAt(0)];
      return colour ? app.style.paint(colour, line) : line;
    };
    return { ...output, text: legibleCode(bytes.toString()).split("\n").map(painted).join("\n") };
  },
});
