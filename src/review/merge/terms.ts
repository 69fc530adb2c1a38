import { stemmer } from "stemmer";
import { memoized } from "../../system/memoized.ts";

/** Words that say nothing about which problem is meant. Shorter ones are dropped by length. */
const FILLER = `
the and but for from with into onto that this these those then than there here their they them its
are was were been being has have had having does did doing can could may might will would should
must shall when whenever where while which what who whose because since thus therefore hence also
still just even very any some such each every both either via through about upon itself you your
cause lead result make mean get use using happen occur potential potentially possible possibly
likely currently actually simply directly instead rather consider need issue problem bug code line
function method call case due given like etc
der die das den dem des ein eine einer einen einem und oder ist sind wird werden wenn dass mit von
für auf aus bei kann zum zur
los las del una que por para con cuando está esta este puede
les une est sont dans pour avec qui sur par lorsque quand peut cette
jest się dla gdy jeśli przez może oraz który która
что это для при если когда как или может который которая
якщо коли або може який яка
على إلى عند عندما إذا هذا هذه التي الذي كان كانت يمكن
`;

export const NEGATION = "not";

/** Each row is read as its first word. */
const SYNONYMS = [
  `${NEGATION} no never without missing lack absent cannot nicht kein keine pas sans sin nie не нет لا`,
  "null nil none undefined nullptr",
  "throw thrown raise crash panic",
  "check validate validation verify verification guard",
  "wrong incorrect incorrectly wrongly",
  "divide division",
  "argument parameter param arg",
  "delete remove removal",
  "error exception",
  "build built construct",
  "write written",
  "list array",
  "allow let permit enable",
  "typo misspelled misspelling spelling",
  "override overwrite shadow",
  "concurrent concurrently concurrency simultaneous simultaneously",
];

/** Well-known ways to fail. Claims that name different ones are about different problems. */
const FAULTS = [
  /\b(null|nil|undefined|nonetype|nullptr|npe|(is|be|returns?) none)\b|nullpointer/,
  /\b(sql|command|shell|code|header|log|template)[ -]inject|\binject(s|ed)?\b|\binjectable/,
  /\bxss\b|cross-site scripting/,
  /\bcsrf\b|cross-site request/,
  /\bssrf\b|server-side request/,
  /(path|directory) traversal/,
  /\brac(e|es|y)\b|\b(non-?)?atomic|thread-safe|\btoctou\b/,
  /\bdeadlock/,
  /(memory|resource|handle|descriptor|connection|socket)s? leak|\b(never|not) (closed?|released?|freed?)\b/,
  /\b(over|under)flow/,
  /off[ -]by[ -]one|out[ -]of[ -](bounds|range)|bounds check|past the end/,
  /\bby zero\b|zerodivision/,
  /\b(un)?await/,
  /\btime ?outs?\b/,
  /(infinite|endless) (loop|recursion)|loops? forever/,
  /\b(un)?authori[sz]|\b(un)?authenticat|\bpermission|access control/,
  /timing (attack|side)|constant[ -]time/,
  /\bplain ?text\b|\bclear ?text\b/,
  /\bunbounded|\bno limit\b|\bquadratic|\bn\+1 quer/,
  /\bswallow|error handling/,
  /\btypo|\bmisspel/,
  /\bunused\b|dead code|never used/,
];

/** A claim, reduced to what can be compared. */
export interface Terms {
  /** The text without differences of case, accents, spacing and the full stop. */
  plain: string;
  /** The stems of its words, and of the words inside its identifiers. */
  stems: Set<string>;
  /** The stems that belong to identifiers: they say where a problem is, and not what it is. */
  names: Set<string>;
  /** How many stems are neither names nor the negation. */
  proseCount: number;
  /** One bit for each well-known way to fail that it mentions. */
  faults: number;
}

const IDENTIFIER = /`[^`\n]+`|\b\w+(?:\.\w{2,})+|\b\w+(?=\()|\b(?=\w*(?:_|[a-z][A-Z]))\w+/g;
const WORD = /\p{sc=Han}+|(?:(?!\p{sc=Han})\p{L})+|\p{N}+/gu;
// The stemmer knows only English. Other languages mostly inflect past this many letters.
const FOREIGN_STEM_LENGTH = 5;

const filler = memoized(() => new Set(wordsOf(FILLER).map((word) => stemmer(word))));
const synonyms = memoized(
  () =>
    new Map(
      SYNONYMS.flatMap((row) => {
        const stems = row.split(" ").map((word) => stemmer(word));
        return stems.map((stem) => [stem, stems[0]] as const);
      }),
    ),
);

export function termsOf(text: string): Terms {
  const plain = fold(text)
    .replace(/\s+/g, " ")
    .trim()
    .replace(/[.!。]$/, "");
  const names = new Set(wordsOf((text.match(IDENTIFIER) ?? []).join(" ")).map(stemOf));
  const stems = new Set(
    wordsOf(text.replace(/n['’]t\b/gi, " not"))
      .filter((word) => isTelling(word) || names.has(stemOf(word)))
      .map(stemOf),
  );
  const faults = FAULTS.reduce((bits, fault, bit) => bits | (+fault.test(plain) << bit), 0);
  const proseCount = [...stems].filter((stem) => stem !== NEGATION && !names.has(stem)).length;
  return { plain, stems, names, proseCount, faults };
}

function fold(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\p{M}\p{Cf}\u0640]/gu, "")
    .toLowerCase();
}

function wordsOf(text: string): string[] {
  const words = fold(text.replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")).match(WORD) ?? [];
  // Chinese has no spaces, so pairs of characters stand in for its words.
  return words.flatMap((word) =>
    /^\p{sc=Han}{2}/u.test(word) ? Array.from(word.matchAll(/(?=(..))/gu), ([, pair = ""]) => pair) : word,
  );
}

function isTelling(word: string): boolean {
  if (word.length > 2) return !filler().has(stemmer(word));
  return synonyms().has(word) || /[\p{N}\p{sc=Han}]/u.test(word);
}

function stemOf(word: string): string {
  if (/[^a-z\d]/.test(word)) return word.replace(/^[وب]?ال/, "").slice(0, FOREIGN_STEM_LENGTH);
  const stem = stemmer(word);
  return synonyms().get(stem) ?? stem;
}
