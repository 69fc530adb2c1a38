import type { ArgsDef, ParsedArgs } from "citty";
import type { Session } from "../panel/session.ts";
import { liveProgress, plainProgress } from "../report/progress.ts";
import { openDatabase } from "../store/database.ts";
import { beginRun, type OpenRun } from "../store/runs.ts";
import { Exit } from "../system/errors.ts";
import { readInputText, typedPath } from "../system/files.ts";
import type { App } from "./app.ts";
import { type Command, command, type Invocation, type Output } from "./command.ts";
import { failureOutput } from "./failure.ts";
import { secondsFlag } from "./flags.ts";

export const CONTEXT_FLAGS = {
  context: {
    type: "string",
    valueHint: "TEXT",
    description: "What you or your coding tool know about this; - reads stdin",
  },
  "context-file": { type: "string", valueHint: "FILE", description: "The same, from a file" },
} as const satisfies ArgsDef;

const ASKING_FLAGS = {
  agents: { type: "string", valueHint: "A,B", description: "Ask exactly these agents: names, or CLI:MODEL" },
  timeout: { type: "string", valueHint: "SECONDS", description: "The limit for each turn; 0 for none" },
  ...CONTEXT_FLAGS,
} as const satisfies ArgsDef;

/** Free text as typed, or stdin for `-`. */
export async function freeText(typed: string | undefined, what: string): Promise<string> {
  return (typed === "-" ? await readInputText("-", what) : (typed ?? "")).trim();
}

async function contextOf(app: App, args: ParsedArgs<typeof CONTEXT_FLAGS>): Promise<string> {
  const file = args["context-file"];
  const filed = file ? await readInputText(file === "-" ? file : typedPath(app, file), "--context-file") : "";
  return [await freeText(args.context, "--context"), filed.trim()].filter(Boolean).join("\n\n");
}

function interrupted(output: Output, app: App): Output {
  if (output.failed) return failureOutput(app.signal.reason, app.progressStyle);
  const text = `Interrupted. What had arrived is kept.\n\n${output.text}`;
  return { exit: Exit.interrupted, json: { ...output.json, interrupted: true }, text };
}

interface AskingCommand<Args extends ArgsDef> extends Omit<Command<Args>, "run"> {
  /** The command's name, as it is stored with the run. */
  kind: string;
  run(invocation: Invocation<Args> & { session: Session }): Promise<Output>;
}

/** A command with a progress display, and a run that records how it ended. */
export function recordedCommand<const Args extends ArgsDef>({ kind, ...definition }: AskingCommand<Args>): Command {
  return command<Args>({
    ...definition,
    async run(invocation) {
      const { app, json } = invocation;
      const args = invocation.args as unknown as ParsedArgs<typeof ASKING_FLAGS>;
      const timeout = secondsFlag("timeout", args.timeout);
      const context = await contextOf(app, args);
      const db = openDatabase(app.paths);
      const progress = app.live ? await liveProgress(app.progressStyle) : plainProgress(app.log);
      let run: OpenRun | undefined;
      const session: Session = {
        ...{ ...app, db, progress, timeout, context, agents: args.agents },
        async beginRun(about) {
          run = beginRun(db, app.paths, { ...about, kind });
          return run;
        },
      };

      const ended = await definition
        .run({ ...invocation, session })
        .catch((error) => failureOutput(error, app.progressStyle))
        .finally(progress.stop);
      const output = app.signal.aborted ? interrupted(ended, app) : ended;
      run?.finish({ ...output, asJson: json });
      return output;
    },
  });
}

/** A recorded command that asks agents, with the flags that all of those share. */
export function askingCommand<const Args extends ArgsDef>(definition: AskingCommand<Args>): Command {
  return recordedCommand({ ...definition, args: { ...definition.args, ...ASKING_FLAGS } });
}
