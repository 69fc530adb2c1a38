import { PaneWatcher } from "../fleet/patrol.ts";
import { stopAbandonedTurns } from "../fleet/station.ts";
import type { Paths } from "../system/paths.ts";

/** What the seats of one run share of tmux. */
export interface Panes {
  patrol: PaneWatcher;
  /** Why the run cannot go ahead. */
  refusal?: unknown;
}

export function openPanes(paths: Paths): Panes {
  stopAbandonedTurns(paths);
  return { patrol: new PaneWatcher() };
}
