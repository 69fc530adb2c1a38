import { decodeXML } from "entities/decode";

const GUTTER = /^\s*L?\d+(?:\s*[|│→:]|\t| {2}|\s*$)/;
const ELLIPSIS = /\[\.{3}\]|\.{3,}|…/;
const ELLIPSIS_LINE = /^(?:\/\/|#|\/\*|--)?\s*(?:\[\.{3}\]|\.{3,}|…)\s*(?:\*\/)?$/;

/** A stretch of a quote between ellipses. */
export interface Piece {
  text: string;
  /** The ellipsis before it may stand for whole lines. */
  skipsLines: boolean;
  /** An ellipsis follows, so it may stop in the middle of a word. */
  trailsOff: boolean;
}

/** Drops all white space except one blank between two words, so that layout does not matter and tokens do. */
export function squeeze(text: string): string {
  return text
    .normalize()
    .replace(/\s+/g, " ")
    .replace(/(?<!\w) | (?!\w)/g, "");
}

/** What a quote may mean, the most literal first: decoration is only removed when the quote is not found with it. */
export function readingsOf(quote: string): Piece[][] {
  let texts = [quote];
  for (const undecorate of [withoutBackticks, withoutGutters, newSide, oldSide, withoutGutters, decodeXML]) {
    texts = [...new Set([...texts, ...texts.map((text) => undecorate(text))])];
  }
  const literal = texts.map((text) => [{ text: squeeze(text), skipsLines: false, trailsOff: false }]);
  return [...literal, ...texts.filter((text) => ELLIPSIS.test(text)).map(splitAtEllipses)];
}

function withoutBackticks(quote: string): string {
  const text = quote.trim();
  if (!text.startsWith("`") || !text.endsWith("`")) return quote;
  const ticks = /^`+/.exec(text)?.[0].length ?? 0;
  const inner = text.slice(ticks, -ticks);
  return ticks >= 3 ? inner.replace(/^[\w+#-]*\r?\n/, "") : inner;
}

function withoutGutters(quote: string): string {
  return quote
    .split("\n")
    .map((line) => line.replace(GUTTER, ""))
    .join("\n");
}

function diffSide(quote: string, kept: string, dropped: string): string {
  const lines = quote.split("\n").map((line) => line.trimStart());
  if (!lines.some((line) => line.startsWith(kept))) return quote;
  return lines
    .filter((line) => !line.startsWith(dropped) && !line.startsWith("@@"))
    .map((line) => (line.startsWith(kept) ? line.slice(1) : line))
    .join("\n");
}

function newSide(quote: string): string {
  return diffSide(quote, "+", "-");
}

function oldSide(quote: string): string {
  // Half of a replacement is no evidence: the added lines may be invented.
  return /^[ \t]*\+/m.test(quote) ? quote : diffSide(quote, "-", "+");
}

function splitAtEllipses(quote: string): Piece[] {
  const lines = quote.split("\n").map((line) => (ELLIPSIS_LINE.test(line.trim()) ? "…" : line));
  const parts = lines.join("\n").split(ELLIPSIS);
  return parts
    .map((part, index) => {
      const before = parts[index - 1] ?? "";
      const gap = before.slice(before.trimEnd().length) + part.slice(0, part.length - part.trimStart().length);
      const skipsLines = gap.includes("\n") || /[{([]/.test(before.trimEnd().slice(-1));
      return { text: squeeze(part), skipsLines, trailsOff: index < parts.length - 1 };
    })
    .filter((piece) => piece.text);
}
