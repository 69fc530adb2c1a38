import { FORGE_KIND } from "../../forge/folder.ts";
import { forge } from "../../forge/forge.ts";
import { GodmodeError } from "../../system/errors.ts";
import { didYouMean } from "../../system/suggest.ts";
import { askingCommand, requireText } from "../asking.ts";
import { canPrompt } from "../stdin.ts";
import { chooseTests, parseTests, withNextCommands } from "./choose-tests.ts";
import { CHECK_FLAGS, checkOptions, raceOutput } from "./race.ts";

export default askingCommand({
  kind: FORGE_KIND,
  examples: [
    'godmode forge "Add input validation" --fitness "npm test"',
    'godmode forge "Split the parser" --refactor --fitness "npm test"',
  ],
  variadic: true,
  args: {
    task: { type: "positional", required: true, description: "What to build; - reads stdin" },
    fitness: {
      type: "string",
      valueHint: "COMMAND",
      description: "Fails now, and must pass. It runs code that models wrote",
    },
    holdout: { type: "string", valueHint: "COMMAND", description: "A further check that no agent is told of" },
    starter: { type: "string", valueHint: "AGENT", description: "Who goes first; the best rated by default" },
    all: { type: "boolean", description: "Race everyone from the start" },
    refactor: { type: "boolean", description: "Rank the patches that keep a green suite green" },
    ...CHECK_FLAGS,
    tests: { type: "string", valueHint: "RUN:AGENT", description: "Race on tests that an agent proposed in that run" },
    yes: { type: "boolean", description: "Take the first proposed tests that fail and have a plain command" },
  },
  async run({ app, args, argv, words, json, context }) {
    const task = await readTask(words, Boolean(args.fitness ?? args.tests ?? args.refactor));
    const interactive = canPrompt(app, json);
    const raced = await forge(context, {
      task,
      ...checkOptions(args),
      fitness: args.fitness?.trim() || undefined,
      holdout: args.holdout,
      starter: args.starter,
      all: Boolean(args.all),
      refactor: Boolean(args.refactor),
      tests: parseTests(args.tests),
      choose: (proposals) => chooseTests(app, context, proposals, args.yes ? "first" : interactive ? "ask" : "show"),
    });

    // A command to go on with cannot read the same stdin again.
    const piped = args.context === "-" ? context.options.notes : words[0] === "-" && task;
    const result = withNextCommands(
      raced,
      argv.map((word) => (word === "-" && piped) || word),
    );
    return raceOutput(app, context, result, json);
  },
});

const SUBCOMMANDS = ["apply", "diff", "discard", "judge"];
/** One word, perhaps with a run's id. */
const COMMAND_LIKE = /^[a-z]+( (?=.*\d)[\da-f-]+)?$/;

/** The task. Any words would do as one, so two slips that would pay agents for nonsense are refused. */
async function readTask(words: string[], hasCheck: boolean): Promise<string> {
  const [first = "", stray] = words;
  if (!hasCheck && COMMAND_LIKE.test(words.join(" "))) {
    throw new GodmodeError(
      "usage.unknown_command",
      `Unknown command "forge ${first}".`,
      `${didYouMean(first, SUBCOMMANDS)}If that is the task, say more or add --fitness. See: godmode forge --help`,
    );
  }
  if (stray !== undefined && /\s|^-$/.test(first)) {
    throw new GodmodeError(
      "usage.bad_value",
      `"${stray}" belongs to neither the task nor a flag.`,
      'Put a command in quotes, as in --fitness "npm test".',
    );
  }
  return requireText(words, "TASK");
}
