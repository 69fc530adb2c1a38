import { createConsola } from "consola/core";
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

/** A line for each event, and a heartbeat, since hosts end a command that stays silent. */
export function plainProgress(write: (text: string) => void): ProgressDisplay {
  const log = createConsola({
    level: 3,
    throttle: 0,
    reporters: [{ log: ({ args }) => write(`${args.join(" ")}\n`) }],
  });
  const rows = new Map<string, Row>();
  const heartbeat = setInterval(() => {
    const busy = [...rows.values()].filter(({ endedAt }) => !endedAt);
    log.info(["Still working", ...busy.map((row) => `${oneLine(row.label)} ${elapsed(row)}`)].join(", "));
  }, HEARTBEAT_MS);
  return {
    note: (text) => log.info(text.split("\n").map(oneLine).join("\n")),
    seat(update) {
      const row = track(rows, update);
      const time = row.endedAt && row.state !== "reused" ? ` after ${elapsed(row)}` : "";
      log.info(
        oneLine(
          `${row.label} (${row.lineage ?? "unknown lineage"}): ${row.state}${time}${row.detail ? `, ${row.detail}` : ""}`,
        ),
      );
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

  const timer = setInterval(draw, FRAME_MS);
  return {
    note(text) {
      screen.persist(style.paint("dim", text.split("\n").map(oneLine).join("\n")));
      draw();
    },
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
