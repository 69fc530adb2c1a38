import type { ParsedReply } from "../finding.ts";
import { interpret } from "./interpret.ts";
import { inconclusive, MAX_REPLY_LENGTH, withinFindingsLimit } from "./limits.ts";
import { tolerantTokens } from "./tolerant.ts";
import { wellFormedTokens } from "./well-formed.ts";

/** Reads a reply in, or near, the findings format. Any text is accepted; an unclear one has no verdict. */
export function readReply(text: string): ParsedReply {
  const reply = Bun.stripANSI(text.slice(0, MAX_REPLY_LENGTH))
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n");
  const read = withinFindingsLimit(interpret(wellFormedTokens(reply) ?? tolerantTokens(reply)));
  return text.length > MAX_REPLY_LENGTH
    ? inconclusive(read, `is over ${MAX_REPLY_LENGTH / 1e6} million characters, and the rest is not read`)
    : read;
}
