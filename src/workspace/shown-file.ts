import type { FileChange } from "../repo/change.ts";
import { MAX_FILE_BYTES } from "../repo/objects.ts";
import { isSecretFile } from "../system/secret-files.ts";
import type { Credential, Masker } from "./credentials.ts";
import { headerOf, maskPatch } from "./patch.ts";
import { LINK_MODE } from "./reader-tree.ts";

export interface ShownFile extends FileChange {
  /** The whole new file, masked. Null when it is deleted, hidden, a link or a submodule. */
  text: string | null;
  /** Why `patch` is only a header. */
  hidden?: "binary" | "too_large" | "excluded" | "secret";
}

export interface AddedCredential extends Credential {
  path: string;
  /** The masked line; empty in a file that is secret or binary. */
  quote: string;
}

export interface Shown {
  file: ShownFile;
  credentials: AddedCredential[];
  /** What a reader's checkout holds in place of the new blob, if that differs. */
  replacement: Buffer | null;
}

const NOT_SHOWN = Buffer.from(`godmode left this file out: it is over ${MAX_FILE_BYTES / 1e6} MB.\n`);

/** `before` and `after` are null where the file does not exist, is a submodule, or is too large to read. */
export function showFile(
  change: FileChange,
  before: Buffer | null,
  after: Buffer | null,
  isExcluded: (path: string) => boolean,
  mask: Masker,
): Shown {
  const hidden = whyHidden(change, isExcluded);
  const [old, now] = maskBlobs(mask, before, after);
  const known = new Set(old.found.map(({ fingerprint }) => fingerprint));
  const isQuotable = hidden === undefined || hidden === "excluded";
  const credentials = now.found
    .filter(({ fingerprint }) => !known.has(fingerprint))
    .map((found) => ({ ...found, path: change.path, quote: (isQuotable && now.lines.get(found.line)?.trim()) || "" }));

  const patch = hidden ? headerOf(change.patch) : maskPatch(change.patch, old.lines, now.lines);
  const text = hidden || !after || change.mode === LINK_MODE ? null : now.bytes.toString();
  const masked = now.lines.size > 0 ? now.bytes : null;
  return {
    file: { ...change, patch, text, ...(hidden && { hidden }) },
    credentials,
    replacement: !after && change.opaque && change.mode !== LINK_MODE ? NOT_SHOWN : masked,
  };
}

function whyHidden(change: FileChange, isExcluded: (path: string) => boolean): ShownFile["hidden"] {
  const names = [change.path, change.oldPath ?? change.path];
  if (names.some(isSecretFile)) return "secret";
  // Both names: otherwise a rename could move code out of sight.
  return names.every(isExcluded) ? "excluded" : change.opaque;
}

interface MaskedBlob {
  bytes: Buffer;
  found: Credential[];
  /** The lines that hold a mask, by number. */
  lines: Map<number, string>;
}

/** Works on one character per byte, so every byte outside a mask is kept, in any encoding. */
function maskBlobs(mask: Masker, ...blobs: [Buffer | null, Buffer | null]): [MaskedBlob, MaskedBlob] {
  const texts = blobs.map((blob) => blob?.toString("latin1") ?? "");
  const masked = mask(texts).map(({ text, found }, side): MaskedBlob => {
    const lines = new Map<number, string>();
    const original = text === texts[side] ? [] : (texts[side] ?? "").split("\n");
    for (const [at, line] of original.length > 0 ? text.split("\n").entries() : []) {
      if (line !== original[at]) lines.set(at + 1, Buffer.from(line, "latin1").toString());
    }
    return { bytes: (lines.size === 0 && blobs[side]) || Buffer.from(text, "latin1"), found, lines };
  });
  return masked as [MaskedBlob, MaskedBlob];
}
