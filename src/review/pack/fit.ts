import { sum } from "../../system/sum.ts";

export interface Piece {
  path: string;
  xml: string;
}

/** What can be left out of a pack, in the order that it goes. */
export const DROP_ORDER = ["journals", "memory", "docs", "files", "since", "diff"] as const;
export type Pieces = Record<(typeof DROP_ORDER)[number], Piece[]>;

/** Naming what was left out takes room too. */
function noticeBytes({ path }: Piece): number {
  return Buffer.byteLength(path) * 2 + 50;
}

/**
 * Keeps as much as fits in `room` bytes. A kind is thinned only when all kinds before it are gone, and within it
 * every piece that still fits stays, so one huge file does not push out the small ones after it.
 */
export function fitPieces(pieces: Pieces, room: number): Pieces {
  const bytes = (piece: Piece): number => Buffer.byteLength(piece.xml) + 1;

  const kept = { ...pieces };
  let left = room - sum(Object.values(pieces).flat().map(bytes));
  for (const kind of DROP_ORDER) {
    if (left >= 0) break;
    const notice = kind === "diff" ? noticeBytes : (): number => 0;
    left += sum(pieces[kind].map(bytes)) - sum(pieces[kind].map(notice));
    kept[kind] = pieces[kind].filter((piece) => {
      const cost = bytes(piece) - notice(piece);
      if (cost > left) return false;
      left -= cost;
      return true;
    });
  }
  return kept;
}
