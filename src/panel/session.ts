import type { Database } from "bun:sqlite";
import type { Run } from "../store/runs.ts";
import type { Machine } from "../system/machine.ts";

export interface SeatProgress {
  /** Unique within the run. */
  label: string;
  lineage: string | null;
  state: "working" | "retrying" | "repairing" | "done" | "reused" | "failed";
  detail?: string;
}

export interface Progress {
  note(text: string): void;
  /** A finished part of the report, shown above the live display. Not shown without one. */
  scene(text: string): void;
  /** Takes the live display off the screen, so that the user can be asked something. */
  clear(): void;
  seat(update: SeatProgress): void;
  /** A sign of life, shown only on a terminal. */
  activity(label: string, detail: string): void;
}

/** One command that asks agents, with the flags that all such commands share. */
export interface Session extends Machine {
  db: Database;
  progress: Progress;
  /** Called once the input is known to be good and the snapshot is taken: `--async` returns here. */
  beginRun(about: { repo: string | null; title: string }): Promise<Run>;
  agents?: string;
  timeout?: number;
  tmux?: boolean;
  context: string;
}
