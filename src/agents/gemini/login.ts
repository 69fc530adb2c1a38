import { existsSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Env } from "../../system/environment.ts";
import { resolvePaths } from "../../system/paths.ts";
import { GeminiSettings, readEnvFiles, readSettings } from "../cli-settings.ts";
import type { Launch, Login } from "../driver.ts";

const WITHDRAWN =
  "Google no longer serves free, Pro or Ultra accounts through Gemini CLI. Choose an API key with /auth, or install agy.";

function homeOf(env: Env): string {
  return env.GEMINI_CLI_HOME || resolvePaths(env).home;
}

function envFilesIn(folder: string): string[] {
  return [join(folder, ".env"), join(folder, ".gemini/.env")];
}

function readSetUp(env: Env): { settings: GeminiSettings | undefined; variables: Env } {
  const home = homeOf(env);
  const settings = readSettings(GeminiSettings, join(home, ".gemini/settings.json"));
  return { settings, variables: { ...readEnvFiles(envFilesIn(home)), ...env } };
}

/**
 * Gemini loads the nearest `.env` above its folder in place of the user's own, but a variable that is set wins.
 * So what such a file names is set to the user's value, or to nothing.
 */
export function overrideStrayEnvFiles({ cwd, env }: Pick<Launch, "cwd" | "env">): Env {
  const home = homeOf(env);
  const own = new Set([home, resolvePaths(env).home].filter(existsSync).map((folder) => realpathSync(folder)));
  const folders = [realpathSync(cwd)];
  for (const folder of folders) if (folder !== dirname(folder)) folders.push(dirname(folder));
  const strays = folders.flatMap((folder) => (own.has(folder) ? [] : envFilesIn(folder))).filter(existsSync);
  if (strays.length === 0) return {};
  const blanks = Object.keys(readEnvFiles(strays)).map((name) => [name, ""]);
  return { ...Object.fromEntries(blanks), ...readEnvFiles(envFilesIn(home)), ...env };
}

export async function checkLogin({ env }: Launch): Promise<Login> {
  const { settings, variables } = readSetUp(env);
  if (!settings) return { state: "unknown" };
  const method = settings.security?.auth?.selectedType;
  if ((method ?? (variables.GOOGLE_GENAI_USE_GCA === "true" && "oauth-personal")) === "oauth-personal") {
    // A Code Assist licence, which still signs in this way, belongs to a project.
    if (!variables.GOOGLE_CLOUD_PROJECT && !variables.GOOGLE_CLOUD_PROJECT_ID)
      return { state: "no", withdrawn: WITHDRAWN };
    // The token may also be in the system's keychain.
    return { state: existsSync(join(homeOf(env), ".gemini/oauth_creds.json")) ? "yes" : "unknown" };
  }
  const usesVertex = method ? method === "vertex-ai" : variables.GOOGLE_GENAI_USE_VERTEXAI === "true";
  const keyName = usesVertex ? "GOOGLE_API_KEY" : "GEMINI_API_KEY";
  const usesKey = usesVertex || !method || method === "gemini-api-key";
  if (usesKey && variables[keyName]) return { state: "yes", billedKey: keyName };
  // A gateway may need no key.
  const mayWork = method || usesVertex || variables.GOOGLE_GEMINI_BASE_URL;
  return { state: mayWork ? "unknown" : "no" };
}

export async function configuredModel({ env }: Launch): Promise<string | undefined> {
  const { settings, variables } = readSetUp(env);
  return variables.GEMINI_MODEL || settings?.model?.name;
}

export async function isRedirected({ env }: Launch): Promise<boolean> {
  return Boolean(readSetUp(env).variables.GOOGLE_GEMINI_BASE_URL);
}
