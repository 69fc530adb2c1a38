import type { Bid, Brainstorm } from "../../talk/brainstorm.ts";
import type { Style } from "../style.ts";
import { excerpt, folderLine, oneLine, plain, prose, sections, titled, within } from "../text.ts";
import { failureLine, noteLines, quoted, replyHeading } from "./reply.ts";

const BUDGET = { bids: 4500, disagreements: 1200, commands: 1200 };

function bidText(bid: Bid, seat: number, taskClass: string, style: Style): string {
  const { confidence, calibrated, record, approach = "", risks = [], needs, text } = bid;
  const heading = replyHeading(bid, seat, style);
  if (text === null) return `${heading}\n${failureLine(bid, style)}`;
  if (confidence === undefined)
    return `${heading}\n  It made no bid that could be read:\n${quoted(text, seat, style, 400)}`;
  const adjusted =
    calibrated === null
      ? `no forge record in ${taskClass} tasks yet`
      : `${style.paint("bold", `${calibrated}% calibrated`)} (passed ${record.passed} of ${record.tried} ${taskClass} races)`;
  const field = (name: string, value: string): string =>
    prose(`  ${style.paint("dim", name.padEnd(10))}`, value, style);
  return [
    heading,
    field("bid", `${confidence}%, ${adjusted}`),
    field("approach", excerpt(approach, 450)),
    ...risks.slice(0, 2).map((risk, index) => field(index === 0 ? "risks" : "", excerpt(risk, 200))),
    ...(needs ? [field("needs", excerpt(needs, 200))] : []),
  ].join("\n");
}

export function brainstormText(result: Brainstorm, style: Style): string {
  const { paint } = style;
  const { bids, recommended, command, disagreements } = result;
  const anyBid = bids.some(({ confidence }) => confidence !== undefined);
  const commands = command ? [command] : [...new Set(bids.flatMap((bid) => bid.command ?? []))];
  const why = commands.length > 0 ? "the bids are close" : anyBid ? "no bidder can build" : "nobody made a bid";
  const headline = recommended
    ? paint(["bold", "green"], `Recommended: ${oneLine(recommended)}`)
    : paint(["bold", "yellow"], `No recommendation: ${why}`);
  const more = (count: number): string => `  ${count} more in --json`;
  const section = (title: string, body: string): string => titled(title, body, style);
  return sections(
    `${headline}\n${prose("  ", paint("dim", excerpt(result.task, 200)), style)}`,
    within(
      BUDGET.bids,
      bids.map((bid, seat) => bidText(bid, seat, result.class, style)),
      "\n\n",
      more,
    ),
    section(
      "Where they differ",
      within(
        BUDGET.disagreements,
        disagreements.map((line) => noteLines([line], style)),
        "\n",
        more,
      ),
    ),
    noteLines(result.notes, style),
    section(
      "The choice is yours. To go on, add --fitness COMMAND to:",
      within(
        BUDGET.commands,
        commands.map((line) => `  ${plain(line)}`),
        "\n",
        more,
      ),
    ),
    folderLine(result.dir, style),
  );
}
