import { readBlobs } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { createMasker, maskCredentials } from "./credentials.ts";
import { maskBlobs } from "./masked-blobs.ts";
import { maskPatch } from "./patch.ts";

/** Masks by the whole files: a hunk may show the end of a key, or a value without its name. */
async function maskFilePatch(repo: Repo, patch: string): Promise<string> {
  const [, ...oids] = /^index (\w+)\.\.(\w+)/m.exec(patch) ?? [];
  if (!patch.includes("\n@@ ")) return patch;
  const blobs = (await readBlobs(repo, oids)).map((blob) => blob ?? Buffer.alloc(0));
  const texts = blobs.map((blob) => blob.toString("latin1"));
  const [before, after] = maskBlobs(await createMasker(texts, repo.machine.signal), blobs);
  if (!before || !after) return patch;
  const shown = maskPatch(patch, before.lines, after.lines).split("\n");
  // A hunk's header stays whole unless it quotes a secret, so that a patch which shows none is left exact.
  const isPlainHeader = (line: string): boolean =>
    line.startsWith("@@ ") && before.bytes.includes(line.replace(/^@@ .*? @@ ?/, ""));
  return patch
    .split("\n")
    .map((line, at) => (isPlainHeader(line) ? line : shown[at]))
    .join("\n");
}

/** A patch that `patchBetween` wrote, as it may be shown. Its blobs may have been cleaned away since. */
export async function maskSavedPatch(repo: Repo, patch: string): Promise<string> {
  let shown = "";
  for (const file of patch.split(/^(?=diff --git )/m)) shown += await maskFilePatch(repo, file);
  return (await maskCredentials(shown)).text;
}
