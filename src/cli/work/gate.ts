import { gateText } from "../../report/gate.ts";
import { EXIT_FOR } from "../../system/errors.ts";
import { gate } from "../../work/gate/gate.ts";
import { ASKING_FLAGS, askingCommand } from "../asking.ts";
import { BASE_FLAG } from "../target-flags.ts";
import { TASK_ID_FLAG } from "./review-flags.ts";

export default askingCommand({
  kind: "work gate",
  examples: ['godmode work gate --test "npm test"'],
  sharedFlags: {
    timeout: { ...ASKING_FLAGS.timeout, description: "The limit for the tests; 0 for none" },
    async: ASKING_FLAGS.async,
  },
  args: {
    test: { type: "string", valueHint: "COMMAND", description: 'Runs the tests; "test" in config by default' },
    "in-place": { type: "boolean", description: "Run the tests in your own folder, not in a copy of it" },
    sandbox: { type: "boolean", default: true, description: "Do not mount the copy at your project's path" },
    ...BASE_FLAG,
    ...TASK_ID_FLAG,
  },
  async run({ app, args, context }) {
    const result = await gate(context, {
      base: args.base,
      taskId: args["task-id"],
      test: args.test?.trim() || undefined,
      sandbox: args.sandbox,
      inPlace: Boolean(args["in-place"]),
    });
    return { exit: EXIT_FOR[result.decision], json: result, text: gateText(result, app.style) };
  },
});
