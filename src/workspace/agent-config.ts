const FOLDERS = /\.(claude|claude-plugin|codex|gemini|qwen|opencode|agents?|cursor|env)/;
const INSTRUCTIONS = /(claude|agents|gemini|qwen)(\.local|\.override)?\.md|\.cursorrules/;
const SETTINGS = /opencode\.json[^/]*|\.mcp\.json|\.claude\.json/;
/** With one of these a change could hide files from a reader's search tools. */
const IGNORE_LISTS = /\.(gemini|qwen|claude|codex|cursor|agent|ai|rg|fd)?ignore|\.aiexclude/;

const NAMES = [FOLDERS, INSTRUCTIONS, SETTINGS, IGNORE_LISTS].map((names) => names.source).join("|");
// `u` folds letters as macOS does, where `AGENTſ.md` opens as `AGENTS.md`.
const AGENT_CONFIG = new RegExp(`(?:^|/)(?:(?:${NAMES})(?:/|$)|\\.env[^/]*$)`, "iu");

/** Whether an agent CLI would run this file, obey it or take settings from it. */
export function isAgentConfig(path: string): boolean {
  return AGENT_CONFIG.test(path);
}
