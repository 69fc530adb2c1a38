/** Finds random-looking values beside the name of a secret, in any syntax. They are masked, and block nothing. */

export type Range = [start: number, end: number];

/** The letters that follow each letter in 96% of the letter pairs of words in source code. */
const COMMON_PAIRS = new Set(
  `a:bcdfgiklmnprstuvwy b:aeilorsu c:acehiklorstu d:adeilorsu e:abcdefgilmnpqrstvwxy f:aefilortu g:aeghilnorsu
  h:aeiortu i:abcdefglmnoprstvxz j:eo k:aeis l:adeilostuy m:abeimopsu n:acdefgiklnostuvy o:abcdfgiklmnoprstuvw
  p:aeiloprstuy q:u r:acdefgiklmnorstuvy s:acehiklmopstuwy t:acefhilorstuy u:abcdegilmnprst v:aeio w:aehinors
  x:ceipt y:pst z:e`
    .split(/\s+/)
    .flatMap((row) => Array.from(row.slice(2), (letter) => row[0] + letter)),
);
/** Enough to judge a value by, however long it is. */
const SAMPLE_LENGTH = 200;

const SHORT_WORD = /^(?:[A-Z]?[a-z]{1,10}\d{0,2}|[A-Z]{1,10}\d{0,2}|\d)$/;

/** Short words in a path, a name or marks, as in `/run/php8-fpm.sock` and `%DB_PWD%`. A key's groups are of one length. */
function isMadeOfWords(value: string): boolean {
  const inner = /^(%|\*+)(.+)\1$/.exec(value)?.[2];
  const words = (inner ?? value).split(/[-_./]/).filter(Boolean);
  const isName = inner !== undefined || new Set(words.slice(-3).map(({ length }) => length)).size > 1;
  return isName && words.every((word) => SHORT_WORD.test(word));
}

