import { realpathSync } from "node:fs";
import { join } from "node:path";
import type { Env } from "../../system/environment.ts";
import { makePrivateFolder, writeJsonFile } from "../../system/files.ts";
import type { Driver, Outcome, Turn } from "../driver.ts";
import { checkLogin, configuredModel, modelName } from "./login.ts";
import { watchRequestLog } from "./request-log.ts";

export const qwen: Driver = {
  program: "qwen",
  seesFiles: true,
  installCommand: "npm install -g @qwen-code/qwen-code",
  loginCommand: () => "qwen",
  checkLogin,
  configuredModel,
  run,
};

const EDIT_TOOLS = ["edit", "write_file"];
/** Several of these act without asking: the shell runs `cat` on any file, and `enter_worktree` makes a branch. */
const NEVER_OFFERED = [
  ...["run_shell_command", "monitor", "notebook_edit", "web_fetch", "enter_worktree", "exit_worktree"],
  ...["enter_plan_mode", "exit_plan_mode", "ask_user_question", "tool_call", "tool_search"],
  ...["agent", "list_agents", "send_message", "skill", "get_goal", "update_goal"],
  ...["cron_create", "cron_delete", "loop_wakeup", "record_artifact"],
  // It would take the review in place of the reply.
  "report_findings",
];

async function run(turn: Turn): Promise<Outcome> {
  const { runSession } = await import("../acp/session.ts");
  const log = makePrivateFolder(join(turn.scratch, "requests"));
  const excluded = turn.access === "read" ? [...NEVER_OFFERED, ...EDIT_TOOLS] : NEVER_OFFERED;
  const args = [
    ...["--acp", "--safe-mode", "--approval-mode", "default", "--exclude-tools", excluded.join(",")],
    ...["--openai-logging", "--openai-logging-dir", log],
    ...(turn.agent.model ? [`--model=${turn.agent.model}`] : []),
  ];
  const env = { ...distrustFolder(turn), QWEN_CODE_NO_RELAUNCH: "true" };
  return runSession(turn, {
    invocation: { program: "qwen", args, env, terminate: "group" },
    modelName,
    // Usage follows each response.
    endsMessage: (update) => update._meta?.usage !== undefined,
    watchRetries: (onRetry) => watchRequestLog(log, onRetry),
  });
}

/** In a folder that it does not trust, Qwen loads no `.env` but the user's own. */
function distrustFolder({ cwd, scratch }: Turn): Env {
  const defaults = join(scratch, "defaults.json");
  const trust = join(scratch, "trust.json");
  writeJsonFile(defaults, { security: { folderTrust: { enabled: true } } });
  writeJsonFile(trust, { [realpathSync(cwd)]: "DO_NOT_TRUST" });
  return { QWEN_CODE_SYSTEM_DEFAULTS_PATH: defaults, QWEN_CODE_TRUSTED_FOLDERS_PATH: trust };
}
