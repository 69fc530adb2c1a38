import { pathOf, type RawEntry, withEntries, writeBlob } from "../repo/entries.ts";
import { readBlobs } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { isAgentConfig } from "../workspace/agent-config.ts";
import { MASK } from "../workspace/credentials.ts";

const REMOVED_MODE = "000000";

/** The code twice: as it is, and as an agent may see it, without secrets and agent settings and with masks. */
export interface Trees {
  real: string;
  visible: string;
}

export interface Edited extends Trees {
  /** Edits that were not taken over. */
  leftOut: string[];
  /** Files in which the agent copied or changed a masked line. A patch must never hold a mask. */
  masked: string[];
}

interface Difference extends RawEntry {
  oldOid: string;
}

async function differences(repo: Repo, from: string, to: string): Promise<Difference[]> {
  if (from === to) return [];
  const listing = (await repo.own(["diff-tree", "-r", "-z", "--raw", "--no-abbrev", from, to])).toString("latin1");
  return [...listing.matchAll(/:\d+ (\d+) (\w+) (\w+) \w\0([^\0]+)\0/g)].map(
    ([, mode = "", oldOid = "", oid = "", raw = ""]) => ({ mode, oldOid, oid, raw }),
  );
}

/** Puts each masked line back as it was. Null if one was changed, or if it cannot be told which were kept. */
function unmasked(edited: string, shown: string, original: string): string | null {
  const originals = original.split("\n");
  const hidden = Map.groupBy(
    shown
      .split("\n")
      .map((line, at) => ({ line, was: originals[at] ?? line }))
      .filter(({ line }) => line.includes(MASK)),
    ({ line }) => line,
  );
  const lines = edited.split("\n");
  for (const [line, places] of Map.groupBy(lines.keys(), (at) => lines[at] ?? "")) {
    if (!line.includes(MASK)) continue;
    const sources = hidden.get(line);
    if (sources?.length !== places.length) return null;
    for (const [index, at] of places.entries()) lines[at] = sources[index]?.was ?? line;
  }
  return lines.join("\n");
}

/** Carries what an agent did, from `start` to `end` in its worktree, over to the real code. */
export async function takeEdits(repo: Repo, trees: Trees, start: string, end: string): Promise<Edited> {
  const [edits, hidden] = await Promise.all([
    differences(repo, start, end),
    differences(repo, trees.real, trees.visible),
  ]);
  const absent = hidden.filter(({ mode }) => mode === REMOVED_MODE).map(({ raw }) => raw);
  const masks = new Map(hidden.filter(({ mode }) => mode !== REMOVED_MODE).map((file) => [file.raw, file]));
  // The agent could not see these, so it would be writing over them, or over a folder that holds them, blindly.
  const isBarred = ({ raw }: RawEntry): boolean =>
    isAgentConfig(pathOf(raw)) ||
    isSecretFile(pathOf(raw)) ||
    absent.some((path) => `${path}/`.startsWith(`${raw}/`) || raw.startsWith(`${path}/`));
  const taken = edits.filter((edit) => !isBarred(edit));
  const leftOut = edits.filter(isBarred).map(({ raw }) => pathOf(raw));
  if (taken.length === 0) return { ...trees, leftOut, masked: [] };

  const visible = start === trees.visible && leftOut.length === 0 ? end : await withEntries(repo, trees.visible, taken);
  if (hidden.length === 0) return { real: visible, visible, leftOut, masked: [] };

  const masked: string[] = [];
  const restored: RawEntry[] = [];
  for (const edit of taken) {
    const mask = masks.get(edit.raw);
    if (masks.size === 0 || edit.mode === REMOVED_MODE) {
      restored.push(edit);
      continue;
    }
    const blobs = await readBlobs(repo, [edit.oid, mask?.oid ?? edit.oldOid, mask?.oldOid ?? edit.oldOid]);
    const [edited = "", shown = "", original = ""] = blobs.map((blob) => blob?.toString("latin1") ?? "");
    // A file that was too large to show has a note in its place, and no mask.
    const text = mask && !shown.includes(MASK) ? null : unmasked(edited, shown, original);
    if (text === null) masked.push(pathOf(edit.raw));
    else if (text === edited) restored.push(edit);
    else restored.push({ ...edit, oid: await writeBlob(repo, Buffer.from(text, "latin1")) });
  }
  return { real: await withEntries(repo, trees.real, restored), visible, leftOut, masked };
}
