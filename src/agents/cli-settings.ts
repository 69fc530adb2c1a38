import * as v from "valibot";
import { shellWords } from "../system/shell-words.ts";
import type { Agent } from "./driver.ts";

/** A file that the CLI could not read either counts as empty. */
export function readOptional(path: string): Promise<string> {
  return Bun.file(path)
    .text()
    .catch(() => "");
}

/** A CLI's own settings file; an absent one sets nothing. Undefined if it is broken, which the CLI will report. */
export async function readSettings<Schema extends v.GenericSchema>(
  schema: Schema,
  path: string,
): Promise<v.InferOutput<Schema> | undefined> {
  try {
    const text = await readOptional(path);
    return v.parse(schema, path.endsWith(".toml") ? Bun.TOML.parse(text) : Bun.JSONC.parse(text || "{}"));
  } catch {
    return undefined;
  }
}

/** A command line to type, led by those of the agent's variables that choose its account. */
export function commandLine(agent: Agent, accountVariables: string[], program: string, args: string[]): string {
  const assignments = accountVariables.flatMap((name) => {
    const value = agent.env?.[name];
    return value ? [`${name}=${shellWord(value)}`] : [];
  });
  return [...assignments, ...(agent.command ?? [program]).map(shellWord), ...args].join(" ");
}

/** Quoted if need be, except for a leading home folder, which the shell must expand. */
function shellWord(word: string): string {
  const [, home = "", rest = ""] = /^(~\/|\$HOME\/|\$\{HOME\}\/)?(.*)$/s.exec(word) ?? [];
  return home + (rest && shellWords([rest]));
}
