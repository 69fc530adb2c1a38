import type { Database } from "bun:sqlite";
import type { Config } from "../config/schema.ts";
import { trimRuns } from "../store/cleanup.ts";
import { openDatabase } from "../store/database.ts";
import { beginRun, type NewRun, type OpenRun, type RunFolder, type RunKind } from "../store/runs.ts";
import { Exit, type ExitCode, GodmodeError, messageOf } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { memoized } from "../system/memoized.ts";
import { tidyDaily } from "./tidy.ts";
import { openPanes, type Panes } from "./transport.ts";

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

/** The flags that all commands which ask agents share. */
export interface RunOptions {
  /** As typed. */
  agents?: string;
  timeout?: number;
  tmux?: boolean;
  /** From `--context`. */
  notes: string;
  budget?: number;
  /** Puts a question to the user. Absent when nobody is there to answer. */
  confirm?(question: string): Promise<boolean>;
}

/** A command before its run exists. */
export interface Context extends Machine {
  db: Database;
  progress: Progress;
  options: RunOptions;
  /** For `startRun` alone. */
  register(about: NewRun): Promise<RunFolder>;
}

export interface Run extends Omit<Context, "register">, RunFolder {
  config: Config;
  /** What its seats share of tmux. */
  panes(): Panes;
}

/** Called once the input is known to be good and the snapshot is taken: `--async` returns here. */
export async function startRun(
  { register, ...context }: Context,
  { config, ...about }: NewRun & { config: Config },
): Promise<Run> {
  const { id, dir, scratch } = await register(about);
  return { ...context, id, dir, scratch, config, panes: memoized(() => openPanes(context.paths)) };
}

export interface RunSetup<Result> {
  kind: RunKind;
  options: RunOptions;
  progress: Progress;
  onStart?(run: RunFolder): Promise<void>;
  /** What `runs show` and `runs wait` get; the whole result by default. */
  stored?(result: Result): { exit: ExitCode };
}

/** Opens the database for `body`. However that ends, its run is finished and the database closed. */
export async function withRun<Result extends { exit: ExitCode }>(
  machine: Machine,
  { kind, options, progress, onStart, stored }: RunSetup<Result>,
  body: (context: Context) => Promise<Result>,
): Promise<Result> {
  const db = openDatabase(machine.paths);
  let open: OpenRun | undefined;
  async function register(about: NewRun): Promise<RunFolder> {
    open = beginRun(db, machine.paths, { ...about, kind });
    await onStart?.(open);
    trimRuns(db, machine.paths);
    return open;
  }
  try {
    const result = await body({ ...machine, db, progress, options, register }).catch((error: unknown) => {
      const exit = error instanceof GodmodeError ? error.exit : Exit.fault;
      open?.finish({ exit, json: {}, text: messageOf(error), failed: true });
      throw error;
    });
    open?.finish(stored?.(result) ?? result);
    if (!machine.signal.aborted) await tidyDaily(db, machine);
    return result;
  } finally {
    db.close();
  }
}
