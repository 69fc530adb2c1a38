import type { Reply } from "../../talk/conversation.ts";
import type { Colour, Style } from "../style.ts";
import { duration, excerpt, oneLine, plain, prose, usageText } from "../text.ts";

const SEAT_COLOURS: Colour[] = ["blue", "magenta", "green", "yellow", "cyan", "red"];

export function colourOf(seat: number): Colour {
  return SEAT_COLOURS[seat % SEAT_COLOURS.length] ?? "blue";
}

export function costOf({ milliseconds, usage }: Pick<Reply, "milliseconds" | "usage">): string {
  return [duration(milliseconds), usageText(usage)].filter(Boolean).join(", ");
}

/** A speaker's name in its colour, with what its turn cost. */
export function replyHeading(reply: Reply, seat: number, style: Style, detail = ""): string {
  const about = [reply.lineage, detail, costOf(reply)].filter(Boolean).join(", ");
  return `${style.paint(["bold", colourOf(seat)], `● ${oneLine(reply.agent)}`)}  ${style.paint("dim", oneLine(about))}`;
}

export function failureLine({ failure }: Pick<Reply, "failure">, style: Style): string {
  return failure
    ? prose("  ", style.paint("yellow", excerpt(`No answer (${failure.kind}): ${failure.message}`, 300)), style)
    : "";
}

/** A model's words behind a bar, so that none of its lines can pass for one of ours. At most `bytes` of them. */
export function quoted(text: string, seat: number, style: Style, bytes = Number.POSITIVE_INFINITY): string {
  const bar = `${style.paint(colourOf(seat), "│")} `;
  const lines = Bun.wrapAnsi(plain(text).trim(), style.width - 2, { hard: true, trim: false }).split("\n");
  let left = bytes;
  const shown = lines.filter((line) => {
    left -= Buffer.byteLength(line) + 5;
    return left >= 0;
  });
  const rest = shown.length < lines.length ? [style.paint("dim", "… the rest is in the run folder")] : [];
  return [...shown, ...rest].map((line) => (bar + line).trimEnd()).join("\n");
}

export function noteLines(notes: string[], style: Style): string {
  return notes.map((note) => prose("  - ", excerpt(note, 300), style)).join("\n");
}
