import type { Bid, Brainstorm } from "../../talk/brainstorm.ts";
import { claimText } from "../model-text.ts";
import type { Style } from "../style.ts";
import { excerpt, folderLine, oneLine, plain, prose, sections, titled, within } from "../text.ts";
import { failureLine, noteLines, quoted, replyHeading, summaryText } from "./reply.ts";

const BUDGET = { bids: 5600, commands: 1200 };

function bidText(bid: Bid, seat: number, taskClass: string, most: number, style: Style): string {
  const { confidence, calibrated, record, approach = "", risks = [], needs, text } = bid;
  const heading = replyHeading(bid, seat, style);
  if (text === null) return `${heading}\n${failureLine(bid, style)}`;
  if (confidence === undefined)
    return `${heading}\n  It made no bid that could be read:\n${quoted(text, seat, style, 400)}`;
  const kind = taskClass === "other" ? "unclassified" : taskClass;
  const adjusted =
    calibrated === null
      ? `no forge record in ${kind} tasks yet`
      : `${style.paint("bold", `${calibrated}% calibrated`)} (passed ${record.passed} of ${record.tried} ${kind} races)`;
  const lead = (name: string): string => `  ${style.paint("dim", name.padEnd(10))}`;
  const field = (name: string, value: string): string => claimText(lead(name), value, style, most);
  return [
    heading,
    prose(lead("bid"), `${confidence}%, ${adjusted}`, style),
    field("approach", approach),
    ...risks.map((risk, index) => field(index === 0 ? "risks" : "", risk)),
    ...(needs ? [field("needs", needs)] : []),
  ].join("\n");
}

/** Whole for a person at a terminal. For a host, each bid gets an equal share of what can be shown. */
export function brainstormText(result: Brainstorm, style: Style, isWhole = false): string {
  const { paint } = style;
  const { bids, recommended, command, disagreements } = result;
  const anyBid = bids.some(({ confidence }) => confidence !== undefined);
  // The summary may recommend another bidder than the numbers do.
  const offered = command && !result.summary?.text ? [command] : [command, ...bids.map((bid) => bid.command)];
  const commands = [...new Set(offered)].filter((line) => line !== null);
  const why = commands.length > 0 ? "the bids are close" : anyBid ? "no bidder can build" : "nobody made a bid";
  const headline = recommended
    ? paint(["bold", "green"], `Recommended by the numbers: ${oneLine(recommended)}`)
    : paint(["bold", "yellow"], `No recommendation by the numbers: ${why}`);
  const bytes = isWhole ? Number.POSITIVE_INFINITY : BUDGET.bids;
  const more = (count: number): string => `  ${count} more in --json`;
  const section = (title: string, body: string): string => titled(title, body, style);
  return sections(
    `${headline}\n${prose("  ", paint("dim", excerpt(result.task, 200)), style)}`,
    within(
      bytes,
      bids.map((bid, seat) => bidText(bid, seat, result.class, bytes / bids.length / 3, style)),
      "\n\n",
      more,
    ),
    summaryText(result.summary, style),
    noteLines([...disagreements, ...result.notes], style),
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
