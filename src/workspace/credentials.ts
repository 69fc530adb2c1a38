import { MAX_KEY_LENGTH, type Match } from "./credential-rules.ts";
import { type Scan, scanTexts } from "./credential-scan.ts";
import type { Range } from "./random-values.ts";

export const MASK = "[masked]";
const UTF16_MASK = Buffer.from(MASK, "utf16le").toString("latin1");

export interface Credential {
  kind: string;
  /** Where it starts, from 1. */
  line: number;
  /** Tells one credential from another without revealing it. */
  fingerprint: string;
}

export interface Masked {
  text: string;
  /** Only what is certain enough to block. More than this may be masked. */
  found: Credential[];
}

/** Masks the versions of one file together: what is a secret in one of them is a secret in all. */
export type Masker = (versions: string[]) => Masked[];

/** Replaces each credential with a mask, and keeps the number of lines. */
export async function maskCredentials(text: string, signal?: AbortSignal): Promise<Masked> {
  return (await createMasker([text], signal))([text])[0] as Masked;
}

/** Masks what a person, an agent or a program wrote. */
export async function masked(text: string): Promise<string> {
  return text && (await maskCredentials(withoutColours(text))).text;
}

/** A colour code inside a credential would hide it from the rules. */
function withoutColours(text: string): string {
  return text.replace(/\p{Cc}\[[\d;]*[mK]/gu, (code) => Bun.stripANSI(code));
}

/** A masker for these texts and no others. Many at once are much quicker than one at a time. */
export async function createMasker(texts: string[], signal?: AbortSignal): Promise<Masker> {
  const distinct = [...new Set(texts)];
  const scans = new Map((await scanTexts(distinct, signal)).map((scan, at) => [distinct[at], scan]));
  scans.set("", { credentials: [], ranges: [] });
  return (versions) => {
    const known = new KnownSecrets();
    const scanned = versions.map((text) => {
      const scan = scans.get(text);
      if (!scan) throw new Error("The masker was not made for this text.");
      known.add(text, scan.ranges);
      return { text, ...scan };
    });
    return scanned.map(({ text, credentials, ranges }) => ({
      text: cover(text, [...ranges, ...known.findIn(text)]),
      found: describe(text, credentials),
    }));
  };
}

/** A secret this long is masked wherever it appears, even where nothing around it gives it away. */
const DISTINCTIVE_LENGTH = 16;

/** Finds any number of secrets again in one pass, by their first characters. */
class KnownSecrets {
  private readonly secrets = new Set<string>();
  private readonly lengthsByStart = new Map<string, Set<number>>();

  add(text: string, ranges: Range[]): void {
    for (const secret of ranges.map((range) => text.slice(...range))) {
      if (secret.length < DISTINCTIVE_LENGTH) continue;
      const start = secret.slice(0, DISTINCTIVE_LENGTH);
      this.secrets.add(secret);
      this.lengthsByStart.set(start, (this.lengthsByStart.get(start) ?? new Set<number>()).add(secret.length));
    }
  }

  findIn(text: string): Range[] {
    const found: Range[] = [];
    if (this.secrets.size === 0) return found;
    for (const { 0: word, index } of text.matchAll(/[!-~]{16,}/g)) {
      for (let at = index; at <= index + word.length - DISTINCTIVE_LENGTH; at++) {
        const lengths = this.lengthsByStart.get(text.slice(at, at + DISTINCTIVE_LENGTH));
        if (!lengths) continue;
        const longest = Math.max(0, ...[...lengths].filter((length) => this.secrets.has(text.slice(at, at + length))));
        if (longest === 0) continue;
        found.push([at, at + longest]);
        at += longest - 1;
      }
    }
    return found;
  }
}

/** The part of `text` between `from` and `to`, with a mask over each range. */
function cover(text: string, ranges: Range[], from = 0, to = text.length): string {
  let covered = "";
  let done = from;
  for (const [start, end] of ranges.toSorted((a, b) => a[0] - b[0])) {
    if (start >= to) break;
    if (start >= done) covered += text.slice(done, start) + (text[start + 1] === "\0" ? UTF16_MASK : MASK);
    done = Math.max(done, end);
  }
  return covered + text.slice(done, to);
}

function describe(text: string, matches: Match[]): Credential[] {
  let line = 1;
  let counted = 0;
  return matches.map(({ kind, ranges }) => {
    const start = ranges[0]?.[0] ?? 0;
    line += text.slice(counted, start).split("\n").length - 1;
    counted = start;
    const secret = ranges.map((range) => text.slice(...range)).join("");
    return { kind, line, fingerprint: Bun.CryptoHasher.hash("sha256", secret, "hex").slice(0, 12) };
  });
}

/** How far back a name can stand from its value, and a comment after it. */
const CONTEXT_LENGTH = 400;
const COMMENT_LENGTH = 40;
/** White space, or a visible character that no secret has. An unseen one, as in a colour code, ends no word. */
const WORD_BREAK = /[ \t\n]|[^\p{ASCII}\p{C}]/u;

/** Masks text that arrives in pieces, by holding back whatever the next piece could turn into a secret. */
export class StreamMasker {
  private readonly known = new KnownSecrets();
  /** The end of what was released, unmasked. */
  private context = "";
  private held = "";

  /** What can now be shown. Each call must wait for the one before. */
  async push(piece: string): Promise<string> {
    this.held += piece;
    if (!WORD_BREAK.test(piece)) return "";
    this.held = withoutColours(this.held);
    return this.release(safeLength(this.held));
  }

  /** The rest, once no more will come. */
  flush(): Promise<string> {
    this.held = withoutColours(this.held);
    return this.release(this.held.length);
  }

  private async release(length: number): Promise<string> {
    if (length === 0) return "";
    const text = this.context + this.held;
    const [from, to] = [this.context.length, this.context.length + length];
    const [{ ranges }] = (await scanTexts([text])) as [Scan];
    this.known.add(text, ranges);
    [this.context, this.held] = [text.slice(Math.max(0, to - CONTEXT_LENGTH), to), text.slice(to)];
    return cover(text, [...ranges, ...this.known.findIn(text)], from, to);
  }
}

/** Up to an unfinished private key, a long word that a comment may yet name, or an unfinished word. */
function safeLength(text: string): number {
  const key = text.lastIndexOf("-----BEGIN");
  const isInKey = key >= 0 && text.length - key < MAX_KEY_LENGTH && !text.includes("-----END", key);
  let end = isInKey ? key : text.length;
  const tail = Math.max(text.lastIndexOf("\n", end - 1) + 1, end - COMMENT_LENGTH);
  const longWord = text.slice(tail, end).search(/[\w+/=-]{12}/);
  if (longWord >= 0) end = tail + longWord;
  while (end > 0 && !WORD_BREAK.test(text[end - 1] ?? "")) end--;
  return end;
}
