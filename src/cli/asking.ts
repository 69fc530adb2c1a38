import type { ArgsDef, ParsedArgs } from "citty";
import { type Context, type RunSetup, withRun } from "../panel/run.ts";
import { liveProgress, plainProgress } from "../report/progress.ts";
import type { RunFolder, RunKind } from "../store/runs.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { readInputText, typedPath } from "../system/files.ts";
import type { App } from "./command.ts";
import { type Command, command, type Invocation, type Output } from "./command.ts";
import { callerOf, detach } from "./detach.ts";
import { failureOutput } from "./failure.ts";
import { numberFlag, secondsFlag } from "./flags.ts";
import { type FORMAT_FLAG, inFormat } from "./format.ts";
import { refuseCodexSandbox } from "./host-sandbox.ts";
import { canPrompt, promptLine } from "./stdin.ts";

export const CONTEXT_FLAGS = {
  context: {
    type: "string",
    valueHint: "TEXT",
    description: "What you or your coding tool know about this; - reads stdin",
  },
  "context-file": { type: "string", valueHint: "FILE", description: "The same, from a file" },
} as const satisfies ArgsDef;

export const ASKING_FLAGS = {
  agents: {
    type: "string",
    alias: "engines",
    valueHint: "A,B",
    description: "Ask exactly these agents: names, or CLI:MODEL",
  },
  timeout: { type: "string", valueHint: "SECONDS", description: "The limit for each turn; 0 for none" },
  tmux: { type: "boolean", description: "Ask the agents in their tmux panes, where you can watch them" },
  async: { type: "boolean", description: "Go on in the background; godmode runs wait gets the result" },
  ...CONTEXT_FLAGS,
} as const satisfies ArgsDef;

export const BUDGET_FLAG = {
  budget: {
    type: "string",
    valueHint: "TOKENS",
    description: 'The most input tokens to send; "budget" in config by default',
  },
} as const satisfies ArgsDef;

export const AGENT_ARGUMENT = {
  agent: { type: "positional", required: true, description: "A name, or CLI:MODEL" },
} as const satisfies ArgsDef;

/** Free text as typed, or stdin for `-`. */
export async function freeText(typed: string | undefined, what: string): Promise<string> {
  return (typed === "-" ? await readInputText("-", what) : (typed ?? "")).trim();
}

export async function requireText(words: string[], what: string): Promise<string> {
  const text = await freeText(words.join(" "), what);
  if (!text)
    throw new GodmodeError("usage.missing_argument", `${what} is empty.`, "Give it in quotes, or as - to read stdin.");
  return text;
}

export async function contextOf(app: App, args: ParsedArgs<typeof CONTEXT_FLAGS>): Promise<string> {
  const file = args["context-file"];
  const filed = file ? await readInputText(file === "-" ? file : typedPath(app, file), "--context-file") : "";
  return [await freeText(args.context, "--context"), filed.trim()].filter(Boolean).join("\n\n");
}

function interrupted(output: Output, app: App): Output {
  if (output.failed) return failureOutput(app.signal.reason, app.progressStyle);
  const [text = "", rest] = [output.text, output.rest ?? output.text].map(
    (part) => `Interrupted. What had arrived is kept.\n\n${part}`,
  );
  return { ...output, exit: Exit.interrupted, json: { ...output.json, interrupted: true }, text, rest };
}

interface AskingCommand<Args extends ArgsDef> extends Omit<Command<Args>, "run"> {
  kind: RunKind;
  /** It reads piped input that no argument names. */
  takesStdin?: boolean;
  /** In place of the shared flags, for a long command that asks nobody. */
  sharedFlags?: ArgsDef;
  run(invocation: Invocation<Args> & { context: Context }): Promise<Output>;
}

function sharedArgs({
  args,
}: {
  args: unknown;
}): ParsedArgs<typeof ASKING_FLAGS & typeof BUDGET_FLAG & typeof FORMAT_FLAG> {
  return args as ParsedArgs<typeof ASKING_FLAGS & typeof BUDGET_FLAG & typeof FORMAT_FLAG>;
}

async function record<Args extends ArgsDef>(
  definition: AskingCommand<Args>,
  invocation: Invocation<Args>,
  onStart?: (run: RunFolder) => Promise<void>,
): Promise<Output> {
  const { app, json } = invocation;
  const args = sharedArgs(invocation);
  const timeout = secondsFlag("timeout", args.timeout);
  const budget = numberFlag("budget", args.budget, { min: 1, max: Number.MAX_SAFE_INTEGER });
  const notes = await contextOf(app, args);
  const progress = app.live ? await liveProgress(app.progressStyle) : plainProgress(app.log);
  async function confirm(question: string): Promise<boolean> {
    progress.clear();
    return /^y(es)?$/i.test(await promptLine(app, `${question} [y/N] `));
  }
  const setup: RunSetup<Output> = {
    kind: definition.kind,
    options: {
      agents: args.agents,
      tmux: args.tmux,
      timeout,
      notes,
      budget,
      confirm: canPrompt(app, json) ? confirm : undefined,
    },
    progress,
    onStart,
    stored: (output) => ({ ...output, report: undefined, rest: undefined, asJson: json }),
  };
  return withRun(app, setup, async (context) => {
    const ended = await definition
      .run({ ...invocation, context })
      .catch((error) => failureOutput(error, app.progressStyle))
      .finally(progress.stop);
    return inFormat(app, app.signal.aborted ? interrupted(ended, app) : ended, args.format);
  }).finally(progress.stop);
}

/** A command with a progress display, and a run that records how it ended. */
export function recordedCommand<const Args extends ArgsDef>(definition: AskingCommand<Args>): Command {
  return command<Args>({ ...definition, run: (invocation) => record(definition, invocation) });
}

/** A recorded command that asks agents, with the flags that all of those share. It obeys `FORMAT_FLAG` if it has it. */
export function askingCommand<const Args extends ArgsDef>(definition: AskingCommand<Args>): Command {
  return command<Args>({
    ...definition,
    args: { ...definition.args, ...(definition.sharedFlags ?? ASKING_FLAGS) },
    async run(invocation) {
      const args = sharedArgs(invocation);
      const caller = callerOf(invocation.app);
      const app = caller?.app ?? invocation.app;
      async function start(): Promise<Output> {
        refuseCodexSandbox(app);
        if (args.async && !caller) return detach(app, invocation.argv, Boolean(definition.takesStdin));
        return record(definition, { ...invocation, app }, caller?.begun);
      }
      const output = await start().catch((error) =>
        inFormat(app, failureOutput(error, app.progressStyle), args.format),
      );
      return caller ? caller.ended(output) : output;
    },
  });
}
