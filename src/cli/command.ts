import type { ArgsDef, ParsedArgs } from "citty";
import type { Report } from "../report/report.ts";
import type { Style } from "../report/style.ts";
import type { ExitCode } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";

export interface Output {
  /** Always stated: a command must not say yes by leaving it out. */
  exit: ExitCode;
  json: object;
  text: string;
  /** What is left to print, when the start of `text` was shown as it came. */
  rest?: string;
  /** What `--format` renders. */
  report?: Report;
  /** The text reports an error, so it goes to stderr. */
  failed?: boolean;
  /** Print the JSON whatever the flags, as the run being replayed did. */
  asJson?: boolean;
  /** The text is workflow commands of our own, with all else in it escaped. */
  annotations?: boolean;
}

export interface Invocation<Args extends ArgsDef> {
  app: App;
  args: ParsedArgs<Args>;
  /** Every positional word. */
  words: string[];
  /** The whole command line, after the program's name. */
  argv: string[];
  json: boolean;
}

export interface Command<Args extends ArgsDef = ArgsDef> {
  /** The first opens the help. */
  examples: string[];
  args: Args;
  /** The last positional takes all remaining words. */
  variadic?: boolean;
  /** Another program calls it unasked, so inside one of godmode's own agents it does nothing, and is not refused. */
  isHook?: boolean;
  run(invocation: Invocation<Args>): Promise<Output>;
}

export function command<const Args extends ArgsDef>(definition: Command<Args>): Command {
  return definition as unknown as Command;
}

export interface App extends Machine {
  /** For results, on stdout. */
  style: Style;
  /** For progress, on stderr. */
  progressStyle: Style;
  /** Whether stderr is a terminal that can be redrawn. */
  live: boolean;
  /** Writes to stderr. */
  log(text: string): void;
  /** Writes to stdout ahead of the result, in order with `log`. */
  print(content: string | Uint8Array): void;
}
