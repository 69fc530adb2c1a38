import { cluster } from "./linkage.ts";
import { termsOf } from "./terms.ts";

export interface Mention {
  text: string;
  place: { path: string; line: number; endLine: number } | null;
  source: string;
}

const NEAR_LINES = 5;

export function groupMentions(mentions: Mention[]): number[][] {
  const items = mentions.map((mention) => ({ mention, terms: termsOf(mention.text) }));
  const scores = items.map((a) =>
    Float64Array.from(items, (b) =>
      mayMerge(a.mention, b.mention)
        ? a.terms.intersection(b.terms).size / (Math.sqrt(a.terms.size * b.terms.size) || 1)
        : -Infinity,
    ),
  );
  return cluster(scores, 0.35);
}

function mayMerge(a: Mention, b: Mention): boolean {
  if (a.source === b.source) return false;
  if (!a.place || !b.place) return true;
  const gap = Math.max(a.place.line - b.place.endLine, b.place.line - a.place.endLine);
  return a.place.path === b.place.path && gap <= NEAR_LINES;
}