/** Whether many neighbouring characters are ones that no word, name or number puts together. */
export function looksRandom(value: string): boolean {
  let [pairs, odd] = [0, 0];
  const words = value.slice(0, SAMPLE_LENGTH).replace(/(\w)(?=[A-Z][a-z]{3})/g, "$1 ");
  for (const word of words.match(/[\dA-Za-z!@#$%^&*?]{2,}/g) ?? []) {
    for (let at = 0; at < word.length - 1; at++) {
      const pair = word.slice(at, at + 2);
      if (/\d\d/.test(pair)) continue;
      pairs++;
      if (/[a-z][A-Z]/.test(pair) || !COMMON_PAIRS.has(pair.toLowerCase())) odd++;
    }
  }
  return odd >= 5 && odd >= pairs * 0.4 && !isMadeOfWords(value.slice(0, SAMPLE_LENGTH));
}

const SECRET_WORDS =
  "secret|token|pass(?:word|wd|phrase|code)?|pwd?|key|cred(?:ential)?|auth(?:orization|enticate)?|login|psk|bearer|cookie|session(?:id)?|webhook|dsn|salt|jwt|hmac";
const SECRET_WORD = new RegExp(`(?:${SECRET_WORDS}|^pat|^sig)s?$`);
/** These stand where a name would: `curl -u user:VALUE`, `https://VALUE@host`, `mysql -pVALUE` and SQL's words. */
const LOGIN = String.raw` (?:-u|--user)[ =]["']?[^\s:]{0,60}:|://(?:[^\s:/@]{0,60}:)?(?=(?:[^\s/@]{12,200}|[\w+/=]{12,200})@)|(?:mysql|login)\b[^\n]{0,80}? -p ?["']?|identified by ["']`;
const NAME_OR_LOGIN = new RegExp(String.raw`(${LOGIN})|${SECRET_WORDS}|pat\b|sig\b`, "gi");
/** What looks random and is no secret. */
const PUBLIC_WORD = /^(?:sha|md|hash|checksum|digest|integrity|commit|rev|fingerprint|pub|public|publishable|cache)$/;
/** The only words between a name and a value on a later line, as in Kubernetes, Terraform, plists and Android. */
const VALUE_LABEL = /^(?:value|default|type|string|android)$/i;
/** After a plural, as in `secrets:`, `"keys": {` or `[tokens]`, each entry has a label of its own. */
const OPENS_TABLE = /^["']?(?:\]|:| ?[:=] ?\{) *\r?\n/;
const MAX_WORDS_BETWEEN = 5;
const MAX_NAME_LENGTH = 60;

const NAME_END = /[\w-]*/y;
const GAP = /[\s!-/:<-@[-`{-~]{0,120}/y;
const WORD = /[\w-]{1,200}/y;
const SAMPLE = /[\w+/.~-]{12,200}/y;
const VALUE = /[\w+/.~-]*[\w+/~-]={0,2}/y;
const QUOTED_PASSWORD = /[^\s"'`]{12,200}(?=["'`])/y;
const BARE_PASSWORD = /[^\s"'`<>()[\]{},]{12,200}(?=[\s<]|$)/y;
/** Patterns, templates, addresses and expressions have symbols too. */
const NO_PASSWORD = /^[.[]|[^!-~]|\\|\[.*\w-\w.*\]|[$#%]\{|\{\{|\(\?|:\/\/|<\/|(?:%[a-zA-Z]\W.*){2}|^\$[A-Z_\d]+\b/;
const BEFORE_NAME = /(?:["'`]|[=:] ?|echo )([\w+/.~-]{12,}={0,2})["'`]?[,;)]* *(?:[#|>]|\/\/|\/\*|--)[\w ]{0,30}$/d;

function read(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? "";
}

function wordsOf(name: string): string[] {
  return name.match(/[A-Z]?[a-z]+|[A-Z]+(?![a-z])/g)?.map((word) => word.toLowerCase()) ?? [];
}

function isSecretName(name: string): boolean {
  const words = name.length <= MAX_NAME_LENGTH ? wordsOf(name) : [];
  const last = words.findLastIndex((word) => SECRET_WORD.test(word));
  // As in `token_hash` and `public_key`, but not `cache_password`.
  const qualifiers = words.slice(/^keys?$/.test(words[last] ?? "") ? 0 : last);
  return last >= 0 && !qualifiers.some((word) => PUBLIC_WORD.test(word));
}

/** The random value that starts at `at`, or in the symbols of the `gap` before it. */
function valueAt(text: string, at: number, gap: string, inQuery: boolean): Range | null {
  const opener = inQuery ? -1 : gap.search(/["'`][^\s"'`]*$|[\s=:>][^\s"'`=:>]*$/);
  const start = at - gap.length + opener + 1;
  const password = read(/["'`]/.test(gap[opener] ?? "") ? QUOTED_PASSWORD : BARE_PASSWORD, text, start);
  const isPassword = /[!@#$%^&*?]/.test(password) && /[\dA-Z]/.test(password) && !NO_PASSWORD.test(password);
  if (opener >= 0 && isPassword && looksRandom(password)) return [start, start + password.length];

  const sample = read(SAMPLE, text, at);
  // Not a call, and not a pinned version, as in `configure-credentials@COMMIT`.
  if (!looksRandom(sample) || text[at + sample.length] === "(" || gap.endsWith("@")) return null;
  return [at - (/[+/_~]*$/.exec(gap)?.[0].length ?? 0), at + read(VALUE, text, at).length];
}

/** The value within a few words after `name`, and those that directly follow it, as in a list. */
function valuesAfter(text: string, from: number, name: string): Range[] {
  const inQuery = /[?&]/.test(text[from - name.length - 1] ?? "");
  const isTable = /s$/i.test(name) && OPENS_TABLE.test(read(GAP, text, from));
  const values: Range[] = [];
  let onLaterLine = false;
  for (let at = from, left = MAX_WORDS_BETWEEN; left >= 0; left--) {
    const gap = read(GAP, text, at);
    at += gap.length;
    const word = read(WORD, text, at);
    const isSecretUrl = /webhook|dsn/i.test(name) && left >= MAX_WORDS_BETWEEN - 1;
    if (!word || gap === "/" || (gap.startsWith("://") && !isSecretUrl)) break;
    const isPublic = !looksRandom(word) && wordsOf(word).some((part) => PUBLIC_WORD.test(part));
    if (isPublic || /^(?:sha\d+-|h1$)/.test(word)) break;
    const startsLine = gap.includes("\n");
    const continues = !startsLine || values.length > 0 || /[=:(,>|\\[+]/.test(gap);
    onLaterLine ||= startsLine;
    const value = continues && gap !== "." && valueAt(text, at, gap, inQuery);
    if (value) {
      values.push(value);
      [at, left] = [value[1], isTable ? 2 : 1];
    } else if (onLaterLine && !isTable && !VALUE_LABEL.test(word)) break;
    else at += word.length;
  }
  return values;
}

/** As in `"VALUE" // API key` and `echo VALUE > token`. */
function valueBefore(text: string, name: number): Range[] {
  if (!/(?:[#|>]|\/[/*]|--) [\w ]*$/.test(text.slice(Math.max(0, name - 32), name))) return [];
  const from = Math.max(0, name - SAMPLE_LENGTH);
  const [start, end] = BEFORE_NAME.exec(text.slice(from, name))?.indices?.[1] ?? [0, 0];
  return looksRandom(text.slice(from + start, from + end)) ? [[from + start, from + end]] : [];
}

export function findRandomValues(text: string): Range[] {
  const found: Range[] = [];
  const names = new RegExp(NAME_OR_LOGIN);
  for (let match = names.exec(text); match; match = names.exec(text)) {
    if (match[1]) {
      const login = read(/[^\s"'`@]{12,200}/y, text, names.lastIndex);
      if (looksRandom(login) && !NO_PASSWORD.test(login)) found.push([names.lastIndex, names.lastIndex + login.length]);
      continue;
    }
    let start = match.index;
    while (match.index - start <= MAX_NAME_LENGTH && /[\w-]/.test(text[start - 1] ?? "")) start--;
    const end = match.index + read(NAME_END, text, match.index).length;
    const name = text.slice(start, end);
    names.lastIndex = end;
    // Base64 spells short words by chance, and a part of a path or a package at a version names nothing.
    if (text[start - 1] === "/" || /[+/@]/.test(text[end] ?? "") || !isSecretName(name) || looksRandom(name)) continue;
    for (const value of [...valueBefore(text, start), ...valuesAfter(text, end, name)]) {
      found.push(value);
      names.lastIndex = Math.max(names.lastIndex, value[1]);
    }
  }
  return found;
}
