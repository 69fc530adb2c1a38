import { cluster } from "./linkage.ts";
import { termsOf } from "./terms.ts";
import { likeness } from "./wording.ts";

export interface Mention {
  text: string;
  place: { path: string; line: number; endLine: number } | null;
  /** One reviewer's reply, or the record of issues. What a source lists apart stays apart. */
  source: string;
}

/** The mean likeness at which two groups are about one problem. */
export const MERGE_THRESHOLD = 0.3;
const NEAR_LINES = 5;
/** Each pair costs as much as its claims are long, and a claim names its problem early. */
const COMPARED_CHARACTERS = 2000;

/** The indexes of the mentions, one group for each problem, all in ascending order. */
export function groupMentions(mentions: Mention[], threshold = MERGE_THRESHOLD): number[][] {
  const items = mentions.map((mention, index) => ({
    index,
    mention,
    terms: termsOf(mention.text.slice(0, COMPARED_CHARACTERS)),
    row: new Float64Array(mentions.length),
  }));
  for (const a of items) {
    for (const b of items.slice(0, a.index)) {
      const score = mayMerge(a.mention, b.mention) ? likeness(a.terms, b.terms) : -Infinity;
      a.row[b.index] = score;
      b.row[a.index] = score;
    }
  }
  return cluster(
    items.map(({ row }) => row),
    threshold,
  );
}

function mayMerge(a: Mention, b: Mention): boolean {
  if (a.source === b.source) return false;
  if (!a.place || !b.place) return true;
  const gap = Math.max(a.place.line - b.place.endLine, b.place.line - a.place.endLine);
  return a.place.path === b.place.path && gap <= NEAR_LINES;
}
