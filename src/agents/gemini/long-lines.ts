/** Gemini's `read_file` drops the rest of a longer line, and no setting changes that. */
const MAX_LINE_LENGTH = 2000;
const MARK = "⤶";
const NOTE = `<note>Very long lines are folded here. ${MARK} at the end of a line, and the line break after it, are not part of the text.</note>`;
// A character may take two units of length.
const PIECE = new RegExp(`[^]{1,${MAX_LINE_LENGTH / 2 - 1}}`, "gu");

/** A pack of which Gemini can read every character. One without a very long line stays as it is. */
export function foldLongLines(pack: string): string {
  const folded = pack
    .split("\n")
    .map((line) => (line.length > MAX_LINE_LENGTH ? line.match(PIECE)?.join(`${MARK}\n`) : line))
    .join("\n");
  return folded === pack ? pack : `${NOTE}\n${folded}`;
}
