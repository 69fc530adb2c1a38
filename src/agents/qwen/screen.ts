import { classifyFailure, failure } from "../failure.ts";
import type { PermissionRequest, Screen, ScreenState } from "../tui.ts";

// What a model or a file says is indented by four columns or more, and the input box or a dialog lies below it.
const RULE = /^─{20,}/;
const PLACEHOLDER = /^Type your message or @path\/to\/file$/;
const ENTRY = /^ {2}[>◆✕]\S? /;
const STILL_FAILING = /\(Press Ctrl\+Y to retry\)|Retrying in \d+s… \(attempt/;

function rowsOf({ text }: Screen): string[] {
  // The cursor sits on a zero-width space, and the last column may hold a scroll bar.
  return text
    .trimEnd()
    .split("\n")
    .map((row) => row.replace(/\u200b|(?<=\s)█$/g, "").trimEnd());
}

export function typedText(screen: Screen): string | undefined {
  const rows = rowsOf(screen);
  const [top, bottom] = rows.flatMap((row, index) => (RULE.test(row) ? [index] : [])).slice(-2);
  if (top === undefined || bottom === undefined || !rows[top + 1]?.startsWith(">")) return undefined;
  const text = rows
    .slice(top + 1, bottom)
    .join("\n")
    .slice(1)
    .trim();
  return PLACEHOLDER.test(text) ? "" : text;
}

export function isAsking({ title }: Screen): boolean {
  return title.startsWith("✳");
}

export function isWorking({ title }: Screen): boolean {
  return title.startsWith("◐");
}

export function showsConversation(screen: Screen): boolean {
  return rowsOf(screen).some((row) => ENTRY.test(row));
}

/** The tool call that a permission dialog is about. */
export function questionOn(screen: Screen): string {
  const call = rowsOf(screen).findLast((row) => /^ {2}\? .* ←$/.test(row));
  return call?.replace(/^ {2}\? | ←$/g, "") ?? "A tool call";
}

/** The screen cuts and wraps what is asked for, so a request that is seen only here can only be refused. */
function requestOn(screen: Screen): PermissionRequest {
  const detail = questionOn(screen);
  return {
    id: detail,
    action: { kind: "other", detail },
    async answer(_allow, terminal) {
      if (isAsking(await terminal.look())) await terminal.press("Escape");
      return false;
    },
  };
}

/** Only the latest turn's error carries a hint about retrying. */
function latestError(rows: string[]): string | undefined {
  const last = rows.findLastIndex((row) => ENTRY.test(row));
  if (!rows[last]?.startsWith("  ✕")) return undefined;
  const end = rows.findIndex((row, index) => index > last && !row.startsWith("    "));
  const text = rows
    .slice(last, end < 0 ? undefined : end)
    .join(" ")
    .replace(/\s+/g, " ");
  const hint = text.search(STILL_FAILING);
  return hint < 0 ? undefined : text.slice(" ✕ ".length, hint).replace(/\($/, "");
}

function readDialog(rows: string[]): ScreenState {
  const top = rows.findLastIndex((row) => /^ {2}[╭┌]─/.test(row));
  if (top < 0) return { state: "starting" };
  const inside = rows.slice(top + 1).map((row) => row.replaceAll("│", "").trim());
  const name = inside.find(Boolean) ?? "A dialog";
  return /^(Connect a Provider|Qwen OAuth)/.test(name)
    ? { state: "error", failure: failure("auth", "Qwen Code is not logged in.") }
    : { state: "popup", name, keys: ["Escape"] };
}

export function readScreen(screen: Screen): ScreenState {
  const rows = rowsOf(screen);
  if (isAsking(screen)) return { state: "permission", request: requestOn(screen) };
  const error = latestError(rows);
  const hasInputBox = typedText(screen) !== undefined;
  if (error && hasInputBox) return { state: "error", failure: classifyFailure(error) };
  if (isWorking(screen)) return { state: "working" };
  return hasInputBox ? { state: "idle" } : readDialog(rows);
}
