import { isBlocker, type ParsedReply, SEVERITIES } from "../finding.ts";
import { interpret } from "./interpret.ts";
import { scanReply } from "./scan.ts";

export const MAX_REPLY_LENGTH = 4_000_000;
/** Merging compares each finding with every other. */
export const MAX_FINDINGS = 200;

/**
 * Reads a reply in, or near, the findings format. Any text is accepted; an unclear one has no verdict.
 * With the pack's `check`, only a verdict or score that carries it can pass.
 */
export function readReply(text: string, check: string | null = null): ParsedReply {
  const reply = Bun.stripANSI(text.slice(0, MAX_REPLY_LENGTH))
    .replace(/^\ufeff/, "")
    .replace(/\r\n?/g, "\n");
  const read = withinFindingsLimit(interpret(scanReply(reply), check));
  return text.length > MAX_REPLY_LENGTH
    ? inconclusive(read, `is over ${MAX_REPLY_LENGTH / 1e6} million characters, and the rest is not read`)
    : read;
}

/** With no verdict or score it cannot pass, even once every blocker that was read has been dismissed. */
export function inconclusive<Reply extends Omit<ParsedReply, "claims">>(reply: Reply, message: string): Reply {
  return { ...reply, verdict: null, score: null, answers: upheldIn(reply), overflow: { message, grave: true } };
}

/** The answers that keep an issue open. */
export function upheldIn({ answers }: Pick<ParsedReply, "answers">): ParsedReply["answers"] {
  return Object.fromEntries(Object.entries(answers).filter(([, answer]) => answer === "open"));
}

/** Keeps the gravest findings, in the order in which they were written. */
function withinFindingsLimit(reply: ParsedReply): ParsedReply {
  const { claims } = reply;
  if (claims.length <= MAX_FINDINGS) return reply;
  const ranked = SEVERITIES.flatMap((level) => claims.filter(({ severity }) => severity === level));
  const gravest = new Set(ranked.slice(0, MAX_FINDINGS));
  const kept = { ...reply, claims: claims.filter((claim) => gravest.has(claim)) };
  const message = `lists ${claims.length} findings, and only the gravest ${MAX_FINDINGS} are read`;
  return ranked.slice(MAX_FINDINGS).some(isBlocker)
    ? inconclusive(kept, message)
    : { ...kept, overflow: { message, grave: false } };
}
