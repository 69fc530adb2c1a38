import { detectHost } from "../agents/host.ts";
import { campfireClose, campfireText, campfireTitle, turnText } from "../report/talk/campfire.ts";
import { Exit } from "../system/errors.ts";
import { campfire } from "../talk/campfire.ts";
import { askingCommand, requireText } from "./asking.ts";
import { numberFlag } from "./flags.ts";
import { isWatched } from "./stdin.ts";

export default askingCommand({
  kind: "campfire",
  examples: [
    'godmode campfire "Should the cart live on the server?"',
    'godmode campfire --continue "What about offline use?"',
  ],
  variadic: true,
  args: {
    topic: { type: "positional", required: true, description: "What is on your mind; - reads stdin" },
    rounds: {
      type: "string",
      valueHint: "N",
      default: "2",
      description: "The first is blind; in the rest they read each other",
    },
    continue: { type: "boolean", alias: "c", description: "Add this remark to the last campfire in this project" },
  },
  async run({ app, args, words, json, context }) {
    const watched = isWatched(app, json);
    const result = await campfire(context, {
      topic: await requireText(words, "TOPIC"),
      rounds: numberFlag("rounds", args.rounds, { min: 1, max: 10 }) ?? 1,
      continues: Boolean(args.continue),
      sumsUp: watched && !detectHost(app.env),
      onStart(about) {
        if (watched) context.progress.scene(campfireTitle(about, app.style));
      },
      onTurn(turn, seat) {
        if (watched) context.progress.scene(turnText(turn, seat, app.style));
      },
    });
    const exit = result.turns.some(({ text }) => text) ? Exit.yes : Exit.noVerdict;
    return {
      exit,
      json: result,
      text: campfireText(result, app.style),
      rest: watched ? campfireClose(result, app.style) : undefined,
    };
  },
});
