import { FORGE_KIND } from "../../forge/folder.ts";
import { judge } from "../../forge/judge.ts";
import { askingCommand } from "../asking.ts";
import { CHECK_FLAGS, checkOptions, raceOutput } from "./race.ts";
import { RACE_ARGUMENT } from "./saved.ts";

export default askingCommand({
  kind: FORGE_KIND,
  examples: ["godmode forge judge 3fa9c1 --allow test/cart.test.js", 'godmode forge judge --setup "npm install"'],
  args: {
    ...RACE_ARGUMENT,
    ...CHECK_FLAGS,
    test: {
      type: "string",
      valueHint: "COMMAND",
      description: 'What a patch must not break, in place of "test" in config',
    },
  },
  async run({ app, args, json, context }) {
    return raceOutput(
      app,
      context,
      await judge(context, { run: args.run, test: args.test, ...checkOptions(args) }),
      json,
    );
  },
});
