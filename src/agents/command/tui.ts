import type { Tui } from "../tui.ts";
import { readProgramScreen } from "./screen.ts";

/** A program that reads a line and Enter together may take them for a paste. */
const BEFORE_ENTER_MS = 30;

export const commandTui: Tui = {
  anyProgram: true,
  launch: async ({ agent, env }) => ({ argv: agent.command ?? [], env }),
  // It has no hooks: its reply is the findings file.
  listen: async () => {},
  readScreen: readProgramScreen,
  async submit(_pane, terminal, line) {
    await terminal.wipe();
    await terminal.type(line);
    await Bun.sleep(BEFORE_ENTER_MS);
    await terminal.press("Enter");
  },
};
