import { tribunalText } from "../report/talk/tribunal.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { MODE_NAMES, MODES, type ModeName } from "../talk/tribunal/modes.ts";
import { tribunal } from "../talk/tribunal/tribunal.ts";
import { askingCommand, requireText } from "./asking.ts";
import { numberFlag } from "./flags.ts";
import { isWatched } from "./stdin.ts";

const MODE_FLAGS = Object.fromEntries(
  MODE_NAMES.map((name) => [name, { type: "boolean", description: MODES[name].summary }]),
) as Record<ModeName, { type: "boolean"; description: string }>;

export default askingCommand({
  kind: "tribunal",
  examples: [
    'godmode tribunal "Should the cart live on the server?"',
    'godmode tribunal --red-team "The new upload endpoint"',
    'godmode tribunal --for codex --against gemini --judge none "Drop the ORM?"',
  ],
  variadic: true,
  args: {
    question: { type: "positional", required: true, description: "What is to be debated; - reads stdin" },
    mode: { type: "enum", options: MODE_NAMES, description: "The kind of debate; adversarial by default" },
    ...MODE_FLAGS,
    rounds: { type: "string", valueHint: "N", description: "For adversarial and steelman; 2 by default" },
    for: { type: "string", valueHint: "A,B", description: "Who argues for, or makes the first proposal" },
    against: { type: "string", valueHint: "C,D", description: "Who argues against, or makes the second" },
    judge: { type: "string", valueHint: "AGENT", description: "Who judges; none leaves the verdict to you" },
  },
  async run({ app, args, words, json, context }) {
    const [mode = "adversarial", another] = MODE_NAMES.filter((name) => args[name] || args.mode === name);
    if (another)
      throw new GodmodeError("usage.two_modes", `Both ${mode} and ${another} are asked for.`, "Choose one mode.");
    const result = await tribunal(context, {
      question: await requireText(words, "QUESTION"),
      mode,
      rounds: numberFlag("rounds", args.rounds, { min: 1, max: 10 }),
      for: args.for,
      against: args.against,
      judge: args.judge,
    });
    return {
      exit: result.incomplete ? Exit.noVerdict : Exit.yes,
      json: result,
      text: tribunalText(result, app.style, isWatched(app, json)),
    };
  },
});
