import type { Locale } from "../../vote/language/locale.ts";
import type { Attempt, VoteHistory } from "../../vote/result.ts";
import type { Style } from "../style.ts";
import { prose, sections } from "../text.ts";
import { block, COLOUR, type Limits, listOf, statusBlocks } from "./lines.ts";
import * as say from "./phrases.ts";

const LIMITS: Limits = { entries: 12, width: 160 };
const SPARKS = "▁▂▃▄▅▆▇█";
const MAX_SPARKS = 20;
const ONE_LINE_WIDTH = 64;

/** On the whole scale from 1 to 10, so that a small change looks small. */
function sparkline(attempts: Attempt[], { paint }: Style): string {
  const spark = ({ weighted_score, decision }: Attempt): string =>
    paint(COLOUR[decision], weighted_score === null ? "·" : SPARKS.charAt(Math.round(((weighted_score - 1) / 9) * 7)));
  return attempts.slice(-MAX_SPARKS).map(spark).join("");
}

/** The columns come first and the words last, so that they line up in Arabic too. */
function row(attempt: Attempt & { author?: string }, locale: Locale, style: Style): string {
  const { paint } = style;
  const { weighted_score, decision, author } = attempt;
  const time = say.timeText(attempt.created_at);
  const columns = [
    `#${attempt.attempt}`.padStart(3),
    paint("dim", time),
    paint("yellow", say.stars(weighted_score ?? 0)),
    (weighted_score === null ? "-" : say.decimal(weighted_score, locale)).padStart(4),
  ];
  const words = say.dotted(
    paint(COLOUR[decision], `${say.MARK[decision]} ${locale.decision[decision]}`),
    author ? say.short(author) : paint("dim", locale.mode[attempt.mode]),
  );
  const lead = ` ${say.ltr(columns.join("  "), locale)}`;
  return style.width < ONE_LINE_WIDTH ? `${lead}\n${prose("      ", words, style)}` : prose(`${lead}  `, words, style);
}

export function historyText(history: VoteHistory, locale: Locale, style: Style): string {
  const { attempts, trend, shared } = history;
  const words = locale.history;
  const count = attempts.length > 0 && locale.attempts(attempts.length);
  const title = `🏆 ${say.dotted(words.title, say.pathText(history.branch, locale), count)}`;
  const show = (attempt: Attempt): string => row(attempt, locale, style);
  const changes =
    trend &&
    say.dotted(
      `${words.last} ${say.movement(trend.last, locale)}`,
      `${words.overall} ${say.movement(trend.overall, locale)}`,
    );
  return sections(
    block(title, attempts.length > 0 ? attempts.map(show) : [prose("  ", words.empty, style), "  godmode vote"], style),
    changes && block(words.trend, [prose(`  ${sparkline(attempts, style)}  `, changes, style)], style),
    ...statusBlocks([...history.fixed, ...history.open, ...history.new], LIMITS, locale, style),
    block(words.team, listOf(shared.toSorted(newestFirst), LIMITS, show, locale), style),
  );
}

function newestFirst(a: Attempt, b: Attempt): number {
  return Date.parse(b.created_at) - Date.parse(a.created_at);
}
