import { readdirSync, readFileSync, rmSync, statSync, watch } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../system/files.ts";
import { shellWords } from "../system/shell-words.ts";
import type { Pane } from "./tui.ts";

function eventsFolder(pane: Pane): string {
  return makePrivateFolder(join(pane.home, "events"));
}

/** A shell command that keeps its stdin as one event. Hooks can run at once, so each gets a file, renamed when whole. */
export function hookCommand(pane: Pane): string {
  const template = shellWords([join(eventsFolder(pane), "XXXXXXXX")]);
  return `f=$(mktemp ${template}) && cat > "$f" && mv "$f" "$f.event"`;
}

/** Hands over each event that `hookCommand` keeps from now on, in order. */
export function watchHookEvents(pane: Pane, onEvent: (text: string) => void, signal: AbortSignal): void {
  const folder = eventsFolder(pane);
  const waiting = (): string[] =>
    readdirSync(folder)
      .filter((name) => name.endsWith(".event"))
      .map((name) => ({ path: join(folder, name), time: statSync(join(folder, name)).mtimeMs }))
      .sort((a, b) => a.time - b.time)
      .map(({ path }) => path);
  for (const stale of waiting()) rmSync(stale);
  watch(folder, { signal }, () => {
    for (const path of waiting()) {
      const text = readFileSync(path, "utf8");
      rmSync(path);
      onEvent(text);
    }
  });
}
