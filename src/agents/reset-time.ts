import { GodmodeError } from "../system/errors.ts";
import { UNIT_MS } from "../system/time.ts";

const HINT = "Give +90m, +5h, +7d, an ISO time such as 2030-01-31T18:00Z, or clear.";

function parseIso(text: string): number {
  const [, day, clock = "00:00"] = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d.*))?$/.exec(text) ?? [];
  // Date.parse would roll 30 February into March.
  if (new Date(`${day}T00:00Z`).toJSON()?.slice(0, 10) !== day) return Number.NaN;
  return Date.parse(`${day}T${clock}`);
}

/** When a quota returns, in epoch milliseconds. An ISO time with no zone is local. */
export function parseResetTime(typed: string, now: number): number {
  const [, amount, unit = ""] = /^\+?(\d{1,5}(?:\.\d+)?)([mhd])$/.exec(typed.trim().toLowerCase()) ?? [];
  const time = amount ? now + Number(amount) * (UNIT_MS[unit] ?? 0) : parseIso(typed.trim().toUpperCase());
  if (Number.isNaN(time)) throw new GodmodeError("agent.bad_time", `"${typed}" is not a time.`, HINT);
  return Math.round(time);
}
