import { type Token, verdictOf } from "./tokens.ts";

const PASSING = "(?:true|yes|agree|partial|partly|approve|accept|lgtm|pass)";
const TAGGED = /(?:<|&lt;)(?:verdict|score)\b/i;
/** The looser forms that a reply may take: JSON, or a labelled line. */
const LABELLED = {
  verdict: new RegExp(String.raw`\b(?:verdict|agree)\W{1,40}${PASSING}`, "i"),
  score: /"score"\s{0,9}:\s{0,9}"?\d|^\W{0,20}(?:final |overall )?score\W{0,4}:\W{0,9}\d/im,
};

/** Whether a reviewer that only quoted `material` could seem to have concluded. */
export function readsAsConclusion(material: string, endsIn: "verdict" | "score"): boolean {
  return TAGGED.test(material) || LABELLED[endsIn].test(material);
}

function isField(token: Token | undefined, name: string): token is Token & { kind: "field" } {
  return token?.kind === "field" && token.name === name;
}

/** Where the verdict or score that starts at `start` ends; null if none starts there. */
function conclusionEnd(tokens: Token[], start: number): number | null {
  const first = tokens[start];
  if (isField(first, "score") || isField(first, "agree")) return start + 1;
  if (first?.kind !== "open" || first.name !== "verdict") return null;
  let end = start + 1;
  while (end < tokens.length && tokens[end]?.kind !== "open" && tokens[end]?.kind !== "close") end++;
  const last = tokens[end];
  return last?.kind === "close" && last.name === "verdict" ? end + 1 : end;
}

/** Drops each verdict and score that does not carry `code`, as quoted text. A rejection stays if nothing carries it. */
export function withoutQuotedConclusions(tokens: Token[], code: string): Token[] {
  const isCode = (token: Token): boolean => isField(token, "check") && token.text.trim().toLowerCase() === code;
  const rejects = (token: Token): boolean => isField(token, "agree") && verdictOf(token.text) === "disagree";
  const isAnswered = tokens.some(isCode);
  const kept: Token[] = [];
  for (let start = 0; start < tokens.length; ) {
    const end = conclusionEnd(tokens, start);
    const own = tokens.slice(start, end ?? start + 1);
    // A score's attribute comes just before it, and a JSON key on either side.
    const carries = end !== null && tokens.slice(Math.max(0, start - 1), end + 1).some(isCode);
    const isQuoted = end !== null && !carries && (isAnswered || !own.some(rejects));
    for (const token of own) if (!isQuoted || token.kind === "ambiguous" || token.kind === "unclosed") kept.push(token);
    start += own.length;
  }
  return kept;
}
