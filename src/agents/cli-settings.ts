import { readFileSync } from "node:fs";
import { parseEnv } from "node:util";
import * as v from "valibot";
import type { Env } from "../system/environment.ts";
import { shellWords } from "../system/shell-words.ts";
import type { Agent } from "./driver.ts";

/** A file that the CLI could not read either counts as empty. */
export function readOptional(path: string): string {
  try {
    return new TextDecoder().decode(readFileSync(path));
  } catch {
    return "";
  }
}

/** A CLI's own settings file; an absent one sets nothing. Undefined if it is broken, which the CLI will report. */
export function readSettings<Schema extends v.GenericSchema>(
  schema: Schema,
  path: string,
): v.InferOutput<Schema> | undefined {
  try {
    const text = readOptional(path);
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

/** The variables of several `.env` files. An earlier file wins. */
export function readEnvFiles(paths: string[]): Env {
  const texts = paths.toReversed().map(readOptional);
  return Object.assign({}, ...texts.map((text) => parseEnv(text)));
}

const name = v.optional(v.string());

/** The `settings.json` of Gemini CLI, or of its fork Qwen Code. */
export const GeminiSettings = v.object({
  security: v.optional(v.object({ auth: v.optional(v.object({ selectedType: name, apiKey: name })) })),
  model: v.fallback(v.optional(v.object({ name })), undefined),
  env: v.fallback(v.optional(v.record(v.string(), v.string())), undefined),
  modelProviders: v.fallback(
    v.optional(v.record(v.string(), v.array(v.object({ id: v.string(), envKey: name })))),
    undefined,
  ),
});
export type GeminiSettings = v.InferOutput<typeof GeminiSettings>;
