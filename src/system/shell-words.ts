/** A command line that a POSIX shell reads back as exactly these words. */
export function shellWords(words: string[]): string {
  // A first word with `=` would be an assignment.
  const isPlain = (word: string, index: number): boolean =>
    /^[\w@%+=:,./-]+$/.test(word) && (index > 0 || !word.includes("="));
  return words.map((word, index) => (isPlain(word, index) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(" ");
}
