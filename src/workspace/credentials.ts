import { findByOwnRules, type Match } from "./credential-rules.ts";

export const MASK = "[masked]";

export interface Credential {
  kind: string;
  /** Where it starts, from 1. */
  line: number;
  /** Tells one credential from another without revealing it. */
  fingerprint: string;
}

export interface Masked {
  text: string;
  found: Credential[];
}

type MatchesByLine = Map<string, { kind: string; start: number; length: number }[]>;

/** None of secretlint's tokens is shorter, and few lines of code have such a word. */
const hasLongWord = (text: string): boolean => /(?:^|[^\w+/=.-])[\w+/=.-]{20}/.test(text);
/** `filter-comments` would let a comment hide a finding. The others have a stricter or wider rule of ours. */
const UNUSED_RULES = /-(filter-comments|gcp|privatekey|basicauth|database-connection-string)$/;
const PLACEHOLDER = /example|placeholder|redacted|your[_-]|x{12}/i;
/** A secret this long is masked wherever it appears, even where nothing around it gives it away. */
const DISTINCTIVE_LENGTH = 16;

/** Replaces each credential with a mask, and keeps the number of lines. */
export async function maskCredentials(text: string): Promise<Masked> {
  return (await createMasker([text]))([text])[0] as Masked;
}

/** Masks the versions of one file together: what is a secret in one of them is a secret in all. */
export type Masker = (versions: string[]) => Masked[];

/** A masker for these texts and no others. secretlint is slow to set up, so it runs once for them all. */
export async function createMasker(texts: string[]): Promise<Masker> {
  const suspects = new Set(texts.filter(hasLongWord).flatMap((text) => text.split("\n").filter(hasLongWord)));
  const byLine = await findBySecretlint([...suspects]);
  return (versions) => maskVersions(versions, byLine);
}

function maskVersions(texts: string[], byLine: MatchesByLine): Masked[] {
  const scans = texts.map((text) => ({ text, matches: findMatches(text, byLine) }));
  const secrets = new Set(scans.flatMap(({ text, matches }) => matches.flatMap((match) => partsOf(text, match))));
  const distinctive = [...secrets].filter((secret) => secret.length >= DISTINCTIVE_LENGTH);
  return scans.map(({ text, matches }) => ({
    text: distinctive.reduce((masked, secret) => masked.replaceAll(secret, MASK), cover(text, matches)),
    found: describe(text, matches),
  }));
}

/** Same length, same offsets. A letter before a token, as in `\n`, a colour code or Chinese text, would hide it from the rules. */
function plainOf(text: string): string {
  return text
    .replace(/\\[nrt]|\[[\d;]{1,20}m/g, (escaped) => " ".repeat(escaped.length))
    .replace(/[\u0080-\uffff]/g, "~");
}

function findMatches(text: string, byLine: MatchesByLine): Match[] {
  const plain = plainOf(text);
  const all = findByOwnRules(plain);
  let offset = 0;
  for (const line of byLine.size > 0 ? text.split("\n") : []) {
    for (const { kind, start, length } of byLine.get(line) ?? []) {
      all.push({ kind, ranges: [[offset + start, offset + start + length]] });
    }
    offset += line.length + 1;
  }
  const matches = all
    .filter((match) => match.kind === "private key" || !PLACEHOLDER.test(partsOf(plain, match).join("")))
    .sort((a, b) => startOf(a) - startOf(b) || endOf(b) - endOf(a));
  let end = 0;
  return matches.filter((match) => {
    if (endOf(match) <= end) return false;
    end = endOf(match);
    return true;
  });
}

async function findBySecretlint(lines: string[]): Promise<MatchesByLine> {
  const byLine: MatchesByLine = new Map();
  if (lines.length === 0) return byLine;
  // The NUL stops a rule from reading two unrelated lines as one.
  const content = plainOf(lines.join("\0\n")).replaceAll("\r", " ");
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  secretLintProfiler.setEnabled(false);
  const used = rules.filter((rule) => !UNUSED_RULES.test(rule.meta.id)).map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content, filePath: "text", contentType: "text" },
    options: { config: { rules: used }, noPhysicFilePath: true },
  });
  for (const { ruleId, range, loc, data } of messages) {
    const line = lines[loc.start.line - 1] ?? "";
    const length = range[1] - range[0];
    // The AWS rule's range starts at the variable's name, so the reported value is looked up.
    const secret = Object.values(data ?? {}).find((value) => String(value).length === length);
    const start = Math.max(loc.start.column, secret ? line.indexOf(String(secret), loc.start.column) : 0);
    const kind = `${ruleId.replace(/.*-rule-/, "")} credential`;
    byLine.set(line, [...(byLine.get(line) ?? []), { kind, start, length }]);
  }
  return byLine;
}

function startOf({ ranges }: Match): number {
  return ranges[0]?.[0] ?? 0;
}

function endOf({ ranges }: Match): number {
  return ranges.at(-1)?.[1] ?? 0;
}

function partsOf(text: string, { ranges }: Match): string[] {
  return ranges.map(([start, end]) => text.slice(start, end));
}

function cover(text: string, matches: Match[]): string {
  let masked = "";
  let done = 0;
  for (const [start, end] of matches.flatMap((match) => match.ranges)) {
    if (start >= done) masked += text.slice(done, start) + MASK;
    done = Math.max(done, end);
  }
  return masked + text.slice(done);
}

function describe(text: string, matches: Match[]): Credential[] {
  let line = 1;
  let counted = 0;
  return matches.map((match) => {
    line += text.slice(counted, startOf(match)).split("\n").length - 1;
    counted = startOf(match);
    const fingerprint = Bun.CryptoHasher.hash("sha256", partsOf(text, match).join(""), "hex").slice(0, 12);
    return { kind: match.kind, line, fingerprint };
  });
}
