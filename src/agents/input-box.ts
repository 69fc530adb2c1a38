import type { Screen, Terminal, Tui } from "./tui.ts";

const LOOK_MS = 25;
const MAX_ROWS = 50;
const PATIENCE_MS = 10_000;
/** An Enter that closely follows other keys is taken for part of a paste. */
const PASTE_GAP_MS = 60;

/** Looks until `holds`, and throws if it never does. `what` completes "The CLI did not…". */
export async function lookUntil(terminal: Terminal, what: string, holds: (screen: Screen) => boolean): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!holds(await terminal.look())) {
    if (Date.now() > deadline) throw new Error(`The CLI did not ${what}.`);
    await Bun.sleep(LOOK_MS);
  }
}

/** The input box of Gemini CLI, or of its fork Qwen Code. */
export class InputBox {
  /** `read` gives the text in the box, or undefined while a dialog takes its place. */
  constructor(private readonly read: (screen: Screen) => string | undefined) {}

  /** A cancelled prompt is put back into the box, and a person may have typed there. */
  async empty(terminal: Terminal): Promise<void> {
    // In a dialog, a digit or an Enter would choose something.
    await lookUntil(terminal, "show its input box", (screen) => this.read(screen) !== undefined);
    // Not Ctrl+C, which quits if it comes twice.
    for (let rows = 0; this.read(await terminal.look()) !== ""; rows++) {
      if (rows > MAX_ROWS) throw new Error("The CLI did not empty its input box.");
      await terminal.press("C-e", "C-u", "BSpace", "DC");
      await Bun.sleep(PASTE_GAP_MS);
    }
  }

  async enter(terminal: Terminal, line: string): Promise<void> {
    const unwrapped = (text = ""): string => text.replace(/\s/g, "");
    await this.empty(terminal);
    await terminal.type(line);
    await lookUntil(terminal, "show the typed line", (screen) =>
      unwrapped(this.read(screen)).includes(unwrapped(line).slice(-20)),
    );
    await Bun.sleep(PASTE_GAP_MS);
    await terminal.press("Enter");
  }
}

const MAX_EDITED_ROWS = 40;

/** How a CLI's screen tells what its keys have done. */
export interface EditorScreen {
  /** The rows of the input box; none while a dialog takes its place. */
  inputRows(screen: Screen): string[];
  isIdle(screen: Screen): boolean;
  /** Whether `/clear` has done its work. */
  isFresh(screen: Screen): boolean;
}

/** The keys of Claude Code and Codex. Neither gets a Ctrl-C: a hint in an empty box looks like text, and two quit. */
export function lineEditor({ inputRows, isIdle, isFresh }: EditorScreen): Pick<Tui, "submit" | "clear" | "interrupt"> {
  const unwrapped = (text: string): string => text.replace(/\s/g, "");

  async function empty(terminal: Terminal): Promise<void> {
    // In a dialog, a digit or an Enter would choose something.
    await lookUntil(terminal, "show its input box", (screen) => inputRows(screen).length > 0);
    const rows = inputRows(await terminal.look()).slice(0, MAX_EDITED_ROWS);
    if (rows.length === 1 && !rows[0]?.trim()) return;
    // A row at a time, as a long burst of keys is taken for a paste.
    for (const _ of rows) await terminal.press("C-k", "C-u", "C-u");
  }

  async function enter(terminal: Terminal, line: string): Promise<void> {
    await empty(terminal);
    await terminal.type(line);
    await lookUntil(
      terminal,
      "show the typed line",
      (screen) => unwrapped(inputRows(screen).join("")) === unwrapped(line),
    );
    await terminal.press("Enter");
  }

  return {
    submit: (_pane, terminal, line) => enter(terminal, line),

    async clear(_pane, terminal) {
      await enter(terminal, "/clear");
      await lookUntil(terminal, "clear its conversation", isFresh);
    },

    async interrupt(_pane, terminal) {
      // On an idle screen, Escape starts to rewind the conversation.
      if (!isIdle(await terminal.look())) await terminal.press("Escape");
      await lookUntil(terminal, "stop", isIdle);
      await empty(terminal);
    },
  };
}

/** The rows between the last two rules, if `prompt` leads them, without it. */
export function rowsBetweenRules({ text }: Screen, prompt: string): string[] {
  const rows = text.split("\n");
  const [top = 0, bottom = 0] = rows.flatMap((row, index) => (/^─{20}/.test(row) ? [index] : [])).slice(-2);
  const box = rows.slice(top + 1, bottom);
  return box[0]?.startsWith(prompt) ? box.map((row) => row.slice(prompt.length)) : [];
}
