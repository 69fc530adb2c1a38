import { detectHost } from "../agents/host.ts";
import { TASK_CLASSES } from "../ratings/task-class.ts";
import { brainstormText } from "../report/talk/brainstorm.ts";
import { Exit } from "../system/errors.ts";
import { brainstorm } from "../talk/brainstorm.ts";
import { askingCommand, requireText } from "./asking.ts";
import { isWatched } from "./stdin.ts";

export default askingCommand({
  kind: "brainstorm",
  examples: ['godmode brainstorm "Add rate limiting to the API"'],
  variadic: true,
  args: {
    task: { type: "positional", required: true, description: "What is to be built; - reads stdin" },
    class: { type: "enum", options: [...TASK_CLASSES], description: "The kind of task, whose forge record is used" },
  },
  async run({ app, args, words, json, context }) {
    const watched = isWatched(app, json);
    const result = await brainstorm(
      context,
      await requireText(words, "TASK"),
      args.class,
      watched && !detectHost(app.env),
    );
    const exit = result.bids.some(({ confidence }) => confidence !== undefined) ? Exit.yes : Exit.noVerdict;
    return { exit, json: result, text: brainstormText(result, app.style, watched) };
  },
});
