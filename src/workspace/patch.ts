export interface NumberedLine {
  line: number;
  text: string;
}

interface PatchLine {
  text: string;
  /** `@` starts a hunk; empty for a file header or a note about the last line break. */
  sign: "+" | "-" | " " | "@" | "";
  oldLine: number;
  newLine: number;
}

const HUNK = /^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@/;

export function* readPatch(patch: string): Generator<PatchLine> {
  let inHunk = false;
  let oldLine = 0;
  let newLine = 0;
  for (const text of patch.split("\n")) {
    const hunk = HUNK.exec(text);
    const first = text[0];
    // A file that became a link has two headers.
    if (text.startsWith("diff --git ")) inHunk = false;
    if (hunk) [inHunk, oldLine, newLine] = [true, Number(hunk[1]), Number(hunk[2])];
    const sign = hunk ? "@" : inHunk && (first === "+" || first === "-" || first === " ") ? first : "";
    yield { text, sign, oldLine, newLine };
    if (sign === "-" || sign === " ") oldLine++;
    if (sign === "+" || sign === " ") newLine++;
  }
}

/** Swaps in masked lines by number, so a hunk that shows only the middle of a key is masked too. */
export function maskPatch(patch: string, before: Map<number, string>, after: Map<number, string>): string {
  if (before.size + after.size === 0) return patch;
  return Array.from(readPatch(patch), ({ text, sign, oldLine, newLine }) => {
    // git ends a hunk header with the start of an earlier line, where a credential may be cut past recognition.
    if (sign === "@") return HUNK.exec(text)?.[0];
    const asNew = sign === "+" || sign === " " ? after.get(newLine) : undefined;
    const masked = asNew ?? (sign === "-" || sign === " " ? before.get(oldLine) : undefined);
    return masked === undefined ? text : sign + masked;
  }).join("\n");
}

export function removedLines(patch: string): NumberedLine[] {
  return [...readPatch(patch)]
    .filter(({ sign }) => sign === "-")
    .map(({ text, oldLine }) => ({ line: oldLine, text: text.slice(1) }));
}

/** The first and last line of each run of added lines. */
export function addedRanges(patch: string): [number, number][] {
  const ranges: [number, number][] = [];
  for (const { sign, newLine } of readPatch(patch)) {
    if (sign !== "+") continue;
    const last = ranges.at(-1);
    if (last?.[1] === newLine - 1) last[1] = newLine;
    else ranges.push([newLine, newLine]);
  }
  return ranges;
}

export function headerOf(patch: string): string {
  const hunk = patch.indexOf("\n@@ ");
  return hunk === -1 ? patch : patch.slice(0, hunk + 1);
}
