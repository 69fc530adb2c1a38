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
