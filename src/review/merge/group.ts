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

interface Cluster {
  index: number;
  row: Float64Array;
  members: number[];
}

/**
 * Average-linkage clustering by the nearest-neighbour chain, in quadratic time. `scores[i][j]` is
 * symmetric and is overwritten. A score of -Infinity survives every average, so it keeps two items
 * apart whatever else they are joined to.
 */
export function cluster(scores: Float64Array[], threshold: number): number[][] {
  const open = new Set(scores.map((row, index) => ({ index, row, members: [index] })));
  const closed: number[][] = [];
  const chain: Cluster[] = [];
  for (;;) {
    const current = chain.pop() ?? open.values().next().value;
    if (!current) return closed.sort(([a = 0], [b = 0]) => a - b);
    const previous = chain.at(-1);
    const nearest = nearestTo(current, open, previous);
    if (!nearest || score(current, nearest) < threshold) {
      open.delete(current);
      closed.push(current.members.sort((a, b) => a - b));
    } else if (nearest === previous) {
      chain.pop();
      open.delete(current);
      absorb(nearest, current, open);
    } else chain.push(current, nearest);
  }
}

function score(a: Cluster, b: Cluster): number {
  return a.row[b.index] ?? -Infinity;
}

/** A tie goes to `previous`, or the chain could run in a circle. */
function nearestTo(current: Cluster, open: Set<Cluster>, previous?: Cluster): Cluster | undefined {
  let nearest = previous;
  for (const other of open) {
    if (other === current) continue;
    if (!nearest || score(current, other) > score(current, nearest)) nearest = other;
  }
  return nearest;
}

function absorb(kept: Cluster, gone: Cluster, open: Set<Cluster>): void {
  const share = kept.members.length / (kept.members.length + gone.members.length);
  for (const other of open) {
    const mean = share * score(kept, other) + (1 - share) * score(gone, other);
    kept.row[other.index] = mean;
    other.row[kept.index] = mean;
  }
  kept.members.push(...gone.members);
}
