import { stemmer } from "stemmer";
import { memoized } from "../../system/memoized.ts";
import { FAULTS, FILLER, NEGATION, SYNONYMS } from "./vocabulary.ts";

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
