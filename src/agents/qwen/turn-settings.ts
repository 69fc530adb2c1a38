import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Env } from "../../system/environment.ts";
import { writeJsonFile } from "../../system/files.ts";
import { readOptional } from "../cli-settings.ts";
import type { Launch } from "../driver.ts";

const SYSTEM_FILE =
  process.platform === "darwin"
    ? "/Library/Application Support/QwenCode/settings.json"
    : "/etc/qwen-code/settings.json";

const section = v.optional(v.looseObject({}), {});
const SystemSettings = v.looseObject({ security: section, model: section });

/**
 * Settings that have no flag, in a copy of the machine's own, which outrank the user's.
 * Returns the variables that point Qwen at them.
 */
export async function writeTurnSettings({ agent, cwd, env, scratch }: Launch): Promise<Env> {
  const original = env.QWEN_CODE_SYSTEM_SETTINGS_PATH || SYSTEM_FILE;
  const system = v.parse(SystemSettings, Bun.JSONC.parse((await readOptional(original)) || "{}"));
  const settings = join(scratch, "settings.json");
  const trust = join(scratch, "trust.json");
  writeJsonFile(settings, {
    ...system,
    // In a folder that it does not trust, Qwen loads no `.env` but the user's own.
    security: { ...system.security, folderTrust: { enabled: true } },
    model: agent.effort ? { ...system.model, reasoningEffort: agent.effort } : system.model,
  });
  writeJsonFile(trust, { [realpathSync(cwd)]: "DO_NOT_TRUST" });
  return {
    QWEN_CODE_SYSTEM_SETTINGS_PATH: settings,
    QWEN_CODE_SYSTEM_DEFAULTS_PATH:
      env.QWEN_CODE_SYSTEM_DEFAULTS_PATH || join(dirname(original), "system-defaults.json"),
    QWEN_CODE_TRUSTED_FOLDERS_PATH: trust,
  };
}
