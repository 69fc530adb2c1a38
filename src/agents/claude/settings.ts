import { join } from "node:path";
import * as v from "valibot";
import { writeJsonFile } from "../../system/files.ts";
import { resolvePaths } from "../../system/paths.ts";
import { readSettings } from "../cli-settings.ts";
import type { Launch, Turn } from "../driver.ts";

export const program = "claude";

const text = v.optional(v.string());

/** The settings that say how to reach a model. Permissions, hooks and plugins are left behind. */
const Connection = v.object({
  model: text,
  effortLevel: text,
  apiKeyHelper: text,
  awsAuthRefresh: text,
  awsCredentialExport: text,
  gcpAuthRefresh: text,
  proxyAuthHelper: text,
  modelOverrides: v.optional(v.record(v.string(), v.string())),
  env: v.optional(v.record(v.string(), v.pipe(v.unknown(), v.transform(String))), {}),
});
type Connection = v.InferOutput<typeof Connection>;

export const FIXED_ENV = {
  // Otherwise an `@path` in the prompt inlines that file.
  CLAUDE_CODE_DISABLE_ATTACHMENTS: "1",
  CLAUDE_CODE_DISABLE_GIT_INSTRUCTIONS: "1",
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: "1",
  // Four retries take about 8 s; the default ten take three minutes.
  CLAUDE_CODE_MAX_RETRIES: "4",
};

/** After a compaction a reader would answer from a summary of the pack. */
export const READER_ENV = { DISABLE_COMPACT: "1" };

export function readConnection({ agent, env }: Pick<Launch, "agent" | "env">): Connection {
  const folder = env.CLAUDE_CONFIG_DIR || join(resolvePaths(env).home, ".claude");
  const settings = readSettings(Connection, join(folder, "settings.json"));
  // Claude Code lets its settings beat the environment, but the agent's own variables are the more specific.
  const variables = Object.entries(settings?.env ?? {}).filter(([name]) => agent.env?.[name] === undefined);
  return { ...settings, env: { ...Object.fromEntries(variables), ...FIXED_ENV } };
}

/** `--restricted` ignores the user's settings.json, and with it a login or model kept there. This hands those back. */
export function isolationFlags(turn: Turn): string[] {
  const path = join(turn.scratch, "claude-settings.json");
  const connection = readConnection(turn);
  writeJsonFile(path, { ...connection, env: { ...connection.env, ...(turn.access === "read" && READER_ENV) } });
  return ["--safe-mode", "--restricted", "--settings", path];
}

export async function configuredModel(launch: Launch): Promise<string | undefined> {
  const settings = readConnection(launch);
  const env = { ...launch.env, ...settings.env };
  const named = env.ANTHROPIC_MODEL || settings.model;
  // Other vendors' models are put behind the aliases; with no model named, Claude Code uses `opus`.
  const alias = /^(opus|sonnet|haiku)(\[1m\])?$/.exec(!named || named === "default" ? "opus" : named)?.[1];
  return (alias && env[`ANTHROPIC_DEFAULT_${alias.toUpperCase()}_MODEL`]) || (named === "default" ? undefined : named);
}

export async function isRedirected(launch: Launch): Promise<boolean> {
  const { ANTHROPIC_BASE_URL: url } = { ...launch.env, ...readConnection(launch).env };
  return Boolean(url) && URL.parse(url ?? "")?.hostname !== "api.anthropic.com";
}
