import { GodmodeError } from "../system/errors.ts";
import { UNIT_MS } from "../system/time.ts";

const DATE = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:\d\d)?))?$/i;

function timeOf(text: string, now: number): number {
  const [, amount, unit = ""] = /^(\d+(?:\.\d+)?) ?([hdw])$/i.exec(text) ?? [];
  if (amount) return Math.max(0, now - Number(amount) * (UNIT_MS[unit.toLowerCase()] ?? 0));
  const [, day, time = "00:00"] = DATE.exec(text) ?? [];
  // Date would turn 30 February into a day in March.
  const exists = day && new Date(day).toJSON()?.startsWith(day);
  return exists ? Date.parse(`${day}T${time.toUpperCase()}`) : Number.NaN;
}

/** A span back from now, or a date, which is in local time unless it names a zone. */
export function parseSince(typed: string, now: number): number {
  const time = timeOf(typed.trim(), now);
  if (time <= now) return time;
  const message = `--since "${typed}" is ${time > now ? "in the future" : "neither a span of time nor a date"}.`;
  throw new GodmodeError("usage.since", message, "Give a span such as 12h, 30d or 2w, or a past date as YYYY-MM-DD.");
}
