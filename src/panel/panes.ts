import { stopAbandonedTurns } from "../fleet/pane-slot.ts";
import { PaneWatcher } from "../fleet/pane-watcher.ts";
import type { Paths } from "../system/paths.ts";

/** What the seats of one run share of tmux. */
export interface Panes {
  watcher: PaneWatcher;
  /** Why the run cannot go ahead. */
  refusal?: unknown;
}

export function openPanes(paths: Paths): Panes {
  stopAbandonedTurns(paths);
  return { watcher: new PaneWatcher() };
}
