import type { Screen, ScreenState } from "../tui.ts";

/** The input box's lower edge. What follows the last one is the footer, which the conversation never reaches. */
const BOX_EDGE = /^ *╹/;
/** A dialog's heading, which ends in the key that closes it. */
const DIALOG = /^ {20,}(\S.*?) {10,}esc *$/;

/** Failures and retries come from the event stream: on screen they look like any message. */
export function readOpenCodeScreen({ text, title }: Screen): ScreenState {
  const rows = text.trimEnd().split("\n");
  const edge = rows.findLastIndex((row) => BOX_EDGE.test(row));
  if (edge >= 0 && rows.slice(edge + 1).some((row) => /\besc (again to )?interrupt/.test(row))) {
    return { state: "working" };
  }
  // Only the home screen is sure to show no text of a model's. Elsewhere a dialog is harmless: prompts are not typed.
  const name = title === "OpenCode" ? rows.map((row) => DIALOG.exec(row)?.[1]).find(Boolean) : undefined;
  if (name) return { state: "popup", name, keys: ["Escape"] };
  return { state: edge < 0 ? "starting" : "idle" };
}
