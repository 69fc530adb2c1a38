import { type Piece, readingsOf, squeeze } from "./readings.ts";

export interface Located {
  line: number;
  text: string;
}

/** Lines prepared for many searches. */
export interface LineIndex {
  lines: Located[];
  /** All lines, squeezed and joined. */
  code: string;
  /** Where each line starts in `code`, and last of all its end. */
  starts: number[];
}

interface Span {
  start: number;
  end: number;
}

const DISTINCTIVE_LENGTH = 8;
const MAX_SKIPPED_LINES = 80;
/** In each direction from the cited line; this bounds the work on repetitive files. */
const MAX_CANDIDATES = 500;

/** Where a quote starts, and the whole lines that it covers; of several places, the nearest to `nearLine`. */
export function locateQuote(fileText: string, quote: string, nearLine: number | null): Located | null {
  return locateIn(indexText(fileText), quote, nearLine);
}

export function indexText(fileText: string): LineIndex {
  const lines = fileText.replace(/^\ufeff/, "").split("\n");
  return indexLines(lines.map((text, index) => ({ line: index + 1, text })));
}

export function indexLines(lines: Located[]): LineIndex {
  const starts: number[] = [];
  let code = "";
  let endsInWord = false;
  for (const [index, { line, text }] of lines.entries()) {
    const squeezed = squeeze(text);
    // A quote cannot run on over lines that are missing from the list.
    if (index > 0 && lines[index - 1]?.line !== line - 1) code += "\n";
    else if (endsInWord && /^\w/.test(squeezed)) code += " ";
    starts.push(code.length);
    code += squeezed;
    if (squeezed) endsInWord = /\w/.test(squeezed.slice(-1));
  }
  return { lines, code, starts: [...starts, code.length] };
}

export function locateIn(index: LineIndex, quote: string, nearLine: number | null): Located | null {
  for (const pieces of readingsOf(quote)) {
    const nearest = nearestSpan(index, pieces, nearLine ?? 1);
    const span = nearest && identified(index, pieces, nearest, nearLine);
    if (!span) continue;
    const covered = index.lines.slice(rowAt(index, span.start), rowAt(index, span.end - 1) + 1);
    return { line: lineAt(index, span.start), text: covered.map(({ text }) => text.replace(/\r$/, "")).join("\n") };
  }
  return null;
}

/** The last position below `length` that passes a test which holds up to some point; 0 if none does. */
function lastWhere(length: number, holds: (position: number) => boolean): number {
  let low = 0;
  let high = length - 1;
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (holds(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

function rowAt({ lines, starts }: LineIndex, offset: number): number {
  return lastWhere(lines.length, (row) => (starts[row] ?? 0) <= offset);
}

function lineAt(index: LineIndex, offset: number): number {
  return index.lines[rowAt(index, offset)]?.line ?? 1;
}

function nearestSpan(index: LineIndex, pieces: Piece[], nearLine: number): Span | null {
  const { code, lines, starts } = index;
  const first = pieces[0]?.text;
  if (!first || !pieces.every(({ text }) => code.includes(text))) return null;
  const origin = starts[lastWhere(lines.length, (row) => (lines[row]?.line ?? 0) <= nearLine)] ?? 0;
  const search = (next: (previous: number) => number, from: number): Span | null => {
    for (let start = next(from), tried = 0; start >= 0 && tried < MAX_CANDIDATES; start = next(start), tried++) {
      const span = spanFrom(index, pieces, start);
      if (span) return span;
    }
    return null;
  };
  const before = search((previous) => (previous > 0 ? code.lastIndexOf(first, previous - 1) : -1), origin);
  const after = search((previous) => code.indexOf(first, previous + 1), origin - 1);
  if (!before || !after) return before ?? after;
  const distance = (span: Span): number => Math.abs(lineAt(index, span.start) - nearLine);
  return distance(before) <= distance(after) ? before : after;
}

function spanFrom(index: LineIndex, pieces: Piece[], start: number): Span | null {
  const { code, starts } = index;
  if (splitsWord(code, start)) return null;
  let end = start + (pieces[0]?.text.length ?? 0);
  for (const { text, skipsLines } of pieces.slice(1)) {
    const limit = starts[rowAt(index, end - 1) + 1 + (skipsLines ? MAX_SKIPPED_LINES : 0)] ?? code.length;
    const offset = code.slice(end, limit + text.length - 1).indexOf(text);
    if (offset < 0) return null;
    end += offset + text.length;
  }
  return splitsWord(code, end) && !pieces.at(-1)?.trailsOff ? null : { start, end };
}

/** `limit = 360` is not a quote of `limit = 3600`. */
function splitsWord(code: string, offset: number): boolean {
  return offset > 0 && /^\w\w/.test(code.slice(offset - 1, offset + 1));
}

/** A short quote or a lone word proves nothing, unless it is a phrase or a whole line and its place is not in doubt. */
function identified(index: LineIndex, pieces: Piece[], span: Span, nearLine: number | null): Span | null {
  const text = pieces.map((piece) => piece.text).join("");
  const letters = text.match(/[\p{L}\d]/gu)?.length ?? 0;
  if (letters < 2) return null;
  if (text.length >= DISTINCTIVE_LENGTH && /\W/.test(text)) return span;
  const row = index.lines[rowAt(index, span.start)];
  const unique = index.code.indexOf(text) === index.code.lastIndexOf(text);
  const isPhrase = /\w\W+\w/.test(text);
  if ((squeeze(row?.text ?? "") === text || isPhrase) && (unique || row?.line === nearLine)) return span;
  return text.length >= DISTINCTIVE_LENGTH ? onlyLineOf(index, text) : null;
}

/** The one line that holds `text` and nothing else, such as a call in Ruby, whose name is also in its definition. */
function onlyLineOf({ code, lines, starts }: LineIndex, text: string): Span | null {
  const [start, another] = starts.filter(
    (start, row) => code.startsWith(text, start) && squeeze(lines[row]?.text ?? "") === text,
  );
  return start === undefined || another !== undefined ? null : { start, end: start + text.length };
}
