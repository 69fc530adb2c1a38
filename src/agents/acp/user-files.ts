import { parseEnv } from "node:util";
import * as v from "valibot";
import type { Env } from "../../system/environment.ts";
import { readOptional } from "../cli-settings.ts";

/** The variables of several `.env` files. An earlier file wins. */
export async function readEnvFiles(paths: string[]): Promise<Env> {
  const texts = await Promise.all(paths.toReversed().map(readOptional));
  return Object.assign({}, ...texts.map((text) => parseEnv(text)));
}

const name = v.optional(v.string());

/** The `settings.json` of Gemini CLI, or of its fork Qwen Code. */
export const CliSettings = v.object({
  security: v.optional(v.object({ auth: v.optional(v.object({ selectedType: name, apiKey: name })) })),
  model: v.fallback(v.optional(v.object({ name })), undefined),
  env: v.fallback(v.optional(v.record(v.string(), v.string())), undefined),
  modelProviders: v.fallback(
    v.optional(v.record(v.string(), v.array(v.object({ id: v.string(), envKey: name })))),
    undefined,
  ),
});
export type CliSettings = v.InferOutput<typeof CliSettings>;
