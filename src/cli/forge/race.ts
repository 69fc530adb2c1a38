import type { ParsedArgs } from "citty";
import { applyPatch, choosePatch } from "../../forge/apply.ts";
import type { CheckOptions } from "../../forge/race-config.ts";
import type { ForgeResult } from "../../forge/result.ts";
import type { Context } from "../../panel/run.ts";
import { TASK_CLASSES, type TaskClass } from "../../ratings/task-class.ts";
import { openRepo } from "../../repo/open.ts";
import { forgeText } from "../../report/forge.ts";
import { counted } from "../../report/text.ts";
import { Exit, type ExitCode } from "../../system/errors.ts";
import { BUDGET_FLAG } from "../asking.ts";
import type { App, Output } from "../command.ts";
import { failureOutput } from "../failure.ts";
import { listFlag, secondsFlag } from "../flags.ts";
import { canPrompt, promptLine } from "../stdin.ts";

/** Those that `forge` and `forge judge` share. */
export const CHECK_FLAGS = {
  setup: {
    type: "string",
    valueHint: "COMMAND",
    description: "Installs dependencies in each copy; a race then copies none of yours",
  },
  "fitness-timeout": {
    type: "string",
    valueHint: "SECONDS",
    description: "The limit for fitness, the holdout and set-up; 300 by default",
  },
  protect: {
    type: "string",
    multiple: true,
    valueHint: "PATHS",
    description: "More files to put back before fitness runs",
  },
  allow: { type: "string", multiple: true, valueHint: "PATHS", description: "Protected files that a patch may change" },
  class: {
    type: "enum",
    options: [...TASK_CLASSES] as TaskClass[],
    description: "The kind of task, for ratings; with test, a patch of only tests may win",
  },
  sandbox: { type: "boolean", default: true, description: "Run the code that models wrote with all your rights" },
  ...BUDGET_FLAG,
} as const;

export function checkOptions(args: Pick<ParsedArgs<typeof CHECK_FLAGS>, keyof typeof CHECK_FLAGS>): CheckOptions {
  const patterns = (given: unknown): string[] => ((given ?? []) as string[]).flatMap(listFlag);
  return {
    setup: args.setup,
    fitnessTimeout: secondsFlag("fitness-timeout", args["fitness-timeout"]),
    protect: patterns(args.protect),
    allow: patterns(args.allow),
    taskClass: args.class,
    sandbox: args.sandbox,
  };
}

function exitOf({ outcome, winner, unreviewed, results }: ForgeResult): ExitCode {
  if (winner && !unreviewed && !results[winner]?.doubt) return Exit.yes;
  return outcome === "all_failed" ? Exit.no : Exit.noVerdict;
}

/** On a terminal, shows the scoreboard first and offers to apply the winner. */
export async function raceOutput(app: App, { progress }: Context, result: ForgeResult, json: boolean): Promise<Output> {
  const output = { exit: exitOf(result), json: result, text: forgeText(result, app.style) };
  if (!canPrompt(app, json) || !result.winner || app.signal.aborted) return output;
  progress.clear();
  progress.scene(output.text);
  const question = `Apply the ${result.unreviewed ? "unreviewed" : "winning"} patch to your files? [y/N] `;
  if (!/^y(es)?$/i.test(await promptLine(app, question))) return { ...output, rest: "Not applied." };
  return applyPatch(await openRepo(app), choosePatch(result, undefined)).then(
    (files) => ({ ...output, rest: `Applied to ${counted(files.length, "file")}.` }),
    (error: unknown) => ({ ...output, exit: Exit.no, rest: failureOutput(error, app.style).text }),
  );
}
