import { existsSync, realpathSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { makePrivateFolder, writePrivateFile } from "../../system/files.ts";
import { readOptional } from "../cli-settings.ts";
import { option } from "../headless.ts";
import { lineEditor } from "../input-box.ts";
import type { Pane, Tui } from "../tui.ts";
import { confine, readerGrants } from "./confinement.ts";
import { codexEditor, readCodexScreen } from "./screen.ts";
import { followLogs, SessionLog } from "./session-log.ts";
import { codexHome, isolationFlags, overrides, program } from "./settings.ts";

const PROBE_MS = 30_000;
/** Linked, so that a refreshed token reaches the user's own login. */
const SHARED_FILES = ["auth.json", ".env", "AGENTS.md"];

const TUI_SETTINGS = [
  "check_for_update_on_startup=false",
  // Otherwise an Enter right after the typed line is taken for part of a paste.
  "disable_paste_burst=true",
  "features.hooks=false",
  "features.plugins=false",
  "features.unbounded_connection_retries=false",
  "notify=[]",
  'tui.terminal_title=["spinner","project"]',
  'tui.status_line=["model-with-reasoning","current-dir"]',
  "notice.hide_rate_limit_model_nudge=true",
  "tui.animations=true",
];

/**
 * The TUI saves settings unasked, and cannot be told to ignore the user's allow rules, which run commands outside
 * the sandbox. So it gets a home of its own, with the user's login and a copy of their config.
 */
function ownHome(pane: Pane): string {
  return makePrivateFolder(join(pane.home, "codex"));
}

async function launch(pane: Pane): ReturnType<Tui["launch"]> {
  const [home, usersHome] = [ownHome(pane), resolve(codexHome(pane.env))];
  writePrivateFile(join(home, "config.toml"), readOptional(join(usersHome, "config.toml")));
  for (const name of SHARED_FILES) {
    if (existsSync(join(usersHome, name))) symlinkSync(join(usersHome, name), join(home, name));
  }
  const env = { ...pane.env, CODEX_HOME: home };
  const probe = { ...pane, env, scratch: pane.home, signal: AbortSignal.timeout(PROBE_MS) };
  const confined = await confine(probe, readerGrants([realpathSync(pane.inbox)]));
  if (confined.failure) throw new Error(confined.failure.message);
  const argv = [
    ...(pane.agent.command ?? [program]),
    // It never asks: an approved command would run outside the sandbox.
    ...["--no-daemon", "--ask-for-approval", "never", ...confined.flags],
    ...isolationFlags(pane),
    ...overrides(TUI_SETTINGS),
    ...option("--model", pane.agent.model),
  ];
  return { argv, env };
}

export const codexTui: Tui = {
  ...lineEditor(codexEditor),
  launch,
  readScreen: readCodexScreen,

  /** Codex has no hook for a failed turn, but logs every turn's start and end. */
  async listen(pane, onEvent, signal) {
    const log = new SessionLog();
    const onLine = (line: string): void => {
      const event = log.read(line);
      if (event) onEvent(event);
    };
    followLogs(makePrivateFolder(join(ownHome(pane), "sessions")), onLine, signal);
  },
};
