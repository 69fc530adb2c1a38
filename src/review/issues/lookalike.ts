import type { Block, ChangedFile, ChangeMap, Line } from "./change-map.ts";

/** Formatters add and remove `;`, `,` and braces and swap quote marks, so those are left out. */
const TOKEN = /[\p{L}_$][\p{L}\p{N}_$]*|\d+|[^\s;,{}'"`]/gu;
const NAME = /^[\p{L}_$]/u;

/** Code without its layout. */
interface Tokens {
  tokens: Line[];
  /** One character for each token, the same one for every name. */
  shape: string;
}

/** A run of added lines. */
export interface Passage extends Tokens {
  file: ChangedFile;
}

function tokensOf(lines: Line[]): Tokens {
  const tokens = lines.flatMap(({ line, text }) => (text.match(TOKEN) ?? []).map((token) => ({ line, text: token })));
  return { tokens, shape: tokens.map(({ text }) => (NAME.test(text) ? "a" : text.charAt(0))).join("") };
}

export function passagesOf(map: ChangeMap): Passage[] {
  return map.files.flatMap((file) => file.blocks.map(({ added }) => ({ file, ...tokensOf(added) })));
}

/** Whether the tokens at `start` are the quote's, with each name changed in one way and at least half of them kept. */
function isRenaming(quote: Line[], tokens: Line[], start: number): boolean {
  const names = new Map<string, string>();
  for (const [index, { text }] of quote.entries()) {
    const now = tokens[start + index]?.text ?? "";
    if (now !== (NAME.test(text) ? (names.get(text) ?? now) : text)) return false;
    if (NAME.test(text)) names.set(text, now);
  }
  return [...names].filter(([was, is]) => was === is).length * 2 >= names.size;
}

/** Fewer pairs than this say too little about whose code it is. */
const LEAST_PAIRS = 6;

function pairsOf(lines: Line[]): Set<string> {
  const { tokens } = tokensOf(lines);
  return new Set(tokens.slice(1).map(({ text }, index) => `${tokens[index]?.text} ${text}`));
}

/** Whether the block still adds most of what the quote had brought to the lines that it replaces. */
export function isEditOf(quote: string, { added, removed }: Pick<Block, "added" | "removed">): boolean {
  const brought = pairsOf([{ line: 0, text: quote }]).difference(pairsOf(removed));
  return brought.size >= LEAST_PAIRS && brought.intersection(pairsOf(added)).size * 3 >= brought.size * 2;
}

/** Where the change adds the quoted code in another layout or under other names. Too short a quote is anywhere. */
export function findLookalike(
  quote: string,
  passages: () => Passage[],
  leastTokens: number,
): { file: ChangedFile; line: number } | null {
  const wanted = tokensOf([{ line: 0, text: quote }]);
  if (wanted.tokens.length < leastTokens) return null;
  for (const { file, tokens, shape } of passages()) {
    for (let at = shape.indexOf(wanted.shape); at >= 0; at = shape.indexOf(wanted.shape, at + 1)) {
      if (isRenaming(wanted.tokens, tokens, at)) return { file, line: tokens[at]?.line ?? 1 };
    }
  }
  return null;
}
