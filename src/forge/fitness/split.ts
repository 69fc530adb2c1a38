import { basename } from "node:path";
import { changedPaths } from "../../repo/diff.ts";
import { listTree, pathOf, type RawEntry, withEntries } from "../../repo/entries.ts";
import { readBlobs } from "../../repo/objects.ts";
import { isTestFile } from "../../workspace/test-files.ts";
import type { RaceConfig } from "../race-config.ts";
import { isDocumentation } from "../score/measure.ts";
import type { Baseline } from "./baseline.ts";
import { looksLikeCheck } from "./command-files.ts";
import { keepsRunner } from "./manifest.ts";
import { isGuardedScript, matcher, onlyAdds, protectionOf } from "./protect.ts";

/** A patch, taken apart into what is judged and what must not sway the judgement. */
export interface Split {
  /** The patch without its edits to protected files. */
  strict: string;
  /** The paths where `strict` differs from the patch. */
  held: string[];
  /** Of those, the new tests and the tests that only gained lines. */
  tests: RawEntry[];
  /** Every path that the patch changes. */
  edited: string[];
  /** Documentation aside, `strict` changes tests and nothing else. */
  onlyTests: boolean;
  /** Its tests could stand in for failing ones. Otherwise the reviewer says whether tests are the task. */
  editsFailingTests: boolean;
  /** It edits or deletes a test or a source file that `--allow` names. */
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

export async function splitPatch(config: RaceConfig, baseline: Baseline, tree: string): Promise<Split> {
  const { repo } = config;
  const { entries, commands, fitness } = baseline;
  const isAllowed = matcher(config.allow);
  const protection = protectionOf({ ...config, commands });
  const isTest = (path: string): boolean =>
    isTestFile(path) || (commands.checks.has(path) && looksLikeCheck(basename(path)));
  const areTests = (paths: string[]): boolean =>
    paths.some(isTest) && paths.every((path) => isTest(path) || isDocumentation(path));
  const all = editsBetween(entries, await listTree(repo.own, tree));
  const edited = all.map(({ path }) => path);
  // A test that is yet to be written fails to load, or leaves no count.
  const editsFailingTests =
    fitness.counts && !fitness.failedToLoad
      ? fitness.counts.failed > 0
      : all.some(({ path, before }) => before && isTest(path));
  const writesTests = config.writesTests || (areTests(edited) && !editsFailingTests);
  const edits = all.map((edit) => {
    const kind = protection(edit.path, !edit.before);
    return { ...edit, kind: kind === "test" && writesTests && !edit.before ? "allowed" : kind };
  });
  const guarded = edits.filter(({ kind }) => kind !== "source" && kind !== "allowed");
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
    if (file && kind === "manifest" && keepsRunner(path, old, text, (name) => isGuardedScript(commands, name)))
      continue;
    if (before) putBack.push(before);
    else if (after) putBack.unshift({ ...after, mode: REMOVED });
  }
  const strict = await withEntries(repo, tree, putBack);
  return {
    strict,
    held: putBack.map(({ raw }) => pathOf(raw)).sort(),
    tests,
    edited,
    onlyTests: areTests(await changedPaths(repo, config.base, strict)),
    editsFailingTests,
    mayShrink: edits.some(
      ({ path, before, kind }) => before && isAllowed(path) && (kind === "source" || isTestFile(path)),
    ),
  };
}
