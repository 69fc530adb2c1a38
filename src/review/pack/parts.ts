import { basename } from "node:path";
import { memoized } from "../../system/memoized.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { ShownFile } from "../../workspace/view.ts";
import type { Document } from "../documents.ts";
import type { KnownIssue } from "../issues/issue.ts";
import type { Rule } from "../rules.ts";
import { cutText, LEAST_BYTES, type Slice, splitPatch } from "./split.ts";
import { bytesInXml, bytesOf, leaf } from "./xml.ts";

interface Piece extends Slice {
  path: string;
  /** A whole file's element, not a diff. */
  isExtra: boolean;
  /** The text in that element. */
  source?: string;
}

export interface Part {
  pieces: Piece[];
  /** Those of the folders that it has files in. */
  rules: Rule[];
  bytes: number;
}

export const ruleElement = memoized(({ path, text }: Rule): string => leaf("doc", { path }, text));

/** By folder, with each test right after the file that it is named for. */
function relatedTogether(files: ShownFile[]): ShownFile[] {
  const stemOf = (path: string): string => basename(path).replace(/^test[_-]|([._-](test|spec)|Tests?)?\.\w+$/g, "");
  const sources = Map.groupBy(
    files.filter(({ path }) => !isTestFile(path)),
    ({ path }) => stemOf(path),
  );
  const placed = files.map((file) => {
    const [source, namesake] = (isTestFile(file.path) && sources.get(stemOf(file.path))) || [];
    return { file, place: source && !namesake ? `${source.path}\0${file.path}` : file.path };
  });
  return placed.sort((a, b) => Number(a.place > b.place) - Number(a.place < b.place)).map(({ file }) => file);
}

/** Deals the diff and the extra files into parts of `room` bytes; null if some file's rules leave it none. */
export function dealIntoParts(
  files: ShownFile[],
  extras: Document[],
  folderRules: Rule[],
  room: number,
): Part[] | null {
  const parts: Part[] = [{ pieces: [], rules: [], bytes: 0 }];
  const add = (piece: Piece, bytes: number, rules: Rule[]): void => {
    let part = parts.at(-1) as Part;
    const lacking = (): Rule[] => rules.filter((rule) => !part.rules.includes(rule));
    const cost = (): number => bytes + bytesOf(lacking().map(ruleElement));
    if (part.bytes + cost() > room) {
      part = { pieces: [], rules: [], bytes: 0 };
      parts.push(part);
    }
    part.bytes += cost();
    part.rules.push(...lacking());
    part.pieces.push(piece);
  };

  for (const { path, oldPath = path, patch } of relatedTogether(files)) {
    const rules = folderRules.filter(({ folder }) => path.startsWith(folder) || oldPath.startsWith(folder));
    const ownRoom = room - bytesOf(rules.map(ruleElement));
    const slices = splitPatch(patch, ownRoom, ownRoom - (parts.at(-1)?.bytes ?? 0));
    if (!slices) return null;
    for (const slice of slices) add({ ...slice, path, isExtra: false }, bytesInXml(slice.text), rules);
  }
  for (const { path, text } of extras) {
    const left = room - bytesOf([leaf("file", { path, piece: "00000 of 00000" }, " ")]);
    if (left < LEAST_BYTES) return null;
    const all = cutText(text, left);
    for (const [at, piece] of all.entries()) {
      const element = leaf("file", { path, piece: all.length > 1 ? `${at + 1} of ${all.length}` : null }, piece);
      add({ path, text: element, firstLine: 0, isExtra: true, source: piece }, bytesOf([element]), []);
    }
  }
  return parts;
}

/** The part that holds the issue's line, or else its file, or else the first. */
export function partFor({ file_path, line_number }: KnownIssue, parts: Part[]): Part | undefined {
  const holding = (line: number): Part[] =>
    parts.filter(({ pieces }) => pieces.some(({ path, firstLine }) => path === file_path && firstLine <= line));
  return holding(line_number ?? 0).at(-1) ?? holding(Number.POSITIVE_INFINITY)[0] ?? parts[0];
}
