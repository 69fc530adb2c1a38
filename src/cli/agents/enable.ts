import { Exit } from "../../system/errors.ts";
import { command } from "../command.ts";
import { NAME_ARGUMENT, switchAgent } from "./switch.ts";

export default command({
  examples: ["godmode agents enable gemini"],
  args: NAME_ARGUMENT,
  async run({ app, args }) {
    const name = await switchAgent(app, args.name, {});
    return { exit: Exit.yes, json: { name, disabled: false }, text: `${name} is enabled.` };
  },
});
