import type { Campfire, CampfireTurn } from "../../talk/campfire.ts";
import type { Style } from "../style.ts";
import { excerpt, folderLine, prose, sections, within } from "../text.ts";
import { failureLine, noteLines, quoted, replyHeading } from "./reply.ts";

const TURNS_BYTES = 6500;
const HEADING_BYTES = 130;

export function turnText(turn: CampfireTurn, seat: number, style: Style, bytes?: number): string {
  const body = turn.text === null ? failureLine(turn, style) : quoted(turn.text, seat, style, bytes);
  return `${replyHeading(turn, seat, style, `round ${turn.round}`)}\n${body}`;
}

export function campfireClose({ notes, dir, turns }: Campfire, style: Style): string {
  const next = turns.some(({ text }) => text)
    ? 'To go on: godmode campfire --continue "your next remark"'
    : "Nobody answered. See: godmode doctor";
  return sections(noteLines(notes, style), next, folderLine(dir, style));
}

/** For a host or a pipe: every answer gets an equal share of what can be shown. */
export function campfireText(result: Campfire, style: Style): string {
  const { turns, agents, topic } = result;
  const share = Math.max(200, TURNS_BYTES / turns.length - HEADING_BYTES);
  const shown = turns.map((turn) => turnText(turn, agents.indexOf(turn.agent), style, share));
  return sections(
    prose(style.paint("bold", "Campfire: "), excerpt(topic, 200), style),
    within(TURNS_BYTES, shown, "\n\n", (count) => `${count} more in transcript.md, in the run folder`),
    campfireClose(result, style),
  );
}
