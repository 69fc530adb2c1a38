import { stemmer } from "stemmer";

export function termsOf(text: string): Set<string> {
  const words =
    text
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}_]+/gu) ?? [];
  return new Set(words.filter((word) => word.length > 2).map((word) => stemmer(word)));
}
