import type { ParsedReply } from "../finding.ts";
import { interpret } from "./interpret.ts";
import { tolerantTokens } from "./tolerant.ts";
import { wellFormedTokens } from "./well-formed.ts";

/** Reads a reply in, or near, the findings format. Any text is accepted; an unclear one has no verdict. */
export function readReply(text: string): ParsedReply {
  const reply = Bun.stripANSI(text)
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n");
  return interpret(wellFormedTokens(reply) ?? tolerantTokens(reply));
}
