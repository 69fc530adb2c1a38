import { memoized } from "../system/memoized.ts";
import { listTree } from "./entries.ts";
import type { GitOptions } from "./git.ts";
import type { Repo } from "./open.ts";
import { fetchBlobs, fetchTrees } from "./partial.ts";

/** A larger file is named, never shown. */
export const MAX_FILE_BYTES = 1_000_000;

export const SUBMODULE_MODE = "160000";

/** To git, a file whose blob was never downloaded is as missing as one that does not exist. Its tree knows better. */
async function blobIds(repo: Repo, spec: string): Promise<string[]> {
  const [tree = "", path] = spec.split(/:(.*)/s);
  if (path === undefined) return [spec];
  const entry = (await entriesByPath(repo)(tree)).get(path);
  return entry && entry.mode !== SUBMODULE_MODE ? [entry.oid] : [];
}

const entriesByPath = memoized((repo: Repo) =>
  memoized(async (tree: string) => {
    await fetchTrees(repo, [tree]);
    return new Map((await listTree(repo.own, tree)).map((entry) => [entry.path, entry]));
  }),
);

/** Each spec is an object id or `TREE:path`. Null for what is missing or is no file. */
export async function readBlobs(repo: Repo, specs: string[], limit?: GitOptions["limit"]): Promise<(Buffer | null)[]> {
  // git dies on a path that starts with a dot folder, and a NUL would end the spec early.
  const isAskable = (spec: string): boolean => spec !== "" && !/\0|^[^:]*:\.\.?\//.test(spec);
  const asked = specs.filter(isAskable);
  if (asked.length === 0) return specs.map(() => null);
  if (repo.isPartial) await fetchBlobs(repo, (await Promise.all(asked.map((spec) => blobIds(repo, spec)))).flat());
  // Only git 2.38 and newer take NUL-ended input, so it is kept for the names that need it.
  const end = asked.some((spec) => /[\r\n]/.test(spec)) ? "\0" : "\n";
  const output = await repo.own(["cat-file", "--batch", "--buffer", ...(end === "\0" ? ["-z"] : [])], {
    stdin: asked.join(end) + end,
    limit,
  });

  let at = 0;
  return specs.map((spec) => {
    if (!isAskable(spec)) return null;
    const missing = Buffer.from(`${spec} missing\n`);
    if (missing.equals(output.subarray(at, at + missing.length))) {
      at += missing.length;
      return null;
    }
    const start = output.indexOf("\n", at) + 1;
    const [, type, size] = output.toString("latin1", at, start - 1).split(" ");
    at = size === undefined ? start : start + Number(size) + 1; // "ID submodule" has no size and no content.
    return type === "blob" ? output.subarray(start, at - 1) : null;
  });
}
