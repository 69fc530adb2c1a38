import type { Language } from "../../config/schema.ts";

const SAMPLE_CHARACTERS = 4000;
const LATIN: Language[] = ["en", "pl", "es", "de", "fr", "it"];
const CYRILLIC: Language[] = ["uk", "ru"];
/** How far the best guess must be ahead of the language that would be used without one. */
const MARGIN = 0.1;
/** Developers use these in every language, so they say nothing about which. */
const JARGON = /^(godmode|git|commits?|branch|diff|patch|merge|push|pull|request|staged|unstaged|code|pr|api|ok)$/i;

/** The words of a sentence, without its code, paths, flags and identifiers. */
function wordsOf(text: string): string[] {
  return text
    .slice(0, SAMPLE_CHARACTERS)
    .normalize("NFC")
    .replace(/```[\s\S]*?(```|$)|`[^`\n]*`|^.*([{}]|\);?|=.*;)[ \t\r]*$(?<=[{};]\s*)/gm, " ")
    .split(/[\s，。、]+/)
    .map((token) => token.replace(/^["'«„“(¿¡]+|["'»”“).,:;!?…؟،]+$/g, ""))
    .filter((word) => /^\p{L}[\p{L}\p{M}'’-]*$/u.test(word) && !/\p{Ll}\p{Lu}/u.test(word) && !JARGON.test(word));
}

async function likeliest(words: string[], candidates: Language[], usual: Language): Promise<Language | undefined> {
  const { eld } = await import("eld/extrasmall");
  const scores = eld.detect(words.join(" ")).getScores();
  const scoreOf = (language: Language): number => scores[language] ?? 0;
  const [best = usual] = candidates.toSorted((a, b) => scoreOf(b) - scoreOf(a));
  const rival = candidates.includes(usual) ? scoreOf(usual) : 0;
  return scoreOf(best) - rival >= MARGIN ? best : undefined;
}

/** The language that the user wrote in; undefined when there is too little to overrule their `usual` one. */
export async function languageOfWords(text: string, usual: Language): Promise<Language | undefined> {
  const words = wordsOf(text);
  const written = (script: RegExp): string[] => words.filter((word) => script.test(word));
  const latin = written(/^\p{Script=Latin}/u);
  // English terms are common in other scripts' sentences, and the reverse is not.
  const prevails = ({ length }: string[]): boolean => length > 0 && length * 2 >= latin.length;

  if (prevails(written(/^\p{Script=Arabic}/u))) return "ar";
  const cyrillic = written(/^\p{Script=Cyrillic}/u);
  if (prevails(cyrillic)) {
    const lead = written(/[іїєґ]/i).length - written(/[ыэъё]/i).length;
    if (lead !== 0) return lead > 0 ? "uk" : "ru";
    return likeliest(cyrillic, CYRILLIC, usual);
  }
  return latin.length < 2 ? undefined : likeliest(latin, LATIN, usual);
}
