import { applyPatch, choosePatch } from "../../forge/apply.ts";
import { FORGE_KIND } from "../../forge/folder.ts";
import { forge } from "../../forge/forge.ts";
import type { ForgeResult } from "../../forge/result.ts";
import type { Context } from "../../panel/run.ts";
import { TASK_CLASSES } from "../../ratings/task-class.ts";
import { openRepo } from "../../repo/open.ts";
import { forgeText } from "../../report/forge.ts";
import { counted } from "../../report/text.ts";
import { Exit, type ExitCode, GodmodeError } from "../../system/errors.ts";
import { didYouMean } from "../../system/suggest.ts";
import { askingCommand, requireText } from "../asking.ts";
import type { App } from "../command.ts";
import { failureOutput } from "../failure.ts";
import { listFlag, secondsFlag } from "../flags.ts";
import { canPrompt, promptLine } from "../stdin.ts";
import { chooseTests, parseTests, withNextCommands } from "./choose-tests.ts";

const EXIT_FOR: Partial<Record<ForgeResult["outcome"], ExitCode>> = { winner: Exit.yes, all_failed: Exit.no };

/** Shows the scoreboard and asks. Returns what is left to say. */
async function offerToApply(
  app: App,
  context: Context,
  result: ForgeResult,
  text: string,
): Promise<{ said: string; failed?: boolean }> {
  context.progress.clear();
  context.progress.scene(text);
  if (!/^y(es)?$/i.test(await promptLine(app, "Apply the winning patch to your files? [y/N] ")))
    return { said: "Not applied." };
  return applyPatch(await openRepo(app), choosePatch(result, undefined)).then(
    (files) => ({ said: `Applied to ${counted(files.length, "file")}.` }),
    (error: unknown) => ({ said: failureOutput(error, app.style).text, failed: true }),
  );
}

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
    setup: {
      type: "string",
      valueHint: "COMMAND",
      description: "Installs dependencies in each worktree, in place of copying yours",
    },
    "fitness-timeout": {
      type: "string",
      valueHint: "SECONDS",
      default: "300",
      description: "The limit for each of those three",
    },
    starter: { type: "string", valueHint: "AGENT", description: "Who goes first; the best rated by default" },
    all: { type: "boolean", description: "Race everyone from the start" },
    refactor: { type: "boolean", description: "Rank the patches that keep a green suite green" },
    protect: {
      type: "string",
      multiple: true,
      valueHint: "PATHS",
      description: "More files to put back before fitness runs",
    },
    allow: {
      type: "string",
      multiple: true,
      valueHint: "PATHS",
      description: "Protected files that a patch may change",
    },
    class: { type: "enum", options: [...TASK_CLASSES], description: "The kind of task, for ratings" },
    tests: { type: "string", valueHint: "RUN:AGENT", description: "Race on tests that an agent proposed in that run" },
    yes: { type: "boolean", description: "Take the first proposed tests that fail and have a plain command" },
  },
  async run({ app, args, argv, words, json, context }) {
    const task = await readTask(words, Boolean(args.fitness ?? args.tests ?? args.refactor));
    const interactive = canPrompt(app, json);
    const patterns = (given: unknown): string[] => ((given ?? []) as string[]).flatMap(listFlag);
    const raced = await forge(context, {
      task,
      taskClass: args.class,
      fitness: args.fitness?.trim() || undefined,
      holdout: args.holdout,
      setup: args.setup,
      starter: args.starter,
      all: Boolean(args.all),
      refactor: Boolean(args.refactor),
      protect: patterns(args.protect),
      allow: patterns(args.allow),
      fitnessTimeout: secondsFlag("fitness-timeout", args["fitness-timeout"]) ?? 0,
      tests: parseTests(args.tests),
      choose: (proposals) => chooseTests(app, context, proposals, args.yes ? "first" : interactive ? "ask" : "show"),
    });

    // A command to go on with cannot read the same stdin again.
    const piped = args.context === "-" ? context.options.notes : words[0] === "-" && task;
    const result = withNextCommands(
      raced,
      argv.map((word) => (word === "-" && piped) || word),
    );
    const text = forgeText(result, app.style);
    const offers = interactive && result.winner && !app.signal.aborted;
    const offer = offers ? await offerToApply(app, context, result, text) : undefined;
    const exit = offer?.failed ? Exit.no : (EXIT_FOR[result.outcome] ?? Exit.noVerdict);
    return { exit, json: result, text, rest: offer?.said };
  },
});

const SUBCOMMANDS = ["apply", "diff", "discard"];
/** One word, perhaps with a run's id. */
const COMMAND_LIKE = /^[a-z]+( (?=.*\d)[\da-f-]+)?$/;

/** The task. Any words would do as one, so two slips that would pay agents for nonsense are refused. */
export async function readTask(words: string[], hasCheck: boolean): Promise<string> {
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
