/** Where an issue, or the evidence of a finding, points. Only a quote that was found has a line. */
interface Place {
  file_path: string | null;
  line_number: number | null;
  quote?: string | null;
  quoted_line?: string | null;
  removed?: boolean;
  verified?: boolean;
}

function linesOf({ file_path, line_number, quote, quoted_line, removed = false, verified = true }: Place): string[] {
  if (!verified || file_path === null || line_number === null) return [];
  const lines = (quote ?? quoted_line ?? "").trimEnd().split("\n");
  return lines.map((_, offset) => JSON.stringify([file_path, removed, line_number + offset]));
}

/**
 * Puts together the issues or findings that quote the same line. They may be different faults, so nothing is merged
 * or dropped: show every member. A long quote goes with the most quoted of its lines, and never joins two groups.
 * Groups and their members keep the order of `items`.
 */
export function groupByLine<T extends Place | { evidence: Place }>(items: T[]): [T, ...T[]][] {
  const quotes = items.map((item) => linesOf("evidence" in item ? item.evidence : item));
  const counts = Map.groupBy(quotes.flat(), String);
  const count = (line: string): number => counts.get(line)?.length ?? 0;
  const mostQuoted = (index: number): string | undefined => quotes[index]?.toSorted((a, b) => count(b) - count(a))[0];
  return [...Map.groupBy(items, (_, index) => mostQuoted(index) ?? index).values()] as [T, ...T[]][];
}

/** Everyone who raised one of a group's issues. */
export function flaggedBy(group: { raised_by: string[] }[]): string[] {
  return [...new Set(group.flatMap(({ raised_by }) => raised_by))];
}
