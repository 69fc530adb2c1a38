import { closest, distance } from "fastest-levenshtein";

/** "Did you mean x? ", or nothing when no known word is near the typed one. */
export function didYouMean(typed: string, known: readonly string[]): string {
  if (known.length === 0) return "";
  const word = typed.toLowerCase();
  const nearest = (word.length > 3 && known.find((name) => name.startsWith(word))) || closest(word, [...known]);
  const near = nearest.startsWith(word) || distance(word, nearest) <= Math.max(2, word.length / 3);
  return near ? `Did you mean ${nearest}? ` : "";
}
