const PROSE =
  /\.(?:mdx?|markdown|rst|adoc)$|(?<!requirements|cmakelists)\.txt$|(?:^|\/)(?:readme|licen[cs]e|changelog|changes|news|authors|notice)$/i;

/** Whether a path is a document that is written for people. */
export function isProse(path: string): boolean {
  return PROSE.test(path);
}
