import type { Failure } from "../driver.ts";
import { classifyFailure, failure } from "../failure.ts";
import type { Screen, ScreenState } from "../tui.ts";

// What a model or a file says is indented by two columns or more, and the input box or a dialog lies below it.
const RULE = /^─{20,}$/;
const PROMPT = /^ > /;
const PLACEHOLDER = /^Type your message or @path\/to\/file$/;
const LOGIN = /How would you like to authenticate|Enter Gemini API Key|authorization code/i;
const LOGGED_OUT: ScreenState = { state: "error", failure: failure("auth", "Gemini CLI is not logged in.") };

export function failureOf(error: string): Failure {
  if (error.startsWith("The model returned an empty response")) return failure("empty", error);
  // Gemini's advice after any 429 speaks of a quota.
  const [cause = "", advice] = error.split(/\s+Please wait and try again later/);
  return classifyFailure(cause, advice === undefined ? undefined : 429);
}

function rowsOf({ text }: Screen): string[] {
  return text
    .trimEnd()
    .split("\n")
    .map((row) => row.trimEnd());
}

/** The rows inside the dialog that has taken the place of the input box. */
function dialogIn(rows: string[]): string[] | undefined {
  if (!/^ ?╰─+╯$/.test(rows.at(-1) ?? "")) return undefined;
  const top = rows.findLastIndex((row) => /^ ?╭─+╮$/.test(row));
  return rows
    .slice(top + 1, -1)
    .map((row) => row.replace(/^ ?│|│$/g, "").trim())
    .filter(Boolean);
}

export function typedText(screen: Screen): string | undefined {
  const rows = rowsOf(screen);
  const rule = rows.findLastIndex((row) => RULE.test(row));
  const start = rows.findIndex((row, index) => index > rule && PROMPT.test(`${row} `));
  if (rule < 0 || start < 0 || dialogIn(rows)) return undefined;
  const end = rows.findIndex((row, index) => index > start && !row.startsWith("   "));
  const text = rows
    .slice(start, end < 0 ? undefined : end)
    .join("\n")
    .slice(2)
    .trim();
  return PLACEHOLDER.test(text) ? "" : text;
}

/** The key that gives up, in the dialog about a quota or a failing model. Escape does not close it. */
export function stopKey(screen: Screen): string | undefined {
  return dialogIn(rowsOf(screen))
    ?.map((row) => /^(?:● )?(\d)\. Stop\b/.exec(row)?.[1])
    .find(Boolean);
}

function readDialog(screen: Screen, dialog: string[]): ScreenState {
  const [heading = "A dialog"] = dialog;
  if (stopKey(screen)) {
    const message = dialog.filter((row) => !/^(\/|(● )?\d\. )/.test(row)).join(" ");
    return { state: "error", failure: failure(/^Usage limit reached/.test(heading) ? "quota" : "provider", message) };
  }
  // The frame of a tool's output can end a screen that is half drawn.
  if (screen.title.startsWith("✦")) return { state: "working" };
  // It shows on every start, for as long as a token takes to renew.
  if (heading.includes("Waiting for authentication")) return { state: "starting" };
  if (LOGIN.test(dialog.join(" "))) return LOGGED_OUT;
  return { state: "popup", name: heading, keys: ["Escape"] };
}

function latestError(rows: string[]): string | undefined {
  const history = rows.slice(
    0,
    rows.findLastIndex((row) => RULE.test(row)),
  );
  const prompt = history.findLastIndex((row) => PROMPT.test(row));
  const last = history.findLastIndex((row) => /^[✕✦] /.test(row));
  // With no prompt above it, any other error is one from the start-up.
  if (last <= prompt || !history[last]?.startsWith(prompt < 0 ? "✕ [API Error" : "✕")) return undefined;
  const end = history.findIndex((row, index) => index > last && !/^ {2}\S/.test(row));
  return history
    .slice(last, end < 0 ? undefined : end)
    .join(" ")
    .slice(2);
}

/** Gemini is given no tool that asks, so there is no permission to read. */
export function readScreen(screen: Screen): ScreenState {
  const rows = rowsOf(screen);
  if (rows.at(-1)?.startsWith("Enter the authorization code:")) return LOGGED_OUT;
  const dialog = dialogIn(rows);
  if (dialog) return readDialog(screen, dialog);
  if (/^[✦⏲✋]/.test(screen.title)) return { state: "working" };
  if (!screen.title.startsWith("◇") || typedText(screen) === undefined) return { state: "starting" };
  const error = latestError(rows);
  return error ? { state: "error", failure: failureOf(error) } : { state: "idle" };
}

export function showsConversation(screen: Screen): boolean {
  // One is the input box.
  return rowsOf(screen).filter((row) => PROMPT.test(row)).length > 1 || /^[✦✕] /m.test(screen.text);
}
