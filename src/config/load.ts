import { existsSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { GodmodeError } from "../system/errors.ts";
import { readInputText } from "../system/files.ts";
import type { Paths } from "../system/paths.ts";
import { type Document, parseDocument } from "./document.ts";
import { Config, ProjectConfig, UserConfig } from "./schema.ts";
import { expandHomes } from "./shape.ts";
import { validate } from "./validate.ts";

export const PROJECT_CONFIG_PATH = ".godmode/config.json";

export function userConfigPath(paths: Paths): string {
  return join(paths.config, "config.json");
}

/** A file that does not exist reads as an empty one. */
export async function readDocument(path: string): Promise<Document> {
  return parseDocument(existsSync(path) ? await readInputText(path, "the config file") : "", path);
}

export async function loadUserConfig(paths: Paths): Promise<UserConfig> {
  return expandHomes(UserConfig, validate(UserConfig, await readDocument(userConfigPath(paths))), paths.home);
}

/** With a fault, `settings` holds those that are sound. `source` names the file in messages. */
export function readProjectConfig(text: string, source: string): { settings: ProjectConfig; fault?: GodmodeError } {
  let written: unknown = {};
  try {
    const document = parseDocument(text, source);
    written = document.value;
    return { settings: validate(ProjectConfig, document) };
  } catch (error) {
    if (!(error instanceof GodmodeError)) throw error;
    const sound = Object.entries(written as object).filter(([key, value]) => v.is(ProjectConfig, { [key]: value }));
    return { settings: v.parse(ProjectConfig, Object.fromEntries(sound)), fault: error };
  }
}

export function effectiveConfig(user: UserConfig, project: ProjectConfig = {}): Config {
  const exclude = [...(user.exclude ?? []), ...(project.exclude ?? [])];
  const dismissals = [...(user.dismissals ?? []), ...(project.dismissals ?? [])];
  const agents = Object.entries(user.agents ?? {}).map(([name, { disabled_until, ...agent }]) => {
    const isOut = !agent.disabled && Date.parse(disabled_until ?? "") > Date.now();
    return [name, isOut ? { ...agent, disabled: true, disabled_until } : agent];
  });
  return { ...v.parse(Config, {}), ...user, ...project, exclude, dismissals, agents: Object.fromEntries(agents) };
}

/** The settings as they stand on disk. `root` is the top of the project, if there is one. */
export async function loadWorkingConfig(paths: Paths, root?: string): Promise<Config> {
  const project = root ? validate(ProjectConfig, await readDocument(join(root, PROJECT_CONFIG_PATH))) : {};
  return effectiveConfig(await loadUserConfig(paths), project);
}
