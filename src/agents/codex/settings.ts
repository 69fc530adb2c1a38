import { realpathSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import type { Env } from "../../system/environment.ts";
import { resolvePaths } from "../../system/paths.ts";
import { readSettings } from "../cli-settings.ts";
import type { Launch } from "../driver.ts";

export const program = "codex";

const text = v.optional(v.string());
const Provider = v.object({ env_key: text, requires_openai_auth: v.optional(v.boolean()) });

const Config = v.object({
  model: text,
  model_provider: text,
  openai_base_url: text,
  cli_auth_credentials_store: text,
  model_providers: v.optional(v.record(v.string(), Provider)),
  mcp_servers: v.optional(v.record(v.string(), v.unknown())),
});

export interface CodexSettings {
  model?: string;
  /** Absent for OpenAI's own service. */
  provider?: v.InferOutput<typeof Provider>;
  redirected: boolean;
  usesKeyring: boolean;
  mcpServers: string[];
}

export function codexHome(env: Env): string {
  return env.CODEX_HOME || join(resolvePaths(env).home, ".codex");
}

export function readCodexSettings({ env }: Pick<Launch, "env">): CodexSettings {
  const config = readSettings(Config, join(codexHome(env), "config.toml"));
  const provider = config?.model_provider ?? "openai";
  return {
    model: config?.model,
    provider: provider === "openai" ? undefined : (config?.model_providers?.[provider] ?? {}),
    redirected: provider !== "openai" || Boolean(config?.openai_base_url || env.OPENAI_BASE_URL),
    usesKeyring: ["keyring", "auto"].includes(config?.cli_auth_credentials_store ?? ""),
    mcpServers: Object.keys(config?.mcp_servers ?? {}),
  };
}

/** A JSON string is a TOML string too. */
export const quoted = (text: string): string => JSON.stringify(text);

export const overrides = (settings: string[]): string[] => settings.flatMap((setting) => ["-c", setting]);

export function isolationFlags({ cwd, agent, env }: Pick<Launch, "cwd" | "agent" | "env">): string[] {
  const { mcpServers } = readCodexSettings({ env });
  return overrides([
    "approval_policy=never",
    // Only this inline form works; with a dotted key, Codex would still load the folder's own config.
    `projects={${quoted(realpathSync(cwd))}={trust_level="untrusted"}}`,
    // The user's MCP servers run outside the sandbox, and can only be turned off by name.
    `mcp_servers={${mcpServers.map((name) => `${quoted(name)}={enabled=false}`).join(",")}}`,
    "features.apps=false",
    "skills.include_instructions=false",
    "web_search=disabled",
    ...(agent.effort ? [`model_reasoning_effort=${quoted(agent.effort)}`] : []),
  ]);
}
