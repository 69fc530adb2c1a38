import { styleText } from "node:util";
import type { Env } from "../system/environment.ts";

export type Colour = "bold" | "dim" | "red" | "green" | "yellow" | "blue" | "magenta" | "cyan";

export interface Style {
  width: number;
  paint(colour: Colour | Colour[], text: string): string;
}

const MAX_WIDTH = 100;

export function styleFor(stream: { isTTY?: boolean; columns?: number }, env: Env): Style {
  const forced = Boolean(env.FORCE_COLOR) && env.FORCE_COLOR !== "0";
  const coloured = !env.NO_COLOR && (forced || (Boolean(stream.isTTY) && env.TERM !== "dumb"));
  return {
    width: Math.min(stream.columns || 80, MAX_WIDTH),
    paint: (colour, text) => (coloured ? styleText(colour, text, { validateStream: false }) : text),
  };
}
