import type { Screen, Terminal } from "./tui.ts";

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
