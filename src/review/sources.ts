import * as v from "valibot";
import { type NumberedLine, removedLines } from "../workspace/patch.ts";
import type { ShownFile, View } from "../workspace/view.ts";
import type { Document } from "./documents.ts";
import type { Sources } from "./finding.ts";

export const SOURCES_FILE = "sources.json";

/** Enough of a snapshot to check the same quotes again without the repository. */
export const SavedSources = v.array(
  v.object({
    path: v.string(),
    text: v.nullable(v.string()),
    removed: v.array(v.object({ line: v.number(), text: v.string() })),
    added: v.nullish(v.array(v.tuple([v.number(), v.number()]))),
  }),
);
export type SavedSources = v.InferOutput<typeof SavedSources>;

export interface LiveSources extends Required<Sources> {
  /** The files that were cited, and the `shown` ones. */
  save(shown: string[]): Promise<SavedSources>;
}

/**
 * The snapshot, plus documents that were sent beside it, such as a plan that is not checked in. `edits` are
 * diffs from an earlier state of the change, whose removed lines are in neither the base nor the snapshot.
 */
export function liveSources(view: View, documents: Document[], edits: ShownFile[] = []): LiveSources {
  const editsAt = Map.groupBy(new Set(edits).difference(new Set(view.files)), ({ path }) => path);
  const removed = (path: string): NumberedLine[] => [
    ...view.removed(path),
    ...(editsAt.get(path) ?? []).flatMap(({ patch }) => removedLines(patch)),
  ];
  const given = new Map(documents.map(({ path, text }) => [path, text]));
  const cited = new Set<string>();
  const sameAsSnapshot = new Set<string>();
  let listed = false;
  const sources: LiveSources = {
    async paths() {
      listed = true;
      return [...new Set([...(await view.paths()), ...given.keys(), ...editsAt.keys()])];
    },
    async text(path) {
      cited.add(path);
      const [inSnapshot, sent] = [await view.text(path), given.get(path)];
      if (inSnapshot === null || sent === undefined) return inSnapshot ?? sent ?? null;
      // The reviewer saw both versions. The snapshot's comes first, so that its lines keep their numbers.
      if (inSnapshot.replaceAll("\r\n", "\n") !== sent) return `${inSnapshot}\n${sent}`;
      sameAsSnapshot.add(path);
      return sent;
    },
    removed,
    added: (path) => (given.has(path) && !sameAsSnapshot.has(path) ? null : view.added(path)),
    async save(shown) {
      const wanted = new Set([...cited, ...shown]);
      const read = await Promise.all(
        [...wanted].map(async (path) => ({
          path,
          text: await sources.text(path),
          removed: removed(path),
          added: sources.added(path),
        })),
      );
      const found = read.filter(({ text, removed }) => text !== null || removed.length > 0);
      // A loosely cited name was matched against every path, so the rest are kept by name.
      const saved = new Set(found.map(({ path }) => path));
      const names = listed ? (await sources.paths()).filter((path) => !saved.has(path)) : [];
      return [...found, ...names.map((path) => ({ path, text: null, removed: [] }))];
    },
  };
  return sources;
}

export function restoreSources(saved: SavedSources): Sources {
  const files = new Map(saved.map((file) => [file.path, file]));
  return {
    paths: async () => [...files.keys()],
    text: async (path) => files.get(path)?.text ?? null,
    removed: (path) => files.get(path)?.removed ?? [],
    added: (path) => files.get(path)?.added ?? null,
  };
}
