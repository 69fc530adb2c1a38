import { join } from "node:path";
import * as v from "valibot";
import { resolvePaths } from "../../system/paths.ts";
import { readSettings } from "../cli-settings.ts";
import type { Launch } from "../driver.ts";

const text = v.optional(v.string());
const Provider = v.object({ env_key: text, requires_openai_auth: v.optional(v.boolean()) });

const Config = v.object({
  model: text,
  model_provider: text,
  model_providers: v.optional(v.record(v.string(), Provider)),
  mcp_servers: v.optional(v.record(v.string(), v.unknown())),
});

export interface CodexSettings {
  model?: string;
  /** Absent for OpenAI's own service. */
  provider?: v.InferOutput<typeof Provider>;
  mcpServers: string[];
}

export async function readCodexSettings({ env }: Launch): Promise<CodexSettings> {
  const folder = env.CODEX_HOME || join(resolvePaths(env).home, ".codex");
  const config = await readSettings(Config, join(folder, "config.toml"));
  const provider = config?.model_provider ?? "openai";
  return {
    model: config?.model,
    provider: provider === "openai" ? undefined : (config?.model_providers?.[provider] ?? {}),
    mcpServers: Object.keys(config?.mcp_servers ?? {}),
  };
}
