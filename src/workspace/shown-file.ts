import type { FileChange } from "../repo/change.ts";
import { countLines } from "../repo/diff.ts";
import { countEscapes, escapeBytes } from "../system/escaped.ts";
import type { Content, Versions } from "./contents.ts";
import type { Coverage } from "./coverage.ts";
import type { Credential, Masker } from "./credentials.ts";
import { withEntryNames, withoutHashes } from "./lockfile.ts";
import { type MaskedBlob, maskBlobs } from "./masked-blobs.ts";
import { headerOf, maskPatch } from "./patch.ts";
import { isProse } from "./prose-files.ts";
import { LINK_MODE } from "./reader-tree.ts";

/** `patch` is what reviewers get of it: masked, condensed, or only a header. */
export type ShownFile = FileChange &
  Coverage & {
    /** The whole new file in the form that its diff has, masked. Null when no line of it is shown, and for a link. */
    text: string | null;
    /** The masked diff of a waived or deleted file, which is never sent. Issues are followed through it. */
    withheld?: string;
  };

export interface AddedCredential extends Credential {
  path: string;
  /** The masked line; empty in a file whose lines are not shown. */
  quote: string;
}

export interface Shown {
  file: ShownFile;
  credentials: AddedCredential[];
  /** What a reader's checkout holds in place of the new blob, if that differs. */
  replacement: Buffer | null;
  /** The masked file, where a reader can open more of what the change wrote than the pack holds. */
  unsent: Buffer | null;
}

/** A changed file with all that was read of it. */
export interface ReadFile extends Versions {
  change: FileChange;
  coverage: Coverage;
  isSecret: boolean;
  /** The diff of `textsOf`, where git's own diff of the file will not do. */
  hunks?: string;
  /** Of a submodule's new commits. */
  subjects?: string;
}

export const CONTEXT_LINES = 12;
const SHORT_CONTEXT_LINES = 3;
const JSON_FILE = /\.(?:json|arb)$/i;
/** Translations and snapshots. */
const CATALOG_FILE = /\.(?:pot?|properties|strings|xlf|snap)$/i;
const DELETED_BYTES = 4096;
const EMPTY = Buffer.alloc(0);

function showsLines({ state, reason }: Coverage): boolean {
  return state === "shown" || reason === "notebook" || reason === "lockfile";
}

/** Code depends on the lines around it. An entry in data or a changelog does not, and a new file has none. */
export function contextLinesOf({ change, coverage }: ReadFile): number {
  const { path, patch } = change;
  const isCode = !isProse(path) && !JSON_FILE.test(path) && !CATALOG_FILE.test(path);
  if (coverage.reason === "lockfile") return SHORT_CONTEXT_LINES;
  return isCode || patch.includes("\nnew file mode ") ? CONTEXT_LINES : SHORT_CONTEXT_LINES;
}

/** Whether git's diff of the blobs is not the diff of `textsOf` that reviewers get. */
export function needsOwnDiff(file: ReadFile): boolean {
  const { change, coverage, before } = file;
  const isPlain = coverage.state === "shown" && !change.opaque && before?.form !== "binary";
  return showsLines(coverage) && (!isPlain || contextLinesOf(file) !== CONTEXT_LINES);
}

/** The two versions as reviewers read them. An old one that was no text counts as empty. */
export function textsOf({ coverage, before, after }: ReadFile): [Buffer, Buffer] {
  const asCells = coverage.reason === "notebook" || coverage.reason === "deleted";
  const text = (content: Content | null): Buffer =>
    (asCells && content?.notebook?.source) || (content && content.form !== "binary" ? content.bytes : EMPTY);
  return [text(before), text(after)];
}

/** The blobs, then the texts that are shown of them if those are others. */
export function blobsToMask(file: ReadFile): Buffer[] {
  const blobs = [file.before?.bytes ?? EMPTY, file.after?.bytes ?? EMPTY];
  const texts = textsOf(file);
  return texts.every((text, side) => text === blobs[side]) ? blobs : [...blobs, ...texts];
}

