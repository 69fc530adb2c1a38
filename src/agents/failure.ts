import { sum } from "../system/sum.ts";
import { UNIT_MS } from "../system/time.ts";
import type { Failure, FailureKind, Outcome, Reply } from "./driver.ts";

const MAX_MESSAGE_LENGTH = 300;
/** An error says what it is near its start; the rest is a trace or an echo of the request. */
const MAX_READ_LENGTH = 4000;

const TOO_LARGE =
  /context.?(length|window|overflow)|(prompt|input|request).{0,12}too.(long|large)|exceeds the maximum (length|number of tokens)|maximum (allowed )?(prompt|input) length|context size|model token limit|token count.{0,20}exceeds/i;
const SHORT_WINDOW = /per.?(minute|second|min\b)|\b[TR]PM\b/i;
const LONG_WINDOW = /per.?(day|week|month)|daily|weekly|monthly|\b[TR]PD\b/i;
/** A limit that lifts this soon is no exhausted account, whatever it is called. */
const SHORT_WAIT_MS = 2 * 60_000;
const QUOTA =
  /quota|spend(ing)? cap|out of (extra )?usage|usage.limit|hit your .{0,30}limit|(daily|weekly|monthly|hour|spend(ing)?) limit|per.day|credit balance|(insufficient|out of|more) (credits|balance|funds)|exhausted your|billing.(error|hard)|payment required/i;
const RATE_LIMIT = /rate.?limit|too many requests|resource.?(has been )?exhausted|throttl/i;
const AUTH =
  /unauthori[sz]ed|unauthenticated|authenticat|not (logged|signed) in|\/login|\b(log|sign) ?in again|api.?key|auth (method|type)|missing environment variable|token.{0,30}(expired|revoked|refresh)|ineligible ?tier|client is no longer supported|not eligible|upgrade to Plus/i;
const PROVIDER =
  /overloaded|at capacity|high demand|server.error|unavailable|bad gateway|ECONN|ENOTFOUND|ETIMEDOUT|fetch failed|connection (error|failed|refused|reset)|cannot connect|stream disconnected|API Error/i;
const STATED_STATUS = /(?:^|\b(?:status(?: ?code)?|error|code|HTTP)["':= ]{1,4}|\()([45]\d\d)\b/i;

const SPAN = /(\d+(?:\.\d+)?) ?(ms|d(?:ays?)?|h(?:ours?|rs?)?|m(?:in(?:ute)?s?)?|s(?:ec(?:ond)?s?)?)(?![a-z])/gi;

/** A failure whose message is one short line, safe for a terminal. */
export function failure(kind: FailureKind, message: string): Failure {
  const line = Bun.stripANSI(message.slice(0, MAX_READ_LENGTH))
    .replace(/[\s\p{Cc}\p{Cf}]+/gu, " ")
    .trim();
  const clipped = line.length > MAX_MESSAGE_LENGTH ? `${line.slice(0, MAX_MESSAGE_LENGTH - 1)}…` : line;
  return { kind, message: clipped.toWellFormed() };
}

/**
 * Sorts an error text from a CLI or a provider; never give it a model's own words.
 * What is not recognised is `provider` if it has an HTTP status, and `crashed` otherwise.
 * `retryAt` is the time that a header stated.
 */
export function classifyFailure(message: string, status?: number, now = Date.now(), retryAt?: number): Failure {
  const text = Bun.stripANSI(message.slice(0, MAX_READ_LENGTH)).trim();
  const stated = STATED_STATUS.exec(text)?.[1];
  const resetsAt = retryAt ?? resetTime(text, now);
  const liftsSoon = resetsAt !== undefined && resetsAt - now <= SHORT_WAIT_MS;
  const kind = kindOf(text, status ?? (stated ? Number(stated) : undefined), liftsSoon);
  const found = failure(kind, text || (status ? `HTTP status ${status}` : "No cause was given."));
  return resetsAt !== undefined && ["quota", "rate_limit", "provider"].includes(kind) ? { ...found, resetsAt } : found;
}

/** What a result tells of a failure. */
export function reported(cause: Failure | null | undefined): Pick<Failure, "kind" | "message"> | null {
  return cause ? { kind: cause.kind, message: cause.message } : null;
}

/** A blank reply is a failure. */
export function replied(reply: Reply): Outcome {
  return reply.text.trim() ? { reply } : { failure: failure("empty", "The agent finished without an answer.") };
}

function kindOf(text: string, status: number | undefined, liftsSoon: boolean): FailureKind {
  if (status === 401) return "auth";
  if (status === 402) return "quota";
  if (status === 413 || TOO_LARGE.test(text)) return "too_large";
  if (status !== undefined && status >= 500) return "provider";
  if (/not your usage limit/i.test(text)) return "rate_limit";
  // Google and Azure call a limit per minute a quota too.
  if (SHORT_WINDOW.test(text) && !LONG_WINDOW.test(text)) return "rate_limit";
  if (QUOTA.test(text)) return liftsSoon && !LONG_WINDOW.test(text) ? "rate_limit" : "quota";
  if (status === 429 || RATE_LIMIT.test(text)) return "rate_limit";
  if (status === 403 || AUTH.test(text)) return "auth";
  return status !== undefined || PROVIDER.test(text) ? "provider" : "crashed";
}

function resetTime(text: string, now: number): number | undefined {
  const wait = /(?:again|retry|resets?) (?:in|after) ((?:[\d.]+ ?[a-z]+,? ?(?:and )?)+)/i.exec(text)?.[1] ?? "";
  const spans = [...wait.matchAll(SPAN)].map(([, count, unit = ""]) =>
    unit === "ms" ? Number(count) : Number(count) * (UNIT_MS[unit.charAt(0).toLowerCase()] ?? 0),
  );
  if (spans.length > 0) return now + Math.round(sum(spans));

  const stated = /(?:again|resets?) (?:at|on) (.+)/i.exec(text)?.[1] ?? "";
  const time = Date.parse(/^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)/.exec(stated)?.[0] ?? "") || localTime(stated, now);
  return time > now ? time : undefined;
}

/** Codex states the user's local time: "3:05 PM", or "Jan 2nd, 2027 3:05 PM". */
function localTime(stated: string, now: number): number {
  const [, day, clock] = /^(\w{3} \d+(?:st|nd|rd|th)?, \d{4} )?(\d+:\d\d [AP]M)/.exec(stated) ?? [];
  if (!clock) return Number.NaN;
  return Date.parse(`${day?.replace(/(?<=\d)[a-z]{2}/, "") ?? new Date(now).toDateString()} ${clock}`);
}
