import { gravity } from "../../review/issues/issue.ts";
import type { Locale } from "../../vote/language/locale.ts";
import type { IssueSummary } from "../../vote/result.ts";
import { placeOf, SEVERITY_COLOUR } from "../issues.ts";
import { claimText } from "../model-text.ts";
import type { Colour, Style } from "../style.ts";
import { prose } from "../text.ts";
import { byLine, dotted, firstOf, type Problem, pathText } from "./phrases.ts";

/** How much of the judges' text a report shows: entries in a list, and columns in an entry. */
export interface Limits {
  entries: number;
  width: number;
}

export const LOOSEST: Limits = { entries: 6, width: 600 };

export const COLOUR = {
  pass: "green",
  yes: "green",
  fail: "red",
  no: "red",
  incomplete: "yellow",
  unheard: "yellow",
} as const satisfies Record<string, Colour>;

const STATUS_MARK = {
  fixed: ["green", "✓"],
  open: ["yellow", "•"],
  new: ["red", "+"],
  withdrawn: ["dim", "-"],
} as const;

/** A heading over its lines; nothing if there are none. */
export function block(heading: string, lines: (string | false)[], style: Style): string {
  const body = lines.filter(Boolean);
  return body.length > 0 ? [prose("", style.paint("bold", heading), style), ...body].join("\n") : "";
}

/**
 * The problems on one line: the gravest severity and the place, and under them everyone's words, so that no column
 * follows text of either direction.
 */
export function problemLines(lead: string, problems: Problem[], limits: Limits, locale: Locale, style: Style): string {
  const [gravest] = problems.toSorted((a, b) => gravity(a.severity) - gravity(b.severity)) as [Problem];
  const place = pathText(placeOf(gravest), locale);
  const title = dotted(
    style.paint(SEVERITY_COLOUR[gravest.severity], locale.severity[gravest.severity]),
    place && style.paint("cyan", place),
    ...[...new Set(problems.flatMap(({ tags = [] }) => tags))].map((tag) => style.paint("dim", tag)),
  );
  const claims = [...new Set(problems.flatMap(({ claim, other_claims = [] }) => [claim, ...other_claims]))];
  const indent = " ".repeat(Bun.stringWidth(lead));
  const show = (claim: string): string =>
    claimText(claims.length > 1 ? `${indent}· ` : indent, claim, style, limits.width);
  const said = listOf(claims.filter(Boolean), { ...limits, entries: limits.entries * 3 }, show, locale, indent);
  return [prose(lead, title, style), ...said].join("\n");
}

export function listOf<T>(
  items: T[],
  limits: Limits,
  show: (item: T) => string,
  locale: Locale,
  indent = "  ",
): string[] {
  return firstOf(items, limits.entries, show, locale).map((line, index) =>
    index < limits.entries ? line : indent + line,
  );
}

/** Each status over its lines and their number. A line is new only if nothing on it was open before. */
export function statusBlocks(issues: IssueSummary[], limits: Limits, locale: Locale, style: Style): string[] {
  const lines = Map.groupBy(
    byLine(issues),
    (line) => (line.find(({ status }) => status === "open") ?? line[0])?.status,
  );
  return (["fixed", "withdrawn", "open", "new"] as const).map((status) => {
    const [colour, mark] = STATUS_MARK[status];
    const own = lines.get(status) ?? [];
    const show = (line: IssueSummary[]): string =>
      problemLines(`  ${style.paint(colour, mark)} `, line, limits, locale, style);
    return block(`${locale.status[status]} (${own.length})`, listOf(own, limits, show, locale, "    "), style);
  });
}
