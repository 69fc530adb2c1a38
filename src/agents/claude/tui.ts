import { join } from "node:path";
import * as v from "valibot";
import type { Env } from "../../system/environment.ts";
import { writeJsonFile } from "../../system/files.ts";
import { parseJson } from "../../system/json.ts";
import { resolvePaths } from "../../system/paths.ts";
import { readSettings } from "../cli-settings.ts";
import { option } from "../headless.ts";
import { hookCommand, watchHookEvents } from "../hook-events.ts";
import { lineEditor } from "../input-box.ts";
import { type Pane, type Tui, type TuiEvent, turnEnded } from "../tui.ts";
import { PERMISSION_HOOK, requestsFolder, watchRequests } from "./permissions.ts";
import { claudeEditor, readClaudeScreen } from "./screen.ts";
import { readAnswer } from "./session-log.ts";
import { program, READER_ENV, readConnection } from "./settings.ts";
import { apiFailure } from "./transcript.ts";

const DAY_SECONDS = 86_400;

const QUIET_ENV = {
  // These two skip the first-run and trust dialogs, whose answers would be saved. `--restricted` ignores the folder's settings.
  IS_DEMO: "1",
  CLAUDE_CODE_SANDBOXED: "1",
  CLAUDE_CODE_NO_FLICKER: "1",
  CLAUDE_CODE_DISABLE_AUTO_MEMORY: "1",
  CLAUDE_CODE_DISABLE_FEEDBACK_SURVEY: "1",
  CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL: "1",
  CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION: "false",
  CLAUDE_BASH_MAINTAIN_PROJECT_WORKING_DIR: "1",
  DISABLE_AUTOUPDATER: "1",
};

const text = v.nullish(v.string(), "");
const keyEndings = v.optional(v.array(v.string()), []);
const State = v.object({ customApiKeyResponses: v.object({ approved: keyEndings, rejected: keyEndings }) });

const Hook = v.object({
  hook_event_name: v.picklist(["UserPromptSubmit", "Stop", "StopFailure"]),
  transcript_path: text,
  prompt_id: text,
  last_assistant_message: text,
  error: text,
});

/** The TUI uses a key from the environment only once the user has said so, and saves what they say. */
function unansweredKey(env: Env): string | undefined {
  const state = readSettings(State, join(env.CLAUDE_CONFIG_DIR || resolvePaths(env).home, ".claude.json"));
  const answered = Object.values(state?.customApiKeyResponses ?? {}).flat();
  const key = env.ANTHROPIC_API_KEY;
  return key && !answered.includes(key.slice(-20)) ? key : undefined;
}

function hooks(pane: Pane): object {
  const run = (command: string): object[] => [{ hooks: [{ type: "command", command, timeout: DAY_SECONDS }] }];
  const keep = run(hookCommand(pane));
  return { UserPromptSubmit: keep, Stop: keep, StopFailure: keep, PermissionRequest: run(PERMISSION_HOOK) };
}

async function launch(pane: Pane): ReturnType<Tui["launch"]> {
  const connection = readConnection(pane);
  const key = unansweredKey({ ...pane.env, ...connection.env });
  // A helper's key needs no answer, so it is used as it is headless.
  const keyEnv = key ? { ANTHROPIC_API_KEY: "", GODMODE_CLAUDE_KEY: key } : {};
  const env = { ...connection.env, ...READER_ENV, ...QUIET_ENV, ...keyEnv, GODMODE_REQUESTS: requestsFolder(pane) };
  const settings = join(pane.home, "settings.json");
  writeJsonFile(settings, {
    ...connection,
    ...(key && { apiKeyHelper: 'printf %s "$GODMODE_CLAUDE_KEY"' }),
    env,
    hooks: hooks(pane),
    // Without the rule, commands that Claude Code takes for harmless would run unasked.
    permissions: { ask: ["Bash"], disableAutoMode: "disable", disableBypassPermissionsMode: "disable" },
    disableDeepLinkRegistration: "disable",
  });
  const argv = [
    ...(pane.agent.command ?? [program]),
    // `--safe-mode` would drop our hooks too.
    ...["--restricted", "--strict-mcp-config", "--settings", settings, "--add-dir", pane.inbox],
    ...["--tools=Read,Grep,Glob,Bash", "--permission-mode=manual"],
    ...option("--model", pane.agent.model),
    ...option("--effort", pane.agent.effort),
  ];
  return { argv, env: { ...pane.env, ...env } };
}

async function eventOf(hook: v.InferOutput<typeof Hook>): Promise<TuiEvent> {
  const { hook_event_name: name, last_assistant_message: message } = hook;
  if (name === "UserPromptSubmit") return { type: "received" };
  if (name === "StopFailure") return { type: "failure", failure: apiFailure(hook.error, message || hook.error) };
  return turnEnded(await readAnswer(hook.transcript_path, hook.prompt_id, message));
}

export const claudeTui: Tui = {
  ...lineEditor(claudeEditor),
  launch,
  readScreen: readClaudeScreen,

  async listen(pane, onEvent, signal) {
    const onHook = async (input: string): Promise<void> => {
      const hook = parseJson(Hook, input);
      const event = hook && (await eventOf(hook));
      if (event && !signal.aborted) onEvent(event);
    };
    watchHookEvents(pane, onHook, signal);
    watchRequests(pane, (request) => onEvent({ type: "permission", request }), signal);
  },
};
