import { memoized } from "../../system/memoized.ts";
import { sum } from "../../system/sum.ts";
import type { ShownFile } from "../../workspace/view.ts";
import type { ChangeUnderReview, Unreviewed } from "../change.ts";
import type { Document } from "../documents.ts";
import { NO_NOTES, type Notes } from "../notes.ts";
import cutWarning from "../prompts/cut-warning.md" with { type: "text" };
import { DROP_ORDER, fitPieces, type Piece, type Pieces } from "./fit.ts";
import { type Attributes, branch, leaf, legible } from "./xml.ts";

export const PACK_LIMIT = 800_000;
/** For the wrappers and warnings that depend on what was kept. */
const MARGIN_BYTES = 1500;

export interface PackContent {
  attributes: Attributes;
  /** Elements that stay the same from round to round. They come first, so that providers' caches apply. */
  opening: string[];
  guides: Document[];
  /** Elements that are never dropped: the plan, the failing test. */
  essentials: string[];
  files: ShownFile[];
  unreviewed: Unreviewed[];
  /** Whole files, most wanted first. */
  copies: Document[];
  notes: Notes;
  /** What changed since the last round. */
  since: ShownFile[];
  /** Elements particular to this round. */
  closing: string[];
}

export interface Pack {
  xml: string;
  bytes: number;
  /** The diff was cut: a review of this pack can say no, but never yes. */
  truncated: boolean;
  unreviewed: Unreviewed[];
  shown: Record<keyof Pieces, string[]>;
  /** How many pieces of each kind did not fit. */
  dropped: Record<keyof Pieces, number>;
  diffBytes: number;
}

function documents(name: string, attribute: string, list: Document[]): Piece[] {
  return list.map(({ path, text }) => ({ path, xml: leaf(name, { [attribute]: path }, text) }));
}

// The packs of a jury share their code, so it is encoded once.
const copyPieces = memoized((copies: Document[]) => documents("file", "path", copies));
/** Measured as it will stand inside CDATA. */
const patchPiece = memoized(
  ({ path, patch }: ShownFile): Piece => ({ path, xml: legible(patch).replaceAll("]]>", "]]]]><![CDATA[>") }),
);

function render(content: PackContent, kept: Pieces, unreviewed: Unreviewed[], dropped: Attributes): string {
  const xml = (kind: keyof Pieces): string[] => kept[kind].map((piece) => piece.xml);
  const patchText = (files: ShownFile[], kind: keyof Pieces): string => {
    const paths = new Set(kept[kind].map(({ path }) => path));
    return files.map(({ path, patch }) => (paths.has(path) ? patch : "")).join("");
  };
  const truncated = unreviewed.some(({ reason }) => reason === "truncated");
  const diff = patchText(content.files, "diff");
  const since = patchText(content.since, "since");
  const pack = branch("review-pack", content.attributes, [
    ...content.opening,
    branch("context", {}, [
      branch("architecture-docs", {}, xml("docs")),
      ...content.essentials,
      truncated && leaf("reviewer-instruction", { priority: "critical" }, cutWarning),
      (truncated || diff !== "") && leaf("diff", { truncated }, diff),
      branch(
        "unreviewed",
        {},
        unreviewed.map(({ path, reason }) => leaf("unseen", { path, reason })),
      ),
      branch("relevant-code", {}, xml("files")),
      branch("related-memory", {}, xml("memory")),
      branch("related-journals", {}, xml("journals")),
      Object.keys(dropped).length > 0 && leaf("left-out-for-size", dropped),
    ]),
    since && leaf("changes-since-last-round", {}, since),
    ...content.closing,
  ]);
  return `${pack}\n`;
}

/** The pack, within `limit` unless what can never be dropped is larger than that: check `bytes`. */
export function buildPack(content: PackContent, limit: number): Pack {
  const pieces: Pieces = {
    journals: documents("journal", "name", content.notes.journals),
    memory: documents("memory", "file", content.notes.memory),
    docs: documents("doc", "path", content.guides),
    files: copyPieces(content.copies),
    since: content.since.map(patchPiece),
    diff: content.files.filter(({ hidden }) => !hidden).map(patchPiece),
  };
  const hidden = content.unreviewed;
  const byKind = <T>(value: (kind: keyof Pieces) => T): Record<keyof Pieces, T> =>
    Object.fromEntries(DROP_ORDER.map((kind) => [kind, value(kind)])) as Record<keyof Pieces, T>;

  const fixedBytes = Buffer.byteLength(
    render(
      content,
      byKind(() => []),
      hidden,
      {},
    ),
  );
  const kept = fitPieces(pieces, limit - fixedBytes - MARGIN_BYTES);
  const keptDiff = new Set(kept.diff);
  const cut = pieces.diff.filter((piece) => !keptDiff.has(piece));
  const unreviewed: Unreviewed[] = [...hidden, ...cut.map(({ path }) => ({ path, reason: "truncated" as const }))];
  const dropped = byKind((kind) => pieces[kind].length - kept[kind].length);
  const leftOut = Object.fromEntries(Object.entries(dropped).filter(([, count]) => count > 0));
  // Not written out for a reply that is reused, which only has to know what was cut.
  const text = memoized(() => render(content, kept, unreviewed, leftOut));
  return {
    get xml() {
      return text();
    },
    get bytes() {
      return Buffer.byteLength(text());
    },
    truncated: cut.length > 0,
    unreviewed,
    shown: byKind((kind) => kept[kind].map(({ path }) => path)),
    dropped,
    diffBytes: sum(kept.diff.map((piece) => Buffer.byteLength(piece.xml))),
  };
}

/** Whole copies of the changed files. A new file needs none: the diff holds all of it. */
export const wholeCopies = memoized((files: ShownFile[]): Document[] =>
  files.flatMap(({ path, text, status, added, removed }) =>
    text && status !== "added" && added + removed > 0 ? [{ path, text }] : [],
  ),
);

/** A pack of the whole change, with the project's rules. */
export function packContent(
  { view, guides, unreviewed }: ChangeUnderReview,
  own: Pick<PackContent, "attributes" | "opening"> & Partial<PackContent>,
): PackContent {
  const change = { guides, unreviewed, files: view.files, copies: wholeCopies(view.files) };
  return { ...change, essentials: [], since: [], closing: [], notes: NO_NOTES, ...own };
}
