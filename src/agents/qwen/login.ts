import { join } from "node:path";
import type { Env } from "../../system/environment.ts";
import { expandHome, resolvePaths } from "../../system/paths.ts";
import { GeminiSettings, readEnvFiles, readSettings } from "../cli-settings.ts";
import type { Launch, Login } from "../driver.ts";

const OWN_SERVICE = "qwen-oauth";
/** Qwen's own service calls it "coder-model", which names no family. */
const OWN_MODEL = "qwen-coder-model";
const WITHDRAWN = "Qwen OAuth has been discontinued. Choose a Coding Plan or an API key with /auth.";

/** How the variables of each way to log in begin. */
const PREFIXES: Record<string, string> = {
  openai: "OPENAI",
  anthropic: "ANTHROPIC",
  gemini: "GEMINI",
  "vertex-ai": "GOOGLE",
};

interface SetUp {
  login: Login;
  model?: string;
}

/** With none chosen in its settings, Qwen takes the first way to log in whose variables are all set. */
function impliedMethod(env: Env): string | undefined {
  if (env.QWEN_OAUTH) return OWN_SERVICE;
  if (env.OPENAI_API_KEY && env.OPENAI_BASE_URL && (env.OPENAI_MODEL || env.QWEN_MODEL)) return "openai";
  if (env.GEMINI_API_KEY && env.GEMINI_MODEL) return "gemini";
  if ((env.GOOGLE_API_KEY || env.GOOGLE_CLOUD_PROJECT) && env.GOOGLE_MODEL) return "vertex-ai";
  return env.ANTHROPIC_API_KEY && env.ANTHROPIC_BASE_URL && env.ANTHROPIC_MODEL ? "anthropic" : undefined;
}

function readSetUp(env: Env, chosenModel?: string): SetUp {
  const { home } = resolvePaths(env);
  const folder = env.QWEN_HOME ? expandHome(env.QWEN_HOME, home) : join(home, ".qwen");
  const settings = readSettings(GeminiSettings, join(folder, "settings.json"));
  if (!settings) return { login: { state: "unknown" } };
  const saved = readEnvFiles([join(folder, ".env"), join(home, ".qwen/.env"), join(home, ".env")]);
  const variables = { ...settings.env, ...saved, ...env };

  const auth = settings.security?.auth;
  const method = auth?.selectedType ?? impliedMethod(variables);
  if (!method) return { login: { state: "no" } };
  if (method === OWN_SERVICE) return { login: { state: "no", withdrawn: WITHDRAWN }, model: OWN_MODEL };

  const prefix = PREFIXES[method];
  const model = chosenModel || settings.model?.name || variables[`${prefix}_MODEL`] || variables.QWEN_MODEL;
  const keyName = settings.modelProviders?.[method]?.find(({ id }) => id === model)?.envKey ?? `${prefix}_API_KEY`;
  if (variables[keyName]) return { login: { state: "yes", billedKey: keyName }, model };
  return { login: { state: auth?.apiKey ? "yes" : "unknown" }, model };
}

export async function checkLogin({ env, agent }: Launch): Promise<Login> {
  return readSetUp(env, agent.model).login;
}

export async function configuredModel({ env }: Launch): Promise<string | undefined> {
  return readSetUp(env).model;
}

/** From an id such as `$runtime|openai|kimi-k2(openai)`. */
export function modelName(id: string): string {
  return id.endsWith(`(${OWN_SERVICE})`) ? OWN_MODEL : id.replace(/^\$runtime\|[^|]*\||\([\w-]+\)$/g, "");
}
