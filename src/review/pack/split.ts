import { headerOf, readPatch } from "../../workspace/patch.ts";
import { bytesInXml } from "./xml.ts";

/** As much of one file as goes into one part. */
export interface Slice {
  text: string;
  /** The line of the new file that it starts at. */
  firstLine: number;
}

const GOES_ON = "\\ This line goes on in the next part\n";
const GOES_ON_FROM = "\\ The line above began in the part before\n";
const SPLIT_NOTE = "Note: this file's diff is split, and the rest is in other parts.\n";
/** A hunk's header, and the two notes about a long line. */
const HUNK_BYTES = 60 + GOES_ON.length + GOES_ON_FROM.length;
/** Hunks are kept short, so that they fill a part well. */
const HUNKS_PER_PART = 4;
/** With less room than this, a part would say nothing. */
export const LEAST_BYTES = 400;

/** Cuts between characters, into pieces of at most `room` bytes. */
export function cutText(text: string, room: number): string[] {
  const pieces: string[] = [];
  for (let start = 0; start < text.length; ) {
    let piece = text.slice(start, start + room);
    for (let bytes = bytesInXml(piece); bytes > room; bytes = bytesInXml(piece)) {
      piece = piece.slice(0, Math.floor((piece.length * room) / bytes));
    }
    if (start + piece.length < text.length) {
      piece = piece.slice(0, piece.lastIndexOf("\n") + 1) || piece.replace(/[\ud800-\udbff]$/, "");
    }
    pieces.push(piece);
    start += piece.length;
  }
  return pieces;
}

/** The patch's hunks, with any long one rewritten as several that keep the true line numbers. */
function hunksWithin(patch: string, room: number): Slice[] {
  const hunks: Slice[] = [];
  // What git, or a lockfile's entry, names as the place of the hunk. It holds for the first piece alone.
  let heading = "";
  let open: { oldLine: number; newLine: number; old: number; now: number; body: string; bytes: number } | undefined;
  const close = (): void => {
    if (!open) return;
    const { oldLine, newLine, old, now, body } = open;
    const range = `@@ -${oldLine},${old} +${newLine},${now} @@`;
    const place = open.bytes + bytesInXml(heading) <= room - HUNK_BYTES ? heading : "";
    hunks.push({ text: `${range}${place}\n${body}`, firstLine: newLine });
    [open, heading] = [undefined, ""];
  };
  const add = (line: string, sign: string, oldLine: number, newLine: number): void => {
    const bytes = bytesInXml(line);
    if (open && open.bytes + bytes > room / HUNKS_PER_PART - HUNK_BYTES) close();
    open ??= { oldLine, newLine, old: 0, now: 0, body: "", bytes: 0 };
    open.body += line;
    open.bytes += bytes;
    open.old += Number(sign === "-" || sign === " ");
    open.now += Number(sign === "+" || sign === " ");
  };

  for (const { text, sign, oldLine, newLine } of readPatch(patch.replace(/\n$/, ""))) {
    if (sign === "@") {
      close();
      heading = text.slice(text.indexOf("@@", 2) + 2);
    } else if (bytesInXml(text) < room - HUNK_BYTES) add(`${text}\n`, sign, oldLine, newLine);
    else {
      const pieces = cutText(text.slice(sign.length), room - HUNK_BYTES - 2);
      for (const [at, piece] of pieces.entries()) {
        close();
        const notes = (at > 0 ? GOES_ON_FROM : "") + (at < pieces.length - 1 ? GOES_ON : "");
        add(`${sign}${piece}\n${notes}`, sign, oldLine, newLine);
      }
    }
  }
  close();
  return hunks;
}

/**
 * One file's patch in slices of at most `room` bytes, each under its header; null if that leaves no room.
 * If it must be split, the first slice fills `firstRoom`: what is left of the part before.
 */
export function splitPatch(patch: string, room: number, firstRoom: number): Slice[] | null {
  if (bytesInXml(patch) <= room) return [{ text: patch, firstLine: 0 }];
  const header = headerOf(patch);
  const title = header.endsWith(SPLIT_NOTE) ? header : header + SPLIT_NOTE;
  const titleBytes = bytesInXml(title);
  if (room - titleBytes < LEAST_BYTES || header === patch) return null;

  const slices: Slice[] = [];
  let left = 0;
  for (const hunk of hunksWithin(patch.slice(header.length), room - titleBytes)) {
    const [last, bytes] = [slices.at(-1), bytesInXml(hunk.text)];
    if (last && bytes <= left) last.text += hunk.text;
    else {
      slices.push({ text: title + hunk.text, firstLine: hunk.firstLine });
      left = (!last && titleBytes + bytes <= firstRoom ? firstRoom : room) - titleBytes;
    }
    left -= bytes;
  }
  return slices;
}
