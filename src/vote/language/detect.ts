import type { Language } from "../../config/schema.ts";

const SAMPLE_CHARACTERS = 4000;
/** In `eld`'s scores, which run from 0 to 1: a lead that settles the matter, and the least that means anything. */
const CLEAR_LEAD = 0.1;
const SLIGHT_LEAD = 0.02;
/** Developers use these in every language, so they say nothing about which. */
const JARGON = /^(godmode|git|commits?|branch|diff|patch|merge|push|pull|request|staged|unstaged|code|pr|api|ok)$/i;
/** Letters, endings and everyday words that only one of the two has. */
const UKRAINIAN = /[іїєґ'’]|[сцз]ьк|ння$|^(що|щоб|це|цей|ця|цю|чи|як|або|дуже|дякую|ласка|треба|мене|ще|вже|з|й)$/i;
const RUSSIAN = /[ыэъё]|и[еи]$|ния$|тся$|^(что|как|или|и|с|очень|спасибо|пожалуйста|нужно|меня|еще|если)$/i;
/** Persian and Urdu share the Arabic script, and add these to it. */
const NOT_ARABIC = /[پچژگکیےٹ]/;

/** The words of a sentence, without its code, paths, flags and identifiers. */
function wordsOf(text: string): string[] {
  return text
    .slice(0, SAMPLE_CHARACTERS)
    .normalize("NFC")
    .replace(/```.*?(```|$)/gs, " ")
    .replace(/`[^`\n]*`|^.*[{};][ \t\r]*$/gm, " ")
    .split(/\s+/)
    .map((token) => token.replace(/^["'«„“(¿¡]+|["'»”“).,:;!?…؟،]+$/g, ""))
    .filter((word) => /^\p{L}[\p{L}\p{M}'’-]*$/u.test(word) && !/\p{Ll}\p{Lu}/u.test(word) && !JARGON.test(word));
}

async function scoresOf(words: string[]): Promise<Record<string, number | undefined>> {
  const { eld } = await import("eld/extrasmall");
  return eld.detect(words.join(" ")).getScores();
}

async function cyrillicLanguage(words: string[], usual: Language): Promise<Language | undefined> {
  const marks = words.filter((word) => UKRAINIAN.test(word)).length - words.filter((word) => RUSSIAN.test(word)).length;
  if (marks !== 0) return marks > 0 ? "uk" : "ru";
  if (usual === "uk" || usual === "ru") return usual;
  const { uk = 0, ru = 0 } = await scoresOf(words);
  if (Math.abs(uk - ru) < SLIGHT_LEAD) return undefined;
  return uk > ru ? "uk" : "ru";
}

async function latinLanguage(words: string[], usual: Language): Promise<Language | undefined> {
  const scores = await scoresOf(words);
  const score = (language: string): number => scores[language] ?? 0;
  const top = Math.max(0, ...Object.keys(scores).map(score));
  // A short English phrase looks a little like every language, but it has no accents.
  const lead = words.some((word) => /^\p{Ll}/u.test(word) && /[À-ž]/.test(word)) ? SLIGHT_LEAD : CLEAR_LEAD;
  const beats = (language: Language, rival: Language): boolean =>
    language === rival || score(language) - score(rival) >= lead;
  // Far below the top score, the words are in a language that the jury does not speak.
  return (["en", "pl", "es", "de", "fr", "it"] as const)
    .filter((language) => score(language) > 0 && top - score(language) < CLEAR_LEAD)
    .sort((a, b) => score(b) - score(a))
    .find((language) => beats(language, "en") && beats(language, usual));
}

/** The language that the user wrote in; undefined when there is too little to overrule their `usual` one. */
export async function languageOfWords(text: string, usual: Language): Promise<Language | undefined> {
  const words = wordsOf(text);
  const matching = (pattern: RegExp): string[] => words.filter((word) => pattern.test(word));
  const latin = matching(/^\p{Script=Latin}/u);
  const arabic = matching(/^\p{Script=Arabic}/u);
  const cyrillic = matching(/^\p{Script=Cyrillic}/u);
  // English terms are common in other scripts' sentences, and the reverse is not.
  const prevails = ({ length }: string[]): boolean => length > 0 && length * 2 >= latin.length;

  if (prevails(arabic)) return matching(NOT_ARABIC).length * 4 < arabic.length ? "ar" : undefined;
  if (prevails(cyrillic)) return cyrillicLanguage(cyrillic, usual);
  return latin.length < 2 ? undefined : latinLanguage(latin, usual);
}
