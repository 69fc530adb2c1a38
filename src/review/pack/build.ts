import { basename } from "node:path";
import { digest } from "../../system/digest.ts";
import { memoized } from "../../system/memoized.ts";
import { sum } from "../../system/sum.ts";
import { isRead } from "../../workspace/coverage.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { ShownFile } from "../../workspace/view.ts";
import type { ChangeUnderReview } from "../change.ts";
import type { Document } from "../documents.ts";
import type { KnownIssue } from "../issues/issue.ts";
import { NO_NOTES, type Notes } from "../notes.ts";
import partNotice from "../prompts/part.md" with { type: "text" };
import type { Rule } from "../rules.ts";
import { listFiles } from "./listing.ts";
import { cutText, LEAST_BYTES, type Slice, splitPatch } from "./split.ts";
import { type Attributes, branch, bytesInXml, instruction, leaf } from "./xml.ts";

export const PACK_LIMIT = 200_000;
/** To be left free in every turn. */
export const READ_CHECK_BYTES = 500;
/** Of the room in a part, what the diff leaves for the list of files, messages, notes and earlier issues. */
const RESERVED_SHARE = 1 / 6;
/** For the elements that wrap the diff, the list of files and a folder's rules, and the shortest such list. */
const WRAPPER_BYTES = 600;
const CDATA_NOTE = "Where a CDATA section ends and the next begins inside a line, those marks are not in the code.";
const MAX_LISTING_BYTES = 8000;
const MAX_MESSAGE_BYTES = 6000;
const COPIES_PER_DIFF_BYTE = 4;
const PROSE_FILE = /\.(md|mdx|rst|txt|adoc)$|(^|\/)[A-Z]+$/;

export interface PackContent {
  attributes: Attributes;
  /** Our own words: the questions and the format of the reply. They come first, so that providers' caches apply. */
  instructions: string[];
  rules: Rule[];
  /** What the user says: the task, and their notes. */
  opening: string[];
  /** Material that is in every part: the plan, the failing test. */
  essentials: string[];
  /** What this reviewer must read. */
  files: ShownFile[];
  /** The whole change, which is listed. */
  change: ShownFile[];
  /** Whole files that the user asked to have sent. */
  extras: Document[];
  /** Each is put to one part: the one that holds its code. */
  issues: KnownIssue[];
  /** What follows the material, in a part that is to answer for these issues. */
  closing(issues: KnownIssue[]): string[];
  // The rest is background. It goes in where there is room, and has no bearing on how the diff is split.
  messages: string;
  /** Documents that are named, for a reviewer to open. */
  references: string[];
  /** What changed since the last round. */
  since: ShownFile[];
  notes: Notes;
}

export interface Reader {
  /** Bytes in one turn. */
  limit: number;
  seesFiles: boolean;
}

const USUAL_READER: Reader = { limit: PACK_LIMIT - READ_CHECK_BYTES, seesFiles: true };

export interface Pack {
  xml: string;
  bytes: number;
  /** The files whose diff it holds, in whole or in part. */
  paths: string[];
  /** Those that this part is asked about. */
  issues: KnownIssue[];
  /** Names the share of the diff and of the extra files that it holds, and nothing else in it. */
  key: string;
  /** All of it that others wrote: `xml` without the instructions. */
  material: string;
  shown: Record<"rules" | "files" | "memory" | "journals", string[]>;
  diffBytes: number;
  /** Its own share again, in parts of at most `limit` bytes; null if the fixed part cannot fit. */
  split(limit: number): Pack[] | null;
}

interface Piece extends Slice {
  path: string;
  /** A whole file's element, not a diff. */
  isExtra: boolean;
  /** The text in that element. */
  source?: string;
}

interface Part {
  pieces: Piece[];
  /** Those of the folders that it has files in. */
  rules: Rule[];
  bytes: number;
}

/** A pack of the whole change under its rules, unless `own` says otherwise. */
export function packContent(
  { view, rules, references, messages }: ChangeUnderReview,
  own: Pick<PackContent, "attributes" | "instructions"> & Partial<PackContent>,
): PackContent {
  return {
    rules,
    opening: [],
    essentials: [],
    files: view.files,
    change: view.files,
    extras: [],
    issues: [],
    closing: () => [],
    messages,
    references,
    since: [],
    notes: NO_NOTES,
    ...own,
  };
}

