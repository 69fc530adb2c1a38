import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import * as v from "valibot";
import { makePrivateFolder, writeJsonFile, writePrivateFile } from "../../system/files.ts";
import { parseJson } from "../../system/json.ts";
import { readOptional } from "../cli-settings.ts";
import { hookCommand, watchHookEvents } from "../hook-events.ts";
import { InputBox, lookUntil } from "../input-box.ts";
import type { Pane, Terminal, Tui, TuiEvent } from "../tui.ts";
import { readScreen, showsConversation, stopKey, typedText } from "./screen.ts";
import { turnEnd } from "./session-log.ts";
import { confine } from "./settings.ts";

const HOOK_FILE = ".gemini/hook.sh";
const HOOK = [{ hooks: [{ type: "command", command: `sh ${HOOK_FILE}` }] }];
const Hook = v.object({ hook_event_name: v.string(), transcript_path: v.string() });
/** No hook tells of that dialog, and a spent quota shows at the first request. */
const QUOTA_DIALOG_MS = 1500;

/** These outrank the user's own, some of which would change what the screen shows or what a key does. */
const SETTINGS = {
  // After a second failure the panel can do better than minutes of retrying.
  general: { maxAttempts: 2, vimMode: false, enableAutoUpdate: false, enableAutoUpdateNotification: false },
  ui: {
    hideWindowTitle: false,
    dynamicWindowTitle: true,
    showStatusInTitle: false,
    useAlternateBuffer: false,
    hideFooter: false,
    // Otherwise it starts its attempts afresh, again and again, in silence.
    errorVerbosity: "full",
    accessibility: { screenReader: false },
  },
  // A share of the context that is never reached: after a compaction it would answer from a summary of the pack.
  model: { compressionThreshold: 2 },
  ide: { enabled: false, hasSeenNudge: true },
  security: { disableYoloMode: true },
  hooksConfig: { enabled: true, notifications: false },
  hooks: { BeforeAgent: HOOK, AfterAgent: HOOK },
};

const inputBox = new InputBox(typedText);

export const geminiTui: Tui = {
  launch,
  listen,
  readScreen,
  submit,
  async clear(_pane, terminal) {
    await inputBox.enter(terminal, "/clear");
    await lookUntil(
      terminal,
      "clear its conversation",
      (screen) => typedText(screen) === "" && !showsConversation(screen),
    );
  },
  interrupt,
};

/** Gemini takes hooks only from the folder that it starts in, and only if it trusts it. So that is not the checkout. */
async function launch(pane: Pane): ReturnType<Tui["launch"]> {
  const cwd = makePrivateFolder(join(pane.home, "reviewer"));
  // Ends the search for instructions in parent folders.
  makePrivateFolder(join(cwd, ".git"));
  makePrivateFolder(join(cwd, ".gemini"));
  const readable = [pane.cwd, pane.inbox];
  writeJsonFile(join(cwd, ".gemini/settings.json"), { ...SETTINGS, context: { includeDirectories: readable } });
  writePrivateFile(join(cwd, HOOK_FILE), hookCommand(pane));
  writePrivateFile(
    join(cwd, "GEMINI.md"),
    `The project is in \`${pane.cwd}\`, not in the working folder. Give tools absolute paths. In your answers, give paths relative to the project. One read gives at most 64 KB: read a longer file in line ranges, and skip none.\n`,
  );
  const trust = join(pane.home, "trust.json");
  writeJsonFile(trust, Object.fromEntries([cwd, ...readable].map((folder) => [realpathSync(folder), "TRUST_FOLDER"])));
  const { args, env } = confine({ ...pane, cwd, scratch: pane.home }, "read");
  return {
    argv: [...(pane.agent.command ?? ["gemini"]), ...args],
    env: { ...pane.env, ...env, GEMINI_CLI_TRUSTED_FOLDERS_PATH: trust },
    cwd,
  };
}

async function listen(pane: Pane, onEvent: (event: TuiEvent) => void, signal: AbortSignal): Promise<void> {
  const onHook = async (text: string): Promise<void> => {
    const hook = parseJson(Hook, text);
    if (hook?.hook_event_name === "BeforeAgent") {
      onEvent({ type: "received" });
      setTimeout(() => signal.aborted || onEvent({ type: "look" }), QUOTA_DIALOG_MS).unref();
    }
    if (hook?.hook_event_name === "AfterAgent") onEvent(turnEnd(readOptional(hook.transcript_path)));
  };
  watchHookEvents(pane, onHook, signal);
}

async function submit({ inbox }: Pane, terminal: Terminal, line: string): Promise<void> {
  for (const name of readdirSync(inbox).filter((name) => line.includes(`/${name}`))) {
    const pack = readFileSync(join(inbox, name), "utf8");
    const folded = foldLongLines(pack);
    if (folded !== pack) writePrivateFile(join(inbox, name), folded);
  }
  await inputBox.enter(terminal, line);
}

async function interrupt(_pane: Pane, terminal: Terminal): Promise<void> {
  const screen = await terminal.look();
  const key = stopKey(screen) ?? (readScreen(screen).state === "working" ? "Escape" : undefined);
  if (key) await terminal.press(key);
  await lookUntil(terminal, "stop its turn", (now) => !stopKey(now) && readScreen(now).state !== "working");
  await inputBox.empty(terminal);
}

/** Gemini's `read_file` drops the rest of a longer line, and no setting changes that. */
const MAX_LINE_LENGTH = 2000;
const MARK = "⤶";
const NOTE = `<note>Very long lines are folded here. ${MARK} at the end of a line, and the line break after it, are not part of the text.</note>`;
// A character may take two units of length.
const PIECE = new RegExp(`[^]{1,${MAX_LINE_LENGTH / 2 - 1}}`, "gu");

/** A pack of which Gemini can read every character. One without a very long line stays as it is. */
export function foldLongLines(pack: string): string {
  const folded = pack
    .split("\n")
    .map((line) => (line.length > MAX_LINE_LENGTH ? line.match(PIECE)?.join(`${MARK}\n`) : line))
    .join("\n");
  return folded === pack ? pack : `${NOTE}\n${folded}`;
}
