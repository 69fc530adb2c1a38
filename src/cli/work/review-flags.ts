import { existsSync } from "node:fs";
import type { ArgsDef, ParsedArgs } from "citty";
import type { Context } from "../../panel/run.ts";
import type { Input } from "../../review/documents.ts";
import { GodmodeError } from "../../system/errors.ts";
import { readInputText, typedPath } from "../../system/files.ts";
import { MODES } from "../../work/record.ts";
import type { PanelRequest, ReviewRequest } from "../../work/request.ts";
import { freeText } from "../asking.ts";
import { listFlag, numberFlag } from "../flags.ts";
import { readTarget, TARGET_FLAGS } from "../target-flags.ts";

export const TASK_ID_FLAG = {
  "task-id": { type: "string", valueHint: "ID", description: "Names the task; the branch by default" },
} as const satisfies ArgsDef;

export const PACK_FLAGS = {
  ...TARGET_FLAGS,
  mode: { type: "enum", options: [...MODES], default: "implement", description: "What kind of work this is" },
  task: { type: "string", valueHint: "TEXT", description: "What the change is meant to do; - reads stdin" },
  ...TASK_ID_FLAG,
  round: { type: "string", valueHint: "N", description: "The round's number; counted for you by default" },
  "diff-ref": { type: "string", valueHint: "REF", description: "Compare with this branch or commit" },
  "planning-doc": { type: "string", valueHint: "FILE", description: "The plan, or the diagnosis of a bug" },
  "failing-test": { type: "string", valueHint: "FILE", description: "The test that shows the bug" },
  "failing-test-output": { type: "string", valueHint: "FILE", description: "What that test prints" },
  "prior-rounds-file": { type: "string", valueHint: "FILE", description: "Your answers to the last round" },
  "extra-files": { type: "string", valueHint: "A,B", description: "More files to send whole" },
  out: { type: "string", valueHint: "DIR", description: "Also put the run's files here" },
} as const satisfies ArgsDef;

async function inputOf(typed: string, flag: string): Promise<Input> {
  return typed === "-" ? { text: await readInputText(typed, flag) } : { path: typed };
}

export async function reviewRequest(
  context: Context,
  args: ParsedArgs<typeof PACK_FLAGS>,
  words: string[],
): Promise<ReviewRequest> {
  // A plan has no diff, so it needs no base branch either.
  const fallback = { kind: args.mode === "plan" ? "uncommitted" : "since-base" } as const;
  if (args.mode === "plan" && (words.length > 0 || args.patch)) {
    const message = "--mode plan reviews a document, so it takes no target.";
    throw new GodmodeError("target.conflict", message, "Name the plan with --planning-doc FILE.");
  }
  const input = async (
    flag: "planning-doc" | "failing-test" | "failing-test-output" | "prior-rounds-file",
  ): Promise<Input | undefined> => (args[flag] ? inputOf(args[flag], `--${flag}`) : undefined);
  // The output is taken as a file or as the text itself; a lone word can only be meant as a path.
  const output = args["failing-test-output"] ?? "";
  const isText = /\s/.test(output) && !existsSync(typedPath(context, output));
  return {
    target: await readTarget(
      context,
      words,
      { patch: args.patch, base: args.base, diffRef: args["diff-ref"] },
      fallback,
    ),
    mode: args.mode,
    task: await freeText(args.task, "--task"),
    taskId: args["task-id"],
    round: numberFlag("round", args.round, { min: 1, max: 999 }),
    planningDoc: await input("planning-doc"),
    failingTest: await input("failing-test"),
    failingTestOutput: isText ? { text: output } : await input("failing-test-output"),
    priorRoundsFile: await input("prior-rounds-file"),
    extraFiles: await Promise.all(listFlag(args["extra-files"]).map((path) => inputOf(path, "--extra-files"))),
    context: context.options.notes,
  };
}

/** Who is asked. */
export const PANEL_FLAGS = {
  lineages: { type: "string", valueHint: "N", description: "How many lineages must agree: a number, or auto" },
  author: { type: "string", valueHint: "LINEAGE", description: "Who wrote the change; that lineage does not count" },
  "self-review": { type: "boolean", description: "Let the author's lineage count. The result is marked" },
  fresh: { type: "boolean", description: "Ask again, even where a stored reply fits" },
} as const satisfies ArgsDef;

export function panelRequest(args: ParsedArgs<typeof PANEL_FLAGS>): PanelRequest {
  return {
    lineages:
      args.lineages?.toLowerCase() === "auto" ? "auto" : numberFlag("lineages", args.lineages, { min: 1, max: 20 }),
    author: args.author,
    selfReview: Boolean(args["self-review"]),
    fresh: Boolean(args.fresh),
  };
}
