import type { Locale } from "../../vote/language/locale.ts";
import type { IssueSummary } from "../../vote/result.ts";
import { placeOf, SEVERITY_COLOUR } from "../issues.ts";
import type { Colour, Style } from "../style.ts";
import { prose } from "../text.ts";
import { dotted, firstOf, pathText, prepared } from "./phrases.ts";

/** How much of the judges' text a report shows: entries in a list, and columns in an entry. */
export interface Limits {
  entries: number;
  width: number;
}

export const LOOSEST: Limits = { entries: 6, width: 320 };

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
  dismissed: ["dim", "-"],
} as const;

/** A heading over its lines; nothing if there are none. */
export function block(heading: string, lines: (string | false)[], style: Style): string {
  const body = lines.filter(Boolean);
  return body.length > 0 ? [prose("", style.paint("bold", heading), style), ...body].join("\n") : "";
}

/** A problem's severity and place, and under them the claim, so that no column follows text of either direction. */
export function problem(
  lead: string,
  about: Omit<IssueSummary, "id" | "status"> & { tags?: string[] },
  limits: Limits,
  locale: Locale,
  style: Style,
): string {
  const { severity, claim, tags = [] } = about;
  const place = pathText(placeOf(about), locale);
  const title = dotted(
    style.paint(SEVERITY_COLOUR[severity], locale.severity[severity]),
    place && style.paint("cyan", place),
    ...tags.map((tag) => style.paint("dim", tag)),
  );
  return prose(lead, `${title}\n${prepared(claim, limits.width)}`.trimEnd(), style);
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

/** The issues of one status, under its name and their number. */
export function statusBlock(
  status: IssueSummary["status"],
  issues: IssueSummary[],
  limits: Limits,
  locale: Locale,
  style: Style,
): string {
  const [colour, mark] = STATUS_MARK[status];
  const show = (issue: IssueSummary): string =>
    problem(`  ${style.paint(colour, mark)} `, issue, limits, locale, style);
  return block(`${locale.status[status]} (${issues.length})`, listOf(issues, limits, show, locale, "    "), style);
}
