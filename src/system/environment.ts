export type Env = Record<string, string | undefined>;

/** Set by a git hook or a host's shell. They would aim a child at the user's repository or index. */
const GIT_PRIVATE = /^GIT_(?!SSL_|SSH|PROXY_|EXEC_PATH$|CONFIG_(GLOBAL|SYSTEM)$)/;

/** What each coding tool tells its own children: session ids, sockets, trust and nesting marks. */
const HOST_PRIVATE = [
  /^(CLAUDECODE|AI_AGENT|CLAUDE_PID|CLAUDE_EFFORT|CLAUDE_PROJECT_DIR)$/,
  /^CLAUDE_CODE_(ENTRYPOINT|SESSION_|CHILD_SESSION|EXECPATH|MESSAGING_|SSE_PORT)/,
  /^CODEX_(THREAD_ID|SESSION_ID|VERSION|TOOL_CALL_ID|CI|SANDBOX.*)$/,
  /^GEMINI_CLI(_IN_SHELL|_TRUST_WORKSPACE|_NO_RELAUNCH|_IDE_.*)?$/,
  /^QWEN_CODE(_SESSION_ID|_MODEL|_NO_RELAUNCH|_CLI|_PROJECT_DIR|_UNATTENDED_RETRY|_IDE_.*)?$/,
  /^(OPENCODE|OPENCODE_PID|OPENCODE_PERMISSION|AGENT)$/,
  /^ANTIGRAVITY_(AGENT|AGENTAPI_EXE|CONVERSATION_ID|PROJECT_ID|CSRF_TOKEN|LS_ADDRESS)$/,
  /^(TMUX|TMUX_PANE|PWD|OLDPWD)$/,
];

/** The environment that every child starts from. */
export function inheritable(env: Env): Env {
  const isPrivate = (name: string): boolean => GIT_PRIVATE.test(name) || HOST_PRIVATE.some((rule) => rule.test(name));
  return Object.fromEntries(Object.entries(env).filter(([name]) => !isPrivate(name)));
}

const GITHUB_TOKENS = /^((GH|GITHUB)(_ENTERPRISE)?_TOKEN|ACTIONS_(RUNTIME|ID_TOKEN_REQUEST)_TOKEN)$/;

/** Without GitHub's tokens, under whatever name. `kept` is a variable that the user has said is needed. */
export function withoutGitHubTokens(env: Env, kept?: string): Env {
  const tokens = Object.entries(env).flatMap(([name, value]) => (GITHUB_TOKENS.test(name) && value ? [value] : []));
  return Object.fromEntries(
    Object.entries(env).filter(([name, value = ""]) => name === kept || !tokens.includes(value)),
  );
}
