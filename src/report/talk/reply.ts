import type { Reply } from "../../talk/conversation.ts";
import { answerLines } from "../model-text.ts";
import type { Colour, Style } from "../style.ts";
import { duration, excerpt, oneLine, prose, usageText } from "../text.ts";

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
  const lines = answerLines(text, { paint: style.paint, width: style.width - 2 });
  let left = bytes;
  const shown = lines.filter((line) => {
    left -= Buffer.byteLength(line) + 5;
    return left >= 0;
  });
  const rest = shown.length < lines.length ? [style.paint("dim", "… the rest is in the run folder")] : [];
  return [...shown, ...rest].map((line) => (bar + line).trimEnd()).join("\n");
}

/** One more turn's summary of the others. It decides nothing, and the heading says whose opinion it is. */
export function summaryText(summary: Reply | null, style: Style): string {
  if (!summary) return "";
  const title = `${style.paint("bold", `A model's reading, by ${oneLine(summary.agent)}`)}  ${style.paint("dim", costOf(summary))}`;
  return `${title}\n${summary.text === null ? failureLine(summary, style) : quoted(summary.text, 4, style)}`;
}

export function noteLines(notes: string[], style: Style): string {
  return notes.map((note) => prose("  - ", excerpt(note, 300), style)).join("\n");
}
