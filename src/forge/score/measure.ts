import type { FileChange } from "../../repo/change.ts";
import { readPatch } from "../../workspace/patch.ts";
import { isTestFile } from "../../workspace/test-files.ts";

export interface Measures {
  /** Added and removed. */
  lines: number;
  files: number;
  /** New lines that end in a space or are too long. */
  style: number;
}

const MAX_LINE_LENGTH = 120;
/** A binary has no lines, and counts as a small edit. */
const BINARY_LINES = 10;
/** A new file too large to diff counts as the size at which the diff's points run out. */
const OVERSIZED_LINES = 500;
/** Paragraphs and data run long, and in Markdown a trailing space is a line break. */
export const NOT_CODE = /\.(md|mdx|markdown|rst|txt|csv|tsv|svg|json|jsonl|lock|sum|patch|diff)$/i;

const STYLE_PROBLEMS = [
  (line: string): boolean => line.endsWith(" ") || line.endsWith("\t"),
  (line: string): boolean => line.length > MAX_LINE_LENGTH && [...line].length > MAX_LINE_LENGTH,
];

/** Prose by its ending, changelogs by their name, and what a documentation folder holds besides programs. */
const DOCUMENTATION = [
  /\.(md|mdx|markdown|rst|adoc|asciidoc|rdoc|pod|org|texi)$/i,
  /(^|\/)(change(log|s)|news|history|release[-_]?notes|readme|authors|contributors)(\.txt)?$/i,
  /(^|\/)(docs?|documentation|man|changelog\.d|changes|news(fragments)?)\/.*\.(txt|html|png|jpe?g|gif|svg|\d|feature|bugfix)$/i,
];

export function isDocumentation(path: string): boolean {
  return DOCUMENTATION.some((kind) => kind.test(path));
}

/** Tests and documentation count for nothing. Code that is moved into or out of them does count. */
export function scoredFiles(files: FileChange[]): FileChange[] {
  const isFree = (path: string): boolean => isTestFile(path) || isDocumentation(path);
  return files.filter(({ path, oldPath = path }) => !isFree(path) || !isFree(oldPath));
}

/** How many more such lines the file has than before, so that editing a bad line is not adding one. */
export function linesGained({ patch }: FileChange, matches: (line: string) => boolean): number {
  let gained = 0;
  for (const { text, sign } of readPatch(patch)) {
    if ((sign === "+" || sign === "-") && matches(text.slice(1).replace(/\r$/, ""))) gained += sign === "+" ? 1 : -1;
  }
  return Math.max(0, gained);
}

function changedLines({ opaque, status, added, removed, oldOid, newOid }: FileChange): number {
  if (!opaque || oldOid === newOid) return added + removed;
  return opaque === "too_large" && status === "added" ? OVERSIZED_LINES : BINARY_LINES;
}

export function measure(files: FileChange[]): Measures {
  const scored = scoredFiles(files);
  const measures = { lines: 0, files: scored.length, style: 0 };
  for (const file of scored) {
    measures.lines += changedLines(file);
    if (!NOT_CODE.test(file.path)) for (const problem of STYLE_PROBLEMS) measures.style += linesGained(file, problem);
  }
  return measures;
}
