import { escapeBytes } from "../system/escaped.ts";
import type { Credential, Masker } from "./credentials.ts";

export interface MaskedBlob {
  bytes: Buffer;
  found: Credential[];
  /** The lines that hold a mask, by number. */
  lines: Map<number, string>;
}

/** Masks versions of one file together, on one character per byte, so every other byte is kept in any encoding. */
export function maskBlobs(mask: Masker, blobs: Buffer[]): MaskedBlob[] {
  const texts = blobs.map((blob) => blob.toString("latin1"));
  return mask(texts).map(({ text, found }, side): MaskedBlob => {
    const lines = new Map<number, string>();
    const original = text === texts[side] ? [] : (texts[side] ?? "").split("\n");
    for (const [at, line] of original.length > 0 ? text.split("\n").entries() : []) {
      // With its line break, so that the CR of a CRLF is not taken for a lone one.
      if (line !== original[at]) lines.set(at + 1, escapeBytes(`${line}\n`).slice(0, -1));
    }
    return { bytes: (lines.size === 0 && blobs[side]) || Buffer.from(text, "latin1"), found, lines };
  });
}
