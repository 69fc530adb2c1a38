import { findByOwnRules, type Match } from "./credential-rules.ts";

const MASK = "[masked]";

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

/** `filter-comments` would let a comment hide a finding. The others have a stricter or wider rule of ours. */
const UNUSED_RULES = /-(filter-comments|gcp|privatekey|basicauth|database-connection-string)$/;
const PLACEHOLDER = /example|placeholder|redacted|your[_-]|x{12}/i;
/** A secret this long is masked wherever it appears, even where nothing around it gives it away. */
const DISTINCTIVE_LENGTH = 16;

/** Replaces each credential with a mask, and keeps the number of lines. */
export async function maskCredentials(text: string): Promise<Masked> {
  const [masked] = await maskVersions([text]);
  return masked as Masked;
}

/** Masks the versions of one file together: what is a secret in one of them is a secret in all. */
export async function maskVersions(texts: string[]): Promise<Masked[]> {
  const scans = await Promise.all(texts.map(async (text) => ({ text, matches: await findMatches(text) })));
  const secrets = new Set(scans.flatMap(({ text, matches }) => matches.flatMap((match) => partsOf(text, match))));
  const distinctive = [...secrets].filter((secret) => secret.length >= DISTINCTIVE_LENGTH);
  return scans.map(({ text, matches }) => ({
    text: distinctive.reduce((masked, secret) => masked.replaceAll(secret, MASK), cover(text, matches)),
    found: describe(text, matches),
  }));
}

async function findMatches(text: string): Promise<Match[]> {
  // Same length, same offsets. A letter before a token, as in `\n` or Chinese text, would hide it from the rules.
  const plain = text.replace(/\\[nrt]/g, "  ").replace(/[\u0080-\uffff]/g, "~");
  const matches = [...(await findBySecretlint(plain)), ...findByOwnRules(plain)]
    .filter((match) => match.kind === "private key" || !PLACEHOLDER.test(partsOf(plain, match).join("")))
    .sort((a, b) => startOf(a) - startOf(b) || endOf(b) - endOf(a));
  let end = 0;
  return matches.filter((match) => {
    if (endOf(match) <= end) return false;
    end = endOf(match);
    return true;
  });
}

async function findBySecretlint(content: string): Promise<Match[]> {
  // None of its tokens is shorter, and most source files have no such word.
  if (!/[\w+/=.-]{20}/.test(content)) return [];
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
  return messages.map(({ ruleId, range, data }) => {
    // The AWS rule's range starts at the variable's name, so the reported value is looked up.
    const secret = Object.values(data ?? {}).find((value) => String(value).length === range[1] - range[0]);
    const start = Math.max(range[0], secret ? content.indexOf(String(secret), range[0]) : 0);
    return { kind: `${ruleId.replace(/.*-rule-/, "")} credential`, ranges: [[start, start + range[1] - range[0]]] };
  });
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
