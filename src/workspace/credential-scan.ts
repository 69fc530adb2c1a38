import { setImmediate } from "node:timers/promises";
import { findByOwnRules, findBySecretlint, MAX_KEY_LENGTH, type Match } from "./credential-rules.ts";
import { findRandomValues, looksRandom, type Range } from "./random-values.ts";
import { findWordPasswords } from "./word-passwords.ts";

/** Where one text holds secrets. */
export interface Scan {
  /** Those that block, in order, and none inside another. */
  credentials: Match[];
  /** All that is to be masked, the credentials included. */
  ranges: Range[];
}

/** A part of a line that secretlint is to read. */
interface Piece {
  text: string;
  report(match: Match): void;
}

/** Work is done in steps of these many characters, which keeps it linear and lets a signal in between. */
const SECTION_LENGTH = 500_000;
const SECRETLINT_BATCH_LENGTH = 30_000;
/** None of secretlint's tokens is shorter, and few lines of code have such a word. */
const LONG_WORD = /[\w+/=.-]{20,}/g;
const PIECE_MARGIN = 80;
const PLACEHOLDER = /example|placeholder|redacted|your[_-]|x{12}/i;

/** Same length, same offsets. A letter before a token, as in `\n`, a colour code or Chinese text, would hide it from the rules. */
function plainOf(text: string): string {
  return text
    .replace(/\\[nrt]|\[[\d;]{1,20}m/g, (escaped) => " ".repeat(escaped.length))
    .replace(/&(?:quot|apos);/g, '""""""')
    .replace(/[\u0080-\uffff]/g, "|");
}

const startOf = ({ ranges }: Match): number => ranges[0]?.[0] ?? 0;
const endOf = ({ ranges }: Match): number => ranges.at(-1)?.[1] ?? 0;

function moved({ kind, ranges }: Match, by: number): Match {
  return { kind, ranges: ranges.map(([start, end]) => [start + by, end + by]) };
}

function* piecesOf(section: string, report: (match: Match) => void): Generator<Piece> {
  for (const { 0: word, index } of section.matchAll(LONG_WORD)) {
    if (!/\d/.test(word) && !looksRandom(word)) continue;
    const before = section.slice(Math.max(0, index - PIECE_MARGIN), index).replace(/^.*\n/s, "");
    const [after] = section.slice(index + word.length, index + word.length + PIECE_MARGIN).split("\n", 1);
    yield {
      text: before + word + after,
      // A word in the margin may be cut short, and has a piece of its own.
      report(match) {
        const isOwn = endOf(match) > before.length && startOf(match) < before.length + word.length;
        if (isOwn) report(moved(match, index - before.length));
      },
    };
  }
}

function settle(text: string, matches: Match[], values: Range[]): Scan {
  const isReal = (range: Range): boolean => !PLACEHOLDER.test(text.slice(...range));
  let end = 0;
  const credentials = matches
    .filter((match) => match.kind === "private key" || match.ranges.every(isReal))
    .sort((a, b) => startOf(a) - startOf(b) || endOf(b) - endOf(a))
    .filter((match) => {
      if (endOf(match) <= end) return false;
      end = endOf(match);
      return true;
    });
  return { credentials, ranges: [...credentials.flatMap(({ ranges }) => ranges), ...values.filter(isReal)] };
}

/** Runs every rule on each text, in time that is linear in their length. */
export async function scanTexts(texts: string[], signal?: AbortSignal): Promise<Scan[]> {
  // UTF-16 puts a NUL after each letter, so such bytes are also read two at a time.
  const wide = texts.flatMap((text, at) => {
    const first = text.includes("\0") ? text.search(/(?:[!-~]\0){12}/) : -1;
    const offset = first % 2;
    return first < 0
      ? []
      : [{ at, offset, text: Buffer.from(`${text.slice(offset)}\0`, "latin1").toString("utf16le") }];
  });
  const scans = await scanEach([...texts, ...wide.map(({ text }) => text)], signal);
  for (const [index, { at, offset }] of wide.entries()) {
    const [own, other] = [scans[at], scans[texts.length + index]] as [Scan, Scan];
    const inBytes = (ranges: Range[]): Range[] => ranges.map(([start, end]) => [offset + 2 * start, offset + 2 * end]);
    const credentials = other.credentials.map(({ kind, ranges }) => ({ kind, ranges: inBytes(ranges) }));
    scans[at] = {
      credentials: [...own.credentials, ...credentials].sort((a, b) => startOf(a) - startOf(b)),
      ranges: [...own.ranges, ...inBytes(other.ranges)],
    };
  }
  return scans.slice(0, texts.length);
}

async function scanEach(texts: string[], signal?: AbortSignal): Promise<Scan[]> {
  let batch: Piece[] = [];
  let batched = 0;
  let worked = 0;
  async function pauseAfter(length: number): Promise<void> {
    worked += length;
    if (worked < SECTION_LENGTH) return;
    worked = 0;
    await setImmediate();
    signal?.throwIfAborted();
  }
  async function lintBatch(): Promise<void> {
    const found = await findBySecretlint(batch.map(({ text }) => text));
    for (const [at, matches] of found.entries()) for (const match of matches) batch[at]?.report(match);
    await pauseAfter(batched);
    [batch, batched] = [[], 0];
  }

  const results = texts.map((text) => ({ text, matches: [] as Match[], values: [] as Range[] }));
  for (const { text, matches, values } of results) {
    for (let start = 0; start < text.length; start += SECTION_LENGTH) {
      // Sections overlap by the longest credential, and each reports those that start in it.
      const from = Math.max(0, start - MAX_KEY_LENGTH);
      const section = plainOf(text.slice(from, start + SECTION_LENGTH + MAX_KEY_LENGTH));
      const isOwn = (at: number): boolean => at + from >= start && at + from < start + SECTION_LENGTH;
      const report = (match: Match): void => {
        if (isOwn(startOf(match))) matches.push(moved(match, from));
      };
      findByOwnRules(section).forEach(report);
      for (const [first, last] of [...findRandomValues(section), ...findWordPasswords(section)]) {
        if (isOwn(first)) values.push([first + from, last + from]);
      }
      for (const piece of piecesOf(section, report)) {
        batch.push(piece);
        batched += piece.text.length;
        if (batched > SECRETLINT_BATCH_LENGTH) await lintBatch();
      }
      await pauseAfter(section.length);
    }
  }
  if (batch.length > 0) await lintBatch();
  return results.map(({ text, matches, values }) => settle(text, matches, values));
}