/** With the line break after each. */
function bytesOf(elements: string[]): number {
  return sum(elements.map((element) => Buffer.byteLength(element) + 1));
}

const ruleElement = ({ path, text }: Document): string => leaf("doc", { path }, text);
const fileElement = ({ path, text }: Document): string => leaf("file", { path }, text);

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
function deal(files: ShownFile[], extras: Document[], folderRules: Rule[], room: number): Part[] | null {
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
    const slices = splitPatch(patch, room - bytesOf(rules.map(ruleElement)));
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
function partFor({ file_path, line_number }: KnownIssue, parts: Part[]): Part | undefined {
  const holding = (line: number): Part[] =>
    parts.filter(({ pieces }) => pieces.some(({ path, firstLine }) => path === file_path && firstLine <= line));
  return holding(line_number ?? 0).at(-1) ?? holding(Number.POSITIVE_INFINITY)[0] ?? parts[0];
}

/** For a reader who cannot open them: changed source files, the most changed first, within a few times the diff. */
function copiesOf(files: ShownFile[], diffBytes: number): Document[] {
  let left = diffBytes * COPIES_PER_DIFF_BYTE;
  return files
    .filter(({ state, status, path }) => state === "shown" && status !== "added" && !PROSE_FILE.test(path))
    .sort((a, b) => Number(isTestFile(a.path)) - Number(isTestFile(b.path)) || b.added - a.added)
    .flatMap(({ path, text }) => {
      const bytes = Buffer.byteLength(text ?? "");
      if (!text || bytes > left) return [];
      left -= bytes;
      return [{ path, text }];
    });
}

function render(content: PackContent, rules: Rule[], notice: string, context: string[], closing: string[]): string {
  const pack = branch("review-pack", content.attributes, [
    ...content.instructions,
    branch("project-rules", {}, rules.map(ruleElement)),
    ...content.opening,
    notice,
    branch("context", {}, [...content.essentials, ...context]),
    ...closing,
  ]);
  return `${pack}\n`;
}

function noticeOf(number: number, count: number): string {
  return instruction("part", partNotice, { number, of: count });
}

/** The content as packs that are each within the limit and together hold all of it; null if the fixed part cannot fit. */
export function buildParts(content: PackContent, { limit, seesFiles }: Reader = USUAL_READER): Pack[] | null {
  return built(content)(limit)(seesFiles);
}

// The reviewers of a round share their parts.
const built = memoized((content: PackContent) =>
  memoized((limit: number) => memoized((seesFiles: boolean) => partsOf(content, { limit, seesFiles }))),
);

/** All parts as one text, for a person to read. */
export function packXml(parts: Pack[] | null): string {
  return (parts ?? []).map(({ xml }) => xml).join("");
}

function partsOf(content: PackContent, reader: Reader): Pack[] | null {
  const { limit } = reader;
  const files = content.files.filter(isRead);
  const projectRules = content.rules.filter(({ folder }) => folder === "");
  // Every part gets the extra files, unless they are so large that they must be split as the diff is.
  const sharesExtras = bytesOf(content.extras.map(fileElement)) <= limit / 4;
  const shared = sharesExtras ? content.extras : [];

  const fixed = render(content, projectRules, noticeOf(99_999, 99_999), shared.map(fileElement), []);
  const free = limit - Buffer.byteLength(fixed) - WRAPPER_BYTES;
  // A share, not the true need: a stored reply fits only while the diff is split as it was.
  const reserved = Math.max(Math.floor(free * RESERVED_SHARE), bytesOf(content.closing(content.issues)));
  const folderRules = content.rules.filter(({ folder }) => folder !== "");
  const parts = free >= reserved && deal(files, sharesExtras ? [] : content.extras, folderRules, free - reserved);
  if (!parts) return null;

  const issuesOf = Map.groupBy(content.issues, (issue) => partFor(issue, parts));
  const byPath = new Map(files.map((file) => [file.path, file]));
  const isAllInOne =
    parts.length === 1 && content.change.every((file) => !isRead(file) || byPath.get(file.path) === file);
  const listed = isAllInOne ? content.change.filter((file) => !isRead(file)) : content.change;
  const listing = listFiles(listed, Math.min(MAX_LISTING_BYTES, 100 + Math.floor(reserved / 2)));

  return parts.map((part, index): Pack => {
    const diffs = part.pieces.filter(({ isExtra }) => !isExtra);
    const extras = part.pieces.filter(({ isExtra }) => isExtra);
    const paths = [...new Set(diffs.map(({ path }) => path))];
    const diff = diffs.map(({ text }) => text).join("");
    const issues = issuesOf.get(part) ?? [];
    const rules = [...projectRules, ...part.rules];
    const notice = parts.length > 1 ? noticeOf(index + 1, parts.length) : "";
    const closing = content.closing(issues);
    const required = [
      diff && leaf("diff", { note: diff.includes("]]>") ? CDATA_NOTE : null }, diff),
      ...shared.map(fileElement),
      ...extras.map(({ text }) => text),
    ];

    let left =
      limit - Buffer.byteLength(render(content, rules, notice, required, closing)) - "<context>\n</context>\n".length;
    const ifRoom = (element: string): string => {
      if (!element || bytesOf([element]) > left) return "";
      left -= bytesOf([element]);
      return element;
    };
    const shown: Pack["shown"] = {
      rules: rules.map(({ path }) => path),
      files: [...shared, ...extras].map(({ path }) => path),
      memory: [],
      journals: [],
    };
    const asManyAsFit = (names: string[], documents: Document[], element: (document: Document) => string): string[] =>
      documents.flatMap((document) => {
        const kept = ifRoom(element(document));
        if (kept) names.push(document.path);
        return kept || [];
      });

    const list = (text: string): string => text && leaf(isAllInOne ? "other-changed-files" : "whole-change", {}, text);
    const changed = ifRoom(list(listing)) || ifRoom(list(listFiles(listed, left - 100)));
    const [claim = ""] = cutText(content.messages, Math.max(LEAST_BYTES, Math.min(MAX_MESSAGE_BYTES, left - 100)));
    const messages = ifRoom(claim && leaf("commit-messages", { from: "the author, as a claim" }, claim));
    const references = reader.seesFiles ? content.references.join("\n") : "";
    const named = ifRoom(references && leaf("documents-to-open", {}, references));
    const edits = content.since.filter(({ path }) => paths.includes(path) || (index === 0 && !byPath.has(path)));
    const since = ifRoom(
      edits.length > 0 ? leaf("changes-since-last-round", {}, edits.map(({ patch }) => patch).join("")) : "",
    );
    const diffBytes = Buffer.byteLength(diff);
    const uncopied = paths.filter((path) => !shown.files.includes(path)).flatMap((path) => byPath.get(path) ?? []);
    const background = [
      ...asManyAsFit(shown.files, reader.seesFiles ? [] : copiesOf(uncopied, diffBytes), fileElement),
      ...asManyAsFit(shown.memory, content.notes.memory, ({ path, text }) => leaf("memory", { file: path }, text)),
      ...asManyAsFit(shown.journals, content.notes.journals, ({ path, text }) => leaf("journal", { name: path }, text)),
    ];

    const xml = render(content, rules, notice, [messages, changed, ...required, since, named, ...background], closing);
    const last = content.instructions.at(-1) ?? "";
    return {
      xml,
      bytes: Buffer.byteLength(xml),
      paths,
      issues,
      key: digest(part.pieces.map(({ text }) => text)),
      material: xml.slice(xml.indexOf(last) + last.length),
      shown,
      diffBytes,
      split: memoized((smaller: number) => {
        const own = {
          files: diffs.map(({ path, text }) => ({ ...(byPath.get(path) as ShownFile), patch: text })),
          extras: [...shared, ...extras.map(({ path, source = "" }) => ({ path, text: source }))],
        };
        return partsOf({ ...content, ...own, issues }, { ...reader, limit: smaller });
      }),
    };
  });
}
