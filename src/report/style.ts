import { isatty } from "node:tty";
import type { Env } from "../system/environment.ts";

export type Colour = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";

export interface Style {
  width: number;
  paint(colour: Colour | Colour[], text: string): string;
}

const MAX_WIDTH = 100;

/** Node's streams and `node:util` take longer to load than Bun takes to start, so each waits until it is needed. */
export function styleFor(stream: "stdout" | "stderr", env: Env): Style {
  const isTerminal = isatty(stream === "stdout" ? 1 : 2);
  const forced = Boolean(env.FORCE_COLOR) && env.FORCE_COLOR !== "0";
  const coloured = !env.NO_COLOR && (forced || (isTerminal && env.TERM !== "dumb"));
  return {
    get width() {
      return Math.min((isTerminal && process[stream].columns) || 80, MAX_WIDTH);
    },
    paint: (colour, text) =>
      coloured ? process.getBuiltinModule("node:util").styleText(colour, text, { validateStream: false }) : text,
  };
}
