import { classifyFailure, failure } from "../failure.ts";
import { RETRY_PATIENCE_MS } from "../headless.ts";
import { type EditorScreen, rowsBetweenRules } from "../input-box.ts";
import type { Screen, ScreenState } from "../tui.ts";

// The conversation is indented or led by a bullet, so only Codex's own interface starts in the first column.
const RULE = /^─{20}/;
const CHOICE = /^[›>] (\d\. | +)/;
const STATUS_LINE = / · [~/]/;
const SPINNER = /^[\u2801-\u28ff]/;
const RECONNECTING = /^\S Reconnecting\.\.\. (.+) \((?:(\d+)h )?(?:(\d+)m )?(\d+)s • esc to interrupt\)/;

const LOGGED_OUT = failure("auth", "Codex is not logged in, or keeps its login in a keyring and not in auth.json.");

export function readCodexScreen({ text, title }: Screen): ScreenState {
  const rows = text.trimEnd().split("\n");
  const choice = rows.findLastIndex((row) => CHOICE.test(row));
  const box = rows.findLastIndex((row, index) => RULE.test(row) && rows[index + 1]?.startsWith("›"));
  if (box < 0) return choice < 0 ? { state: "starting" } : readDialog(rows.slice(choice));
  const footer = rows.slice(rows.findLastIndex((row) => RULE.test(row)) + 1);
  // The box is drawn before the first dialogs, and the status line only after them.
  if (!SPINNER.test(title)) return { state: footer.some((row) => STATUS_LINE.test(row)) ? "idle" : "starting" };
  const above = rows.slice(0, box);
  return readStatus(above.slice(above.findLastIndex((row) => /^\S/.test(row))));
}

function isIdle(screen: Screen): boolean {
  return readCodexScreen(screen).state === "idle";
}

/** Nothing is left but the banner and an empty input box. */
function isFresh(screen: Screen): boolean {
  return (
    isIdle(screen) &&
    /^ {2}>_ /m.test(screen.text) &&
    screen.text.match(/^›/gm)?.length === 1 &&
    !/^› \//m.test(screen.text)
  );
}

function readStatus([status = "", ...details]: string[]): ScreenState {
  const [, attempt, hours = 0, minutes = 0, seconds = 0] = RECONNECTING.exec(status) ?? [];
  const elapsedMs = ((Number(hours) * 60 + Number(minutes)) * 60 + Number(seconds)) * 1000;
  // The time is the whole turn's, so a first attempt is always let be.
  if (!attempt || attempt.startsWith("1/") || elapsedMs < RETRY_PATIENCE_MS) return { state: "working" };
  const found = classifyFailure(details.join(" ").replace("└", "").trim() || `Reconnecting: ${attempt}`);
  return { state: "error", failure: found.kind === "crashed" ? { ...found, kind: "provider" } : found };
}

/** `rows` start at the selected choice. */
function readDialog(rows: string[]): ScreenState {
  const [selected = ""] = rows;
  if (selected.includes("Sign in with ChatGPT")) return { state: "error", failure: LOGGED_OUT };
  if (selected.includes("Open restricted")) return { state: "popup", name: "Folder access", keys: ["Enter"] };
  // Here Escape would accept the new model.
  if (selected.includes("Try new model")) return { state: "popup", name: "New model", keys: ["Down", "Enter"] };
  if (selected.includes("Use existing model")) return { state: "popup", name: "New model", keys: ["Enter"] };
  return { state: "popup", name: selected.replace(CHOICE, "").trim(), keys: ["Escape"] };
}

export const codexEditor: EditorScreen = { inputRows: (screen) => rowsBetweenRules(screen, "›"), isIdle, isFresh };
