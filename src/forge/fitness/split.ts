import { listTree, pathOf, type RawEntry, withEntries, writeBlob } from "../../repo/entries.ts";
import { readBlobs } from "../../repo/objects.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { RaceConfig } from "../race-config.ts";
import type { Baseline } from "./baseline.ts";
import type { Calls } from "./calls.ts";
import { mayHoldTests, restoreInlineTests } from "./inline-tests.ts";
import { restoreManifest } from "./manifest.ts";
import { isGuardedScript, onlyAdds, type Protection, protectionOf } from "./protect.ts";

/** A patch, taken apart into what is judged and what must not sway the judgement. */
export interface Split {
  /** The patch without its edits to protected files. */
  strict: string;
  /** The paths where `strict` differs from the patch. */
  held: string[];
  /** Of those, the new tests and the tests that only gained lines. */
  tests: RawEntry[];
  /** Unprotected files that the patch adds or edits. */
  sources: string[];
  /** It edits or deletes a test that `--allow` exempts. */
  mayShrink: boolean;
}

interface Edit {
  path: string;
  before: RawEntry | undefined;
  after: RawEntry | undefined;
}

const REMOVED = "0";

function editsBetween(base: RawEntry[], patched: RawEntry[]): Edit[] {
  const byName = (entries: RawEntry[]): Map<string, RawEntry> => new Map(entries.map((entry) => [entry.raw, entry]));
  const [old, now] = [byName(base), byName(patched)];
  return [...new Set([...old.keys(), ...now.keys()])]
    .sort()
    .map((raw) => ({ path: pathOf(raw), before: old.get(raw), after: now.get(raw) }))
    .filter(({ before, after }) => before?.oid !== after?.oid || before?.mode !== after?.mode);
}

/** For a file of which only parts are protected. Null where all of it goes back. */
function withBaseParts(calls: Calls, kind: Protection, path: string, base: string, edited: string): string | null {
  if (kind === "source") return restoreInlineTests(base, edited);
  return kind === "manifest" ? restoreManifest(path, base, edited, (name) => isGuardedScript(calls, name)) : null;
}

export async function splitPatch(config: RaceConfig, { entries, calls }: Baseline, tree: string): Promise<Split> {
  const { repo } = config;
  const protection = protectionOf({ ...config, calls });
  const edits = editsBetween(entries, await listTree(repo.own, tree)).map((edit) => ({
    ...edit,
    kind: protection(edit.path, !edit.before),
  }));
  const guarded = edits.filter(({ kind, path, before, after }) =>
    kind === "source" ? before && after && mayHoldTests(path) : kind !== "allowed",
  );
  const oids = guarded.flatMap(({ kind, before, after }) =>
    kind === "manifest" || (kind !== "fixed" && before && after) ? [before?.oid ?? "", after?.oid ?? ""] : ["", ""],
  );
  const blobs = await readBlobs(repo, oids);

  const putBack: RawEntry[] = [];
  const tests: RawEntry[] = [];
  for (const [at, { path, kind, before, after }] of guarded.entries()) {
    const [old = "", text = ""] = [blobs[2 * at]?.toString(), blobs[2 * at + 1]?.toString()];
    const file = after?.mode.startsWith("100") ? after : undefined;
    if (file && kind === "test" && (!before || onlyAdds(old, text))) tests.push(file);
    const merged = file ? withBaseParts(calls, kind, path, old, text) : null;
    if (merged === text) continue;
    if (file && merged !== null) {
      putBack.push({ ...file, oid: await writeBlob(repo, merged) });
    } else if (before) putBack.push(before);
    else if (after) putBack.unshift({ ...after, mode: REMOVED });
  }
  return {
    strict: await withEntries(repo, tree, putBack),
    held: putBack.map(({ raw }) => pathOf(raw)).sort(),
    tests,
    sources: edits.filter(({ kind, after }) => kind === "source" && after).map(({ path }) => path),
    mayShrink: edits.some(
      ({ kind, path, before }) => kind === "allowed" && before && (isTestFile(path) || mayHoldTests(path)),
    ),
  };
}
