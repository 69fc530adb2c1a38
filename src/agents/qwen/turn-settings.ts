import { realpathSync } from "node:fs";
import { dirname, join } from "node:path";
import * as v from "valibot";
import type { Env } from "../../system/environment.ts";
import { writeJsonFile } from "../../system/files.ts";
import { readOptional } from "../cli-settings.ts";
import type { Agent, Launch, Turn } from "../driver.ts";

const SYSTEM_FILE =
  process.platform === "darwin"
    ? "/Library/Application Support/QwenCode/settings.json"
    : "/etc/qwen-code/settings.json";

const EDIT_TOOLS = ["edit", "write_file"];
/** Several of these act without asking: the shell runs `cat` on any file, and `enter_worktree` makes a branch. */
const NEVER_OFFERED = [
  "run_shell_command",
  "monitor",
  "notebook_edit",
  "web_fetch",
  "enter_worktree",
  "exit_worktree",
  "enter_plan_mode",
  "exit_plan_mode",
  "ask_user_question",
  "tool_call",
  "tool_search",
  "agent",
  "list_agents",
  "send_message",
  "skill",
  "get_goal",
  "update_goal",
  "cron_create",
  "cron_delete",
  "loop_wakeup",
  "record_artifact",
  "artifact",
  "display_image",
  "propose_goal",
  // It would take the review in place of the reply.
  "report_findings",
];

export function confiningFlags(agent: Agent, access: Turn["access"], requestLog: string): string[] {
  const excluded = access === "read" ? [...NEVER_OFFERED, ...EDIT_TOOLS] : NEVER_OFFERED;
  return [
    ...["--safe-mode", "--approval-mode", "default", "--exclude-tools", excluded.join(",")],
    ...["--openai-logging", "--openai-logging-dir", requestLog],
    ...(agent.model ? [`--model=${agent.model}`] : []),
  ];
}

const section = v.optional(v.looseObject({}), {});
const SystemSettings = v.objectWithRest({ security: section, model: section }, v.unknown());

/**
 * Settings that have no flag, in a copy of the machine's own, which outrank the user's.
 * Returns the variables that point Qwen at them.
 */
export function writeTurnSettings(
  { agent, cwd, env, scratch }: Omit<Launch, "signal">,
  sections: Record<string, object> = {},
): Env {
  const original = env.QWEN_CODE_SYSTEM_SETTINGS_PATH || SYSTEM_FILE;
  const system = v.parse(SystemSettings, Bun.JSONC.parse(readOptional(original) || "{}"));
  const added = Object.entries(sections).map(([name, values]) => [
    name,
    { ...v.parse(section, system[name]), ...values },
  ]);
  const settings = join(scratch, "settings.json");
  const trust = join(scratch, "trust.json");
  writeJsonFile(settings, {
    ...system,
    ...Object.fromEntries(added),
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
    QWEN_CODE_NO_RELAUNCH: "true",
  };
}
