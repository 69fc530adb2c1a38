import { digest } from "../../system/digest.ts";
import { memoized } from "../../system/memoized.ts";
import { isRead } from "../../workspace/coverage.ts";
import type { ShownFile } from "../../workspace/view.ts";
import type { ChangeUnderReview } from "../change.ts";
import type { Document } from "../documents.ts";
import type { KnownIssue } from "../issues/issue.ts";
import { NO_NOTES } from "../notes.ts";
import partNotice from "../prompts/part.md" with { type: "text" };
import type { Rule } from "../rules.ts";
import { type Background, copiesOf, fileElement, fitBackground } from "./background.ts";
import { listFiles } from "./listing.ts";
import { dealIntoParts, partFor, ruleElement } from "./parts.ts";
import { type Attributes, branch, bytesOf, instruction, leaf } from "./xml.ts";

export const PACK_LIMIT = 200_000;
/** To be left free in every turn. */
export const READ_CHECK_BYTES = 500;
/** Of the room in a part, what the diff leaves for the list of files, messages, notes and earlier issues. */
const RESERVED_SHARE = 1 / 6;
/** In a part that is split again. It is fixed, so that another language or note does not move the cut. */
const SECOND_RESERVED_SHARE = 1 / 2;
/** For the elements that wrap the diff, the list of files and a folder's rules, and the shortest such list. */
const WRAPPER_BYTES = 600;
/** What the background leaves free, so that a repair can be asked within the same limit. */
const REPAIR_BYTES = 1500;
const CDATA_NOTE = "Where a CDATA section ends and the next begins inside a line, those marks are not in the code.";
const MAX_LISTING_BYTES = 8000;

export interface PackContent extends Background {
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
  /** What can be added to it within its reader's limit. */
  room: number;
  /** The part that this was cut from, because its issues did not fit beside it. A reply to that covers this. */
  whole?: Pack;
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
  /** Its own share again, as it is cut when its issues and notes do not fit beside it. */
  splitForRoom(): Pack[] | null;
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

/** The same diff is always split alike, as a stored reply fits only then. Only a part that overflows is split again. */
function partsOf(content: PackContent, reader: Reader, closingBytes = 0, share = RESERVED_SHARE): Pack[] | null {
  const { limit } = reader;
  const files = content.files.filter(isRead);
  const projectRules = content.rules.filter(({ folder }) => folder === "");
  // Every part gets the extra files, unless they are so large that they must be split as the diff is.
  const sharesExtras = bytesOf(content.extras.map(fileElement)) <= limit / 4;
  const shared = sharesExtras ? content.extras : [];

  const fixed = render(content, projectRules, noticeOf(99_999, 99_999), shared.map(fileElement), []);
  const free = limit - Buffer.byteLength(fixed) - WRAPPER_BYTES;
  const reserved = Math.max(Math.floor(free * share), closingBytes);
  const folderRules = content.rules.filter(({ folder }) => folder !== "");
  const parts =
    free >= reserved && dealIntoParts(files, sharesExtras ? [] : content.extras, folderRules, free - reserved);
  if (!parts) return null;

  const issuesOf = Map.groupBy(content.issues, (issue) => partFor(issue, parts));
  const byPath = new Map(files.map((file) => [file.path, file]));
  const isAllInOne =
    parts.length === 1 && content.change.every((file) => !isRead(file) || byPath.get(file.path) === file);
  const listed = isAllInOne ? content.change.filter((file) => !isRead(file)) : content.change;
  const listing = listFiles(listed, Math.min(MAX_LISTING_BYTES, 100 + Math.floor(reserved / 2)));

  const packs = parts.map((part, index): Pack[] | null => {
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

    const around = Buffer.byteLength(render(content, rules, notice, required, closing));
    const left = limit - around - "<context>\n</context>\n".length;
    const list = (text: string): string => text && leaf(isAllInOne ? "other-changed-files" : "whole-change", {}, text);
    const changed = bytesOf([list(listing)]) <= left ? list(listing) : list(listFiles(listed, left - 100));

    const sent = [...shared, ...extras].map(({ path }) => path);
    const diffBytes = Buffer.byteLength(diff);
    const uncopied = paths.filter((path) => !sent.includes(path)).flatMap((path) => byPath.get(path) ?? []);
    const background = {
      ...content,
      references: reader.seesFiles ? content.references : [],
      since: content.since.filter(({ path }) => paths.includes(path) || (index === 0 && !byPath.has(path))),
    };
    const copies = reader.seesFiles ? [] : copiesOf(uncopied, diffBytes);
    const { messages, rest, shown } = fitBackground(background, copies, left - bytesOf([changed]) - REPAIR_BYTES);

    const xml = render(content, rules, notice, [messages, changed, ...required, ...rest], closing);
    const last = content.instructions.at(-1) ?? "";
    const ownShare = (): PackContent => ({
      ...content,
      files: diffs.map(({ path, text }) => ({ ...(byPath.get(path) as ShownFile), patch: text })),
      extras: [...shared, ...extras.map(({ path, source = "" }) => ({ path, text: source }))],
      issues,
    });
    const bytes = Buffer.byteLength(xml);
    const pack: Pack = {
      xml,
      bytes,
      room: limit - bytes,
      paths,
      issues,
      key: digest(part.pieces.map(({ text }) => text)),
      material: xml.slice(xml.indexOf(last) + last.length),
      shown: { ...shown, rules: rules.map(({ path }) => path), files: [...sent, ...shown.files] },
      diffBytes,
      split: memoized((smaller: number) => partsOf(ownShare(), { ...reader, limit: smaller })),
      splitForRoom: memoized(
        () =>
          partsOf(ownShare(), reader, bytesOf(closing), SECOND_RESERVED_SHARE) ??
          partsOf(ownShare(), reader, bytesOf(closing)),
      ),
    };
    if (bytes <= limit || closingBytes > 0) return [pack];
    return pack.splitForRoom()?.map((piece) => ({ ...piece, whole: pack })) ?? null;
  });
  return packs.every((some) => some !== null) ? packs.flat() : null;
}
