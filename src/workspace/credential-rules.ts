/** One credential. No range crosses a line break, so masking keeps every line where it was. */
export interface Match {
  kind: string;
  ranges: [start: number, end: number][];
}

interface Rule {
  kind: string;
  /** The last group is the secret, and ends the match; with no group, the whole match is. */
  pattern: RegExp;
  accept?: (secret: string) => boolean;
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
  { kind: "npm token", pattern: /_authToken=["']?([\w+/=-]{20,})/g, accept: looksRandom },
  { kind: "API key", pattern: /\b(?:sk|xai|pplx)-[\w-]{32,}/g, accept: looksRandom },
  {
    kind: "JSON web token",
    pattern: /\beyJ[\w-]{10,500}\.eyJ[\w-]{10,}\.[\w-]{20,}/g,
    accept: (token) => !token.includes(TUTORIAL_JWT),
  },
  {
    kind: "secret value",
    pattern:
      /(?:(?:api|secret|access)[_-]?key|secret|(?:api|auth|access)[_-]?token|password)["']?[ \t]{0,20}(?::=|=>|[:=])[ \t]{0,20}["'`]?([\w+/=-]{24,})(?![\w+/=(.-])/gi,
    accept: looksRandom,
  },
];

/** Random text keeps switching between digits and letters; names and phrases do not. */
function looksRandom(text: string): boolean {
  return (text.match(/\d[a-z]|[a-z]\d/gi)?.length ?? 0) >= Math.max(3, text.length / 16);
}

function findTokens(text: string): Match[] {
  // Searching is much cheaper than listing matches, and most text has none.
  return RULES.filter(({ pattern }) => text.search(pattern) >= 0).flatMap(({ kind, pattern, accept }) =>
    [...text.matchAll(pattern)].flatMap((match): Match[] => {
      const secret = match[1] ?? match[0];
      const end = match.index + match[0].length;
      return accept?.(secret) === false ? [] : [{ kind, ranges: [[end - secret.length, end]] }];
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
    const isReal = LOCAL_HOST.test(host) ? looksRandom(password) : /[\dA-Z]|^[^-]{12}/.test(password);
    const start = match.index + `://${user}:`.length;
    return isReal ? [{ kind: "password in a URL", ranges: [[start, start + password.length]] }] : [];
  });
}

const KEY_HEADER = /-----BEGIN[A-Z0-9 ]{0,20} PRIVATE KEY(?: BLOCK)?-----/g;
const KEY_LINE = /[A-Za-z0-9+/][A-Za-z0-9+/=\\]{31,}/g;
const KEY_LAST_LINE = /^[^A-Za-z0-9]{1,200}?([A-Za-z0-9][A-Za-z0-9+/=]*)\W{0,200}(?:=\S{4}\W{0,200})?$/d;
const MAX_KEY_LENGTH = 20_000;
const MAX_GAP = 300;

/** Takes only the base64, so a key is found when it is quoted, indented, encrypted or cut short, and hides no code. */
function findPrivateKeys(text: string): Match[] {
  return [...text.matchAll(KEY_HEADER)].flatMap((header): Match[] => {
    const offset = header.index + header[0].length;
    const [body = ""] = text.slice(offset, offset + MAX_KEY_LENGTH).split(/-----(?:END|BEGIN)/, 1);
    const ranges: Match["ranges"] = [];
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
