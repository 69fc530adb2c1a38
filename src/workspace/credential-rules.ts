/** The credentials that are certain enough to block a change. */
import type { Range } from "./random-values.ts";

/** One credential. No range crosses a line break, so masking keeps every line where it was. */
export interface Match {
  kind: string;
  ranges: Range[];
}

interface Rule {
  kind: string;
  /** The last group is the secret, and ends the match; with no group, the whole match is. */
  pattern: RegExp;
  /** `next` is the character after it. */
  accept?: (secret: string, next: string) => boolean;
}

/** The start of the payload of the token that every JWT tutorial prints. */
const TUTORIAL_JWT = ".eyJzdWIiOiIxMjM0NTY3ODkwI";

/** What secretlint does not know. */
const RULES: Rule[] = [
  { kind: "AWS access key id", pattern: /\bA[KS]IA[A-Z0-9]{16}\b/g },
  { kind: "Google API key", pattern: /\bAIza[\w-]{35}(?![\w-])/g },
  { kind: "Google OAuth secret", pattern: /\bGOCSPX-[\w-]{28,}/g },
  { kind: "Google OAuth token", pattern: /\bya29\.[\w-]{50,}/g },
  { kind: "Azure storage key", pattern: /AccountKey=([A-Za-z0-9+/]{86}==)/g },
  { kind: "PyPI token", pattern: /\bpypi-AgE[\w-]{50,}/g },
  { kind: "npm token", pattern: /_authToken=["']?([\w+/=-]{20,})/g, accept: mixesDigits },
  { kind: "API key", pattern: /\b(?:sk|xai|pplx)-[\w-]{32,}/g, accept: mixesDigits },
  {
    kind: "JSON web token",
    pattern: /\beyJ[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
    accept: (token) => !token.includes(TUTORIAL_JWT),
  },
  {
    kind: "secret value",
    pattern:
      /(?:(?:api|secret|access)[_-]?key|secret|(?:api|auth|access)[_-]?token|password)["']?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}["'`]?([\w+/=-]{24,})/gi,
    accept: (value, next) => !/[(.]/.test(next) && mixesDigits(value),
  },
];

/** Random text keeps switching between digits and letters; names and phrases do not. */
function mixesDigits(text: string): boolean {
  return (text.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= Math.max(3, text.length / 16);
}

function findTokens(text: string): Match[] {
  // Searching is much cheaper than listing matches, and most text has none.
  return RULES.filter(({ pattern }) => text.search(pattern) >= 0).flatMap(({ kind, pattern, accept }) =>
    [...text.matchAll(pattern)].flatMap((match): Match[] => {
      const secret = match[1] ?? match[0];
      const end = match.index + match[0].length;
      return accept?.(secret, text.charAt(end)) === false ? [] : [{ kind, ranges: [[end - secret.length, end]] }];
    }),
  );
}

const URL_LOGIN = /:\/\/([^\s:/@"'`]{0,100}):([^\s/@"'`]{6,200})@([\w.-]+)/g;
const STAND_IN = /[{}<>[\]()]|^[$%*]|^[A-Z_]+$|^[a-z_-]*(pass(word|wd)?|secret|token|change_?me)\d*$/;
const LOCAL_HOST = /^([^.]+|127\.0\.0\.1|0\.0\.0\.0|host\.docker\.internal)$/;

function findUrlPasswords(text: string): Match[] {
  return [...text.matchAll(URL_LOGIN)].flatMap((match): Match[] => {
    const [, user = "", password = "", host = ""] = match;
    if (password === user || STAND_IN.test(password)) return [];
    // A simple password for a service on the developer's own machine protects nothing.
    const isReal = LOCAL_HOST.test(host) ? mixesDigits(password) : /[\dA-Z]|^[^-]{12}/.test(password);
    const start = match.index + `://${user}:`.length;
    return isReal ? [{ kind: "password in a URL", ranges: [[start, start + password.length]] }] : [];
  });
}

const KEY_HEADER = /-----BEGIN[A-Z0-9 ]{0,20} PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_LINE = /[A-Za-z0-9+/][A-Za-z0-9+/=\\]{31,}/g;
const KEY_LAST_LINE = /^[^A-Za-z0-9]{1,200}?([A-Za-z0-9][A-Za-z0-9+/=]*)\W{0,200}(?:=\S{4}\W{0,200})?$/d;
export const MAX_KEY_LENGTH = 20_000;
const MAX_GAP = 300;

/** Takes only the base64, so a key is found when it is quoted, indented, encrypted or cut short, and hides no code. */
function findPrivateKeys(text: string): Match[] {
  return [...text.matchAll(KEY_HEADER)].flatMap((header): Match[] => {
    const offset = header.index + header[0].length;
    const [body = ""] = text.slice(offset, offset + MAX_KEY_LENGTH).split(/-----(?:END|BEGIN)/, 1);
    const ranges: Range[] = [];
    let end = 0;
    for (const line of body.matchAll(KEY_LINE)) {
      if (line.index - end > MAX_GAP || (end === 0 && !/^MII|\d/.test(line[0]))) break;
      end = line.index + line[0].length;
      ranges.push([offset + line.index, offset + end]);
    }
    if (ranges.length === 0) return [];
    const last = text.startsWith("-----END", offset + body.length) && KEY_LAST_LINE.exec(body.slice(end))?.indices?.[1];
    if (last) ranges.push([offset + end + last[0], offset + end + last[1]]);
    return [{ kind: "private key", ranges }];
  });
}

export function findByOwnRules(text: string): Match[] {
  return [...findPrivateKeys(text), ...findTokens(text), ...findUrlPasswords(text)];
}

/** `filter-comments` would let a comment hide a finding. The others have a stricter or wider rule of ours. */
const UNUSED_RULES = /-(filter-comments|gcp|privatekey|basicauth|database-connection-string)$/;

/** What secretlint finds in each of these pieces of lines. It is slow to set up, so it takes many at once. */
export async function findBySecretlint(pieces: string[]): Promise<Match[][]> {
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  secretLintProfiler.setEnabled(false);
  const used = rules.filter((rule) => !UNUSED_RULES.test(rule.meta.id)).map((rule) => ({ id: rule.meta.id, rule }));
  // The NUL stops a rule from reading two unrelated pieces as one.
  const content = pieces.join("\0\n").replaceAll("\r", " ");
  const { messages } = await lintSource({
    source: { content, filePath: "text", contentType: "text" },
    options: { config: { rules: used }, noPhysicFilePath: true },
  });
  const found = pieces.map((): Match[] => []);
  for (const { ruleId, range, loc, data } of messages) {
    const piece = pieces[loc.start.line - 1] ?? "";
    const length = range[1] - range[0];
    // The AWS rule's range starts at the variable's name, so the reported value is looked up.
    const secret = Object.values(data ?? {}).find((value) => String(value).length === length);
    const start = Math.max(loc.start.column, secret ? piece.indexOf(String(secret), loc.start.column) : 0);
    const kind = `${ruleId.replace(/.*-rule-/, "")} credential`;
    found[loc.start.line - 1]?.push({ kind, ranges: [[start, Math.min(piece.length, start + length)]] });
  }
  return found;
}
