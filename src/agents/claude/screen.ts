import { classifyFailure, failure } from "../failure.ts";
import { RETRY_PATIENCE_MS, withStatedWait } from "../headless.ts";
import { type EditorScreen, rowsBetweenRules } from "../input-box.ts";
import type { PermissionRequest, Screen, ScreenState } from "../tui.ts";

// The conversation is indented or led by a bullet, so only Claude Code's own interface starts in the first column.
const RULE = /^[─▔]{20}/;
const RETRY = /^[·✢✳✶✻✽*] (.+) · retrying in (?:(\d+)h ?)?(?:(\d+)m ?)?(?:(\d+)s)?.* · attempt \d/i;

const NOT_SET_UP = failure("auth", "Claude Code is not set up. Run `claude` once and answer its questions.");

export function readClaudeScreen({ text }: Screen): ScreenState {
  const rows = text.trimEnd().split("\n");
  const [top, bottom] = rows.flatMap((row, index) => (RULE.test(row) ? [index] : [])).slice(-2);
  if (top === undefined) {
    const firstRun = /^Welcome to Claude Code/m.test(text) && /enter to (continue|confirm)|Select login/i.test(text);
    return firstRun ? { state: "error", failure: NOT_SET_UP } : { state: "starting" };
  }
  if (bottom === undefined || !rows[top + 1]?.startsWith("❯")) return readDialog(rows.slice((bottom ?? top) + 1));
  if (!rows.slice(bottom + 1).some((row) => row.includes("esc to interrupt"))) return { state: "idle" };
  return readStatus(rows.slice(0, top).findLast((row) => /^\S/.test(row)) ?? "");
}

function isIdle(screen: Screen): boolean {
  return readClaudeScreen(screen).state === "idle";
}

/** The banner is back, with no prompt between it and the input box, and the command has left the box. */
function isFresh(screen: Screen): boolean {
  const prompts = screen.text.match(/^❯.*/gm) ?? [];
  const box = prompts.pop() ?? "";
  const emptied = !box.includes("/clear") && prompts.every((prompt) => /^❯\s\/clear/.test(prompt));
  return emptied && /Claude Code v\d/.test(screen.text) && isIdle(screen);
}

function readStatus(row: string): ScreenState {
  const [, cause, hours = 0, minutes = 0, seconds = 0] = RETRY.exec(row) ?? [];
  const delayMs = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  // Short retries end by themselves, in a hook.
  if (!cause || delayMs <= RETRY_PATIENCE_MS) return { state: "working" };
  const found = classifyFailure(cause);
  return {
    state: "error",
    failure: found.kind === "crashed" ? { ...found, kind: "provider" } : withStatedWait(found, delayMs),
  };
}

/** The screen wraps what is asked for, so a request that no hook brought can only be refused. */
function refusable(detail: string): PermissionRequest {
  return {
    id: detail,
    action: { kind: "other", detail },
    async answer(_allow, terminal) {
      if (readClaudeScreen(await terminal.look()).state !== "permission") return true;
      await terminal.press("Escape");
      return false;
    },
  };
}

function readDialog(rows: string[]): ScreenState {
  const name = rows.find((row) => row.trim())?.trim() ?? "";
  if (rows.some((row) => /^ Do you want to /.test(row))) return { state: "permission", request: refusable(name) };
  // Any answer to these would be saved in the user's settings.
  if (/^(Trust this folder|Detected a custom API key)/.test(name)) {
    return { state: "error", failure: failure("crashed", `Claude Code waits for an answer of yours: ${name}`) };
  }
  if (rows.some((row) => /^\W*\d\. Stop and wait for limit to reset/.test(row))) {
    return { state: "error", failure: failure("quota", "Claude Code has reached its usage limit.") };
  }
  return /\besc to /i.test(rows.at(-1) ?? "") ? { state: "popup", name, keys: ["Escape"] } : { state: "starting" };
}

export const claudeEditor: EditorScreen = { inputRows: (screen) => rowsBetweenRules(screen, "❯"), isIdle, isFresh };
