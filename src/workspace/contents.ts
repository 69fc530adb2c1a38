import { extname } from "node:path";
import type { FileChange } from "../repo/change.ts";
import { blobSizes, MAX_DIFF_BYTES } from "../repo/diff.ts";
import { MAX_FILE_BYTES, readBlobs, SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { GodmodeError } from "../system/errors.ts";
import { isText } from "../system/escaped.ts";
import { sum } from "../system/sum.ts";
import type { Form } from "./coverage.ts";
import { findContent, type Pointer, pointerIn } from "./lfs.ts";
import { type Notebook, readNotebook } from "./notebook.ts";

/** Enough to tell what a large file is. */
const START_BYTES = 64_000;
const MAX_LARGE_TEXT_BYTES = 2 * MAX_DIFF_BYTES;

/** One version of a changed file. */
export interface Content {
  form: Form;
  /** Of the file itself, also where the blob only points to it. */
  size: number;
  /** The blob, or no more than the start of a large one that will not be shown. */
  bytes: Buffer;
  isWhole: boolean;
  notebook?: Notebook;
  /** Such as `image/png`. */
  mediaType?: string;
}

export interface Versions {
  /** Null where the file does not exist, or is a submodule. */
  before: Content | null;
  after: Content | null;
}

/** How much of a file over `MAX_FILE_BYTES` is of any use. */
export type Need = "nothing" | "start" | "text";

type BlobContent = Pick<Content, "size" | "bytes" | "isWhole">;

/** Both versions of each file. Only a large one that is text, and is to be shown, is read whole. */
export async function readVersions(
  repo: Repo,
  changes: FileChange[],
  needOf: (change: FileChange) => Need,
): Promise<Versions[]> {
  const blobs = await readChangedBlobs(repo, changes, needOf);
  const versions: Versions[] = [];
  for (const { path, oldPath = path, oldOid, newOid, mode } of changes) {
    const [before, after] = [blobs.get(oldOid ?? ""), blobs.get(newOid ?? "")];
    if (newOid && !after && mode !== SUBMODULE_MODE) {
      const hint = "Run `git fsck`; in a partial clone, check the file out first.";
      throw new GodmodeError("repo.object_missing", `git cannot read the new content of ${path}.`, hint);
    }
    versions.push({
      before: before ? { ...before, ...formOf(oldPath, before) } : null,
      after: after ? await withMediaType(repo, path, { ...after, ...formOf(path, after) }) : null,
    });
  }
  return versions;
}

async function readChangedBlobs(
  repo: Repo,
  changes: FileChange[],
  needOf: (change: FileChange) => Need,
): Promise<Map<string, BlobContent>> {
  const oidsOf = (some: FileChange[]): Set<string> =>
    new Set(some.flatMap(({ oldOid, newOid }) => [oldOid, newOid]).filter((oid) => oid !== null));
  const large = changes.filter(({ opaque, mode }) => opaque === "too_large" && mode !== SUBMODULE_MODE);
  const [toStart, toShow] = [
    oidsOf(large.filter((change) => needOf(change) !== "nothing")),
    oidsOf(large.filter((change) => needOf(change) === "text")),
  ];

  const blobs = new Map<string, BlobContent>();
  const largeText: number[] = [];
  for (const [oid, size] of await blobSizes(repo, [...oidsOf(large)])) {
    if (size <= MAX_FILE_BYTES) continue;
    const bytes = toStart.has(oid)
      ? await repo.own(["cat-file", "blob", oid], { limit: { bytes: START_BYTES } })
      : Buffer.alloc(0);
    if (toShow.has(oid) && isText(bytes)) largeText.push(size);
    else blobs.set(oid, { size, bytes, isWhole: false });
  }
  if (sum(largeText) > MAX_LARGE_TEXT_BYTES) {
    const message = `The change's large text files, before and after, hold over ${MAX_LARGE_TEXT_BYTES / 1e6} MB, which is the limit.`;
    throw new GodmodeError("change.too_large", message, 'List the largest under "exclude" in config.');
  }

  const wanted = [...oidsOf(changes)].filter((oid) => !blobs.has(oid));
  for (const [at, bytes] of (await readBlobs(repo, wanted)).entries()) {
    if (bytes) blobs.set(wanted[at] ?? "", { size: bytes.length, bytes, isWhole: true });
  }
  return blobs;
}

function formOf(path: string, { bytes, isWhole }: BlobContent): Pick<Content, "form" | "notebook"> {
  if (!isText(bytes)) return { form: "binary" };
  if (pointerIn(bytes)) return { form: "lfs" };
  const notebook = isWhole && readNotebook(path, bytes);
  return notebook ? { form: "notebook", notebook } : { form: "text" };
}

async function withMediaType(repo: Repo, path: string, content: Content): Promise<Content> {
  if (content.form !== "binary" && content.form !== "lfs") return content;
  const pointer = content.form === "lfs" ? pointerIn(content.bytes) : null;
  const start = pointer ? await startOfLfsFile(repo, path, pointer) : content.bytes;
  const mediaType = start && !isText(start) && (await mediaTypeOf(path, start));
  return { ...content, size: pointer?.size ?? content.size, ...(mediaType && { form: "media", mediaType }) };
}

function mediaKind(type: string): string | undefined {
  if (type === "application/vnd.ms-fontobject") return "font";
  // One container, such as MP4 or Ogg, holds sound or video.
  return /^(image|font|audio|video)\//.exec(type)?.[1]?.replace("audio", "video");
}

/** Null unless the content is an image, font, sound or video, and the extension says the same. */
async function mediaTypeOf(path: string, start: Buffer): Promise<string | null> {
  const found = await (await import("file-type")).fileTypeFromBuffer(start);
  const kind = found && mediaKind(found.mime);
  if (!found || !kind) return null;
  const extension = extname(path).toLowerCase();
  const named = Bun.file(`name${extension}`).type;
  const agrees = named === "application/octet-stream" ? extension === `.${found.ext}` : mediaKind(named) === kind;
  return agrees ? found.mime : null;
}

async function startOfLfsFile(repo: Repo, path: string, pointer: Pointer): Promise<Buffer | null> {
  const file = await findContent(repo, repo.root, path, pointer);
  return file === null ? null : Buffer.from(await Bun.file(file).slice(0, START_BYTES).bytes());
}
