/** Finds passwords that do not look random, where only a password can stand. They are masked, and block nothing. */
import type { Range } from "./random-values.ts";

const NAME = "(?:pass(?:word|wd|phrase)|pwd|_pass)";
const CHARACTER = String.raw`[^\s"'\x60;&,|\\]`;

/** The last group is the password, and ends the match. */
const PLACES = [
  // A string assigned to such a name.
  new RegExp(String.raw`${NAME}["']?\]? {0,9}(?::=|=>|[:=]) {0,9}["'](${CHARACTER}{12,200})(?=["'])`, "gi"),
  new RegExp(`<\\w{0,30}${NAME}>([^\\s<|]{12,200})(?=</)`, "gi"),
  // A connection string, a query or a flag.
  new RegExp(
    String.raw`${NAME}=(?<=(?:\b(?:server|host|source|dbname|user(?: id)?|uid)=[^\n"'(,]{1,150}[; ]|[?&]|--)\w{3,10}=)(${CHARACTER}{8,200})`,
    "gi",
  ),
  // A variable of a shell or a Dockerfile.
  new RegExp(String.raw`(?:PASS(?:WORD|WD|PHRASE)|_PASS|_PWD)=(${CHARACTER}{12,200})(?=[\s"']|$)`, "g"),
  // YAML or INI. With a hyphen it is no name of a variable.
  new RegExp(String.raw`${NAME} ?[:=] ?(?=\w{2,40}-\w)([\w!@#$%^*?-]{12,200})(?=\r?\n|$| +#)`, "gi"),
];

/** A template, an expression, a path, the name of a setting, or an example. */
const NO_PASSWORD =
  /[{}<>[\]()]|^[$%*/~.#@:]|^[\w-]+(?:[./:][a-z_][\w-]*)+$|^(.)\1+$|pass|pwd|secret|test|dummy|fake|change.?me|wrong|valid/i;

/** In a URL, the password that `findUrlPasswords` finds too simple to block. */
const IN_URL = /:\/\/([^\s:/@"'`]{0,100}):(?!\1@)([^\s/@"'`|]{6,200})(?=@(?!127\.|0\.|host\.docker\.)[\w-]+\.\w)/g;

export function findWordPasswords(text: string): Range[] {
  return [...PLACES, IN_URL].flatMap((place) =>
    [...text.matchAll(place)].flatMap((match): Range[] => {
      const [password, end] = [match.at(-1) ?? "", match.index + match[0].length];
      return NO_PASSWORD.test(password) || /^[A-Z\d_]+$/.test(password) ? [] : [[end - password.length, end]];
    }),
  );
}
