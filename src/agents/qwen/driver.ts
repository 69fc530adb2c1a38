import { join } from "node:path";
import { messageOf } from "../../system/errors.ts";
import { makePrivateFolder } from "../../system/files.ts";
import type { Driver, Outcome, Turn } from "../driver.ts";
import { failure } from "../failure.ts";
import { checkLogin, configuredModel, modelName } from "./login.ts";
import { RequestLog } from "./request-log.ts";
import { writeTurnSettings } from "./turn-settings.ts";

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
  const log = new RequestLog(makePrivateFolder(join(turn.scratch, "requests")));
  const excluded = turn.access === "read" ? [...NEVER_OFFERED, ...EDIT_TOOLS] : NEVER_OFFERED;
  const args = [
    ...["--acp", "--safe-mode", "--approval-mode", "default", "--exclude-tools", excluded.join(",")],
    ...["--openai-logging", "--openai-logging-dir", log.folder],
    ...(turn.agent.model ? [`--model=${turn.agent.model}`] : []),
  ];
  const settings = await writeTurnSettings(turn).catch(messageOf);
  if (typeof settings === "string") {
    return { failure: failure("crashed", `Cannot use Qwen Code's system settings: ${settings}`) };
  }
  const env = { ...settings, QWEN_CODE_NO_RELAUNCH: "true" };
  const outcome = await runSession(turn, {
    invocation: { program: "qwen", args, env, terminate: "group" },
    modelName,
    watchRetries: (onRetry) => log.watch(onRetry),
  });
  return outcome.reply && log.cutOff ? { failure: failure("empty", "The answer ran into the output limit.") } : outcome;
}