export function showFile(file: ReadFile, mask: Masker): Shown {
  const { change, coverage, after } = file;
  const [old, now, oldText = old, newText = now] = maskBlobs(mask, blobsToMask(file)) as [
    MaskedBlob,
    MaskedBlob,
    ...MaskedBlob[],
  ];
  const known = new Set(old.found.map(({ fingerprint }) => fingerprint));
  const credentials = (coverage.reason === "excluded" ? [] : now.found)
    .filter(({ fingerprint }) => !known.has(fingerprint))
    .map((found) => ({
      ...found,
      path: change.path,
      quote: (showsLines(coverage) && now.lines.get(found.line)?.trim()) || "",
    }));

  const plain = showsLines(coverage) ? escapeBytes(newText.bytes.toString("latin1")) : null;
  const text = plain && coverage.reason === "lockfile" ? withoutHashes(plain) : plain;
  const note = noteOn(file);
  // Object ids are noise to a reviewer, and their length varies with the repository.
  const header = headerOf(change.patch).replace(/^index .*\n/gm, "");
  const patch = header + (note && `Note: ${note}\n`) + hunksFor(file, oldText, newText, text);
  const isWithheld = (coverage.state === "waived" || coverage.reason === "deleted") && !file.isSecret && !change.opaque;
  const withheld = isWithheld ? maskPatch(change.patch, old.lines, now.lines) : undefined;
  const counts = file.hunks === undefined ? {} : { ...countLines(file.hunks), opaque: undefined };
  return {
    file: { ...change, ...coverage, ...counts, patch, withheld, text: change.mode === LINK_MODE ? null : text },
    credentials,
    replacement: after?.isWhole && now.lines.size > 0 ? now.bytes : null,
    unsent: coverage.reason === "notebook" || coverage.reason === "generated" ? now.bytes : null,
  };
}

function hunksFor(file: ReadFile, old: MaskedBlob, now: MaskedBlob, text: string | null): string {
  const { change, coverage, isSecret, before } = file;
  if (coverage.reason === "deleted") return isSecret || before?.form === "lfs" ? "" : startAsRemoved(old.bytes);
  if (!showsLines(coverage) && (coverage.reason !== "submodule" || isSecret)) return "";
  const hunks = maskPatch(file.hunks ?? change.patch.slice(headerOf(change.patch).length), old.lines, now.lines);
  if (coverage.reason === "lockfile") return withEntryNames(withoutHashes(hunks), text ?? "");
  return JSON_FILE.test(change.path) ? withEntryNames(hunks, text ?? "") : hunks;
}

function startAsRemoved(bytes: Buffer): string {
  const start = bytes.toString("latin1", 0, DELETED_BYTES);
  const wholeLines = bytes.length > DELETED_BYTES ? start.slice(0, start.lastIndexOf("\n") + 1) : start;
  const lines = escapeBytes(wholeLines || start).match(/[^\n]*\n|[^\n]+/g) ?? [];
  const removed = lines.map((line) => `-${line.replace(/\n?$/, "\n")}`);
  return lines.length > 0 ? `@@ -1,${lines.length} +0,0 @@\n${removed.join("")}` : "";
}

/** A diff shows such a line as removed and added alike. */
function lineEndNote({ before, after }: ReadFile): string {
  if (before?.form !== "text" || !after) return "";
  const [had, has] = [before, after].map(({ bytes }) => bytes.includes("\r\n"));
  if (had === has || ![before, after].every(({ bytes }) => bytes.includes("\n"))) return "";
  return has ? "it had only LF line ends, and now has CRLF." : "it had CRLF line ends, and now has only LF.";
}

/** What a reviewer must know to read this file's diff rightly. */
function noteOn(file: ReadFile): string {
  const { coverage, before, after, isSecret, subjects } = file;
  switch (coverage.reason) {
    case "notebook": {
      const [was, is] = [before?.notebook, after?.notebook];
      const earlier = was?.outputsDigest === is?.outputsDigest ? "unchanged" : `changed, from ${was?.outputs ?? 0}`;
      const source = file.hunks ? "shown as the source of its cells" : "whose cells' source is unchanged";
      return `a notebook, ${source}. Its outputs (${is?.outputs}, ${earlier}) and metadata are left out.`;
    }
    case "lockfile":
      return "a lockfile, shown without its hashes. Where a line is removed and added alike, its hash changed.";
    case "media":
      return `${after?.mediaType}, ${after?.size} bytes${before ? `; it was ${before.size} bytes` : ""}. It is not shown.`;
    case "deleted": {
      if (isSecret) return "a secret file, which is not shown.";
      if (before?.form === "binary" || before?.form === "lfs") return `it held ${before.size} bytes, and no text.`;
      return `it held ${before?.size} bytes${textsOf(file)[0].length > DELETED_BYTES ? "; only its start is shown" : ""}.`;
    }
    case "submodule":
      return `another repository, whose code is not shown.${subjects ? ` Its new commits: ${subjects}` : ""}`;
    case undefined:
      return [
        before?.form === "binary" && "it was not text before, so all of it is shown as new.",
        after && countEscapes(after.bytes) > 0 && "control bytes, and bytes that are not UTF-8, are written \\xNN.",
        lineEndNote(file),
      ]
        .filter(Boolean)
        .join(" ");
    default:
      return "";
  }
}
