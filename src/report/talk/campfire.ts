import type { Campfire, CampfireTurn } from "../../talk/campfire.ts";
import type { Style } from "../style.ts";
import { excerpt, folderLine, prose, sections, within } from "../text.ts";
import { failureLine, noteLines, quoted, replyHeading, summaryText } from "./reply.ts";

const TURNS_BYTES = 6300;
const HEADING_BYTES = 130;

export function campfireTitle({ topic, remark }: Pick<Campfire, "topic" | "remark">, style: Style): string {
  const line = (name: string, text: string): string => prose(style.paint("bold", name), excerpt(text, 200), style);
  return line("Campfire: ", topic) + (remark === null ? "" : `\n${line("You add:  ", remark)}`);
}

export function turnText(turn: CampfireTurn, seat: number, style: Style, bytes?: number): string {
  const body = turn.text === null ? failureLine(turn, style) : quoted(turn.text, seat, style, bytes);
  return `${replyHeading(turn, seat, style, `round ${turn.round}`)}\n${body}`;
}

export function campfireClose({ notes, dir, turns, summary }: Campfire, style: Style): string {
  const next = turns.some(({ text }) => text)
    ? 'To go on: godmode campfire --continue "your next remark"'
    : "Nobody answered. See: godmode doctor";
  return sections(summaryText(summary, style), noteLines(notes, style), next, folderLine(dir, style));
}

/** For a host or a pipe: every answer gets an equal share of what can be shown. */
export function campfireText(result: Campfire, style: Style): string {
  const { turns, agents } = result;
  const share = Math.max(200, TURNS_BYTES / turns.length - HEADING_BYTES);
  const shown = turns.map((turn) => turnText(turn, agents.indexOf(turn.agent), style, share));
  return sections(
    campfireTitle(result, style),
    within(TURNS_BYTES, shown, "\n\n", (count) => `${count} more in transcript.md, in the run folder`),
    campfireClose(result, style),
  );
}
