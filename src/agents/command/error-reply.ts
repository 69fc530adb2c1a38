import type { Failure } from "../driver.ts";
import { classifyFailure } from "../failure.ts";

const MAX_ERROR_LENGTH = 2000;

const ERROR_OPENINGS = [
  /^\W*(?:[\w.-]+: )?(?:api |http |fatal )?[\w.]*error(?: code)?(?: ?:| \(?[45]\d\d\b)/i,
  /^[[\s]*\{\s*(?:"type": ?"error"|"error")/,
  /^(?:HTTP\S* )?[45]\d\d:? (?:too many|unauthori|forbidden|payment required|internal server|bad gateway|service unav)/i,
  /^\W*(?:you(?:'ve| have)? (?:hit|exceeded|exhausted|reached) your|invalid api key\s*(?:[.·:]|$))/i,
  /^\W*(?:rate limit|usage limit|quota) (?:exceeded|reached)\s*(?:[.·:,]|for\b|$)/i,
];
const REPLY_ELEMENT = /<\/(?:verdict|finding|findings|score|reasoning)>/;

/** Some programs print a provider's error in place of an answer, and report success. */
export function errorInPlaceOfReply(reply: string): Failure | undefined {
  if (reply.length > MAX_ERROR_LENGTH || REPLY_ELEMENT.test(reply)) return undefined;
  const text = Bun.stripANSI(reply).trim();
  if (!ERROR_OPENINGS.some((opening) => opening.test(text))) return undefined;
  const found = classifyFailure(text);
  return found.kind === "crashed" ? undefined : found;
}
