import { type ConsolaInstance, createConsola, LogLevels } from "consola/core";
import type { Progress, SeatProgress } from "../panel/run.ts";
import type { Colour, Style } from "./style.ts";
import { clip, duration, oneLine, pad } from "./text.ts";

const HEARTBEAT_MS = 30_000;
const FRAME_MS = 200;
const SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const ENDED: Partial<Record<SeatProgress["state"], [Colour, string]>> = {
  done: ["green", "●"],
  reused: ["green", "●"],
  failed: ["red", "✗"],
};

export interface ProgressDisplay extends Progress {
  stop(): void;
}

interface Row extends SeatProgress {
  startedAt: number;
  endedAt?: number;
}

function track(rows: Map<string, Row>, update: SeatProgress): Row {
  const earlier = rows.get(update.label);
  const startedAt = earlier && !earlier.endedAt ? earlier.startedAt : Date.now();
  const row = { ...update, startedAt, endedAt: ENDED[update.state] && Date.now() };
  rows.set(update.label, row);
  return row;
}

function elapsed({ startedAt, endedAt = Date.now() }: Row): string {
  return duration(endedAt - startedAt);
}

/**
 * Each argument of a message becomes one harmless line. The level is stated, since consola would
 * otherwise take it from the environment, and nothing is throttled, since two agents can say the same.
 */
function logTo(write: (text: string) => void): ConsolaInstance {
  return createConsola({
    level: LogLevels.info,
    throttle: 0,
    reporters: [{ log: ({ args }) => write(args.map(oneLine).join("\n")) }],
  });
}

/** A line for each event, and a heartbeat, since hosts end a command that stays silent. */
export function plainProgress(write: (text: string) => void): ProgressDisplay {
  const log = logTo((text) => write(`${text}\n`));
  const rows = new Map<string, Row>();
  const heartbeat = setInterval(() => {
    const busy = [...rows.values()].filter(({ endedAt }) => !endedAt);
    log.info(["Still working", ...busy.map((row) => `${row.label} ${elapsed(row)}`)].join(", "));
  }, HEARTBEAT_MS);
  return {
    note: (text) => log.info(...(text.split("\n") as [string])),
    seat(update) {
      const row = track(rows, update);
      const time = row.endedAt && row.state !== "reused" ? ` after ${elapsed(row)}` : "";
      const detail = row.detail ? `, ${row.detail}` : "";
      log.info(`${row.label} (${row.lineage ?? "unknown lineage"}): ${row.state}${time}${detail}`);
    },
    scene: () => {},
    clear: () => {},
    activity: () => {},
    stop: () => clearInterval(heartbeat),
  };
}

/** A row for each agent, redrawn in place and wiped at the end. */
export async function liveProgress(style: Style): Promise<ProgressDisplay> {
  const { createLogUpdate } = await import("log-update");
  const screen = createLogUpdate(process.stderr, { showCursor: true });
  const rows = new Map<string, Row>();

  function draw(): void {
    const all = [...rows.values()];
    if (all.length === 0) return;
    const widthOf = (text: (row: Row) => string): number => Math.max(...all.map((row) => Bun.stringWidth(text(row))));
    const names = widthOf(({ label }) => oneLine(label));
    const lineages = widthOf(({ lineage }) => lineage ?? "unknown");
    const frame = SPINNER[Math.floor(Date.now() / FRAME_MS) % SPINNER.length] ?? "";
    const lines = all.map((row) => {
      const [colour, mark] = ENDED[row.state] ?? ["cyan", frame];
      const lineage = style.paint("dim", pad(oneLine(row.lineage ?? "unknown"), lineages));
      const state = `${pad(row.state, 9)} ${elapsed(row).padStart(7)}`;
      const detail = style.paint("dim", oneLine(row.detail ?? ""));
      return clip(
        `  ${style.paint(colour, mark)} ${pad(oneLine(row.label), names)}  ${lineage}  ${state}  ${detail}`,
        style.width - 1,
      );
    });
    screen(lines.join("\n"));
  }

  const log = logTo((text) => {
    screen.persist(style.paint("dim", text));
    draw();
  });
  const timer = setInterval(draw, FRAME_MS);
  return {
    note: (text) => log.info(...(text.split("\n") as [string])),
    scene(text) {
      screen.persist(`${text}\n\n`);
      draw();
    },
    clear() {
      rows.clear();
      screen.clear();
    },
    seat(update) {
      track(rows, update);
      draw();
    },
    activity(label, detail) {
      const row = rows.get(label);
      if (row && !row.endedAt) row.detail = detail.slice(0, 200);
    },
    stop() {
      clearInterval(timer);
      screen.clear();
      screen.done();
    },
  };
}
