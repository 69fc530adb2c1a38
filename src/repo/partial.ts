import type { Env } from "../system/environment.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { memoized } from "../system/memoized.ts";
import { listTree, type TreeEntry, withEntries } from "./entries.ts";
import { GitError, gitText, probe } from "./git.ts";
import type { Repo } from "./open.ts";

// A partial clone (`git clone --filter`) lacks blobs that its trees name. What a review needs of them is fetched into
// the private repository, so the user's is left as it was.

export const FETCH_SECONDS = 600;

/** Fetches by name from a remote of the user's, with their credentials, and writes none of their refs or objects. */
export async function fetchPrivately(
  repo: Repo,
  remote: string,
  wanted: string[],
  { settings = [], env }: { settings?: string[]; env?: Env } = {},
): Promise<void> {
  const quiet = [
    "--no-tags",
    "--no-prune",
    "--no-write-fetch-head",
    "--no-write-commit-graph",
    "--recurse-submodules=no",
    "--refmap=",
  ];
  const args = [
    ...settings.flatMap((setting) => ["-c", setting]),
    "fetch",
    "--quiet",
    ...quiet,
    "--stdin",
    "--",
    remote,
  ];
  await repo.combined(args, { stdin: `${wanted.join("\n")}\n`, env, seconds: FETCH_SECONDS });
}

/** Those of the objects that neither repository has. */
async function absent(repo: Repo, oids: string[]): Promise<string[]> {
  if (!repo.isPartial || oids.length === 0) return [];
  const answers = await gitText(repo.own, ["cat-file", "--buffer", "--batch-check=%(objectname)"], {
    stdin: [...new Set(oids)].join("\n"),
  });
  return answers.match(/^\w+(?= missing$)/gm) ?? [];
}

export async function fetchBlobs(repo: Repo, oids: string[]): Promise<void> {
  const wanted = await absent(repo, oids);
  if (wanted.length === 0) return;
  const settings = await probe(repo.user, [
    "config",
    "--get-regexp",
    "^(remote\\..*\\.promisor|extensions\\.partialclone)$",
  ]);
  const [, named, marked] = /^(?:extensions\S+ (.+)|remote\.(.+)\.promisor true)$/m.exec(settings ?? "") ?? [];
  const remote = named ?? marked ?? "origin";
  try {
    await fetchPrivately(repo, remote, wanted, { settings: ["fetch.negotiationAlgorithm=noop"] });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const message = `This partial clone lacks files that the review needs, and ${error.message}`;
    throw new GodmodeError(
      "repo.partial",
      message,
      `Check that \`git fetch ${remote}\` works, then run the command again.`,
      Exit.noVerdict,
    );
  }
}

/** Makes sure of both sides of every file that differs between two trees. */
export async function fetchChanged(repo: Repo, from: string, to: string): Promise<void> {
  if (!repo.isPartial) return;
  const listing = await gitText(repo.own, ["diff-tree", "-r", "--raw", "--no-abbrev", "--no-renames", from, to]);
  const sides = [...listing.matchAll(/^:(\d+) (\d+) (\w+) (\w+)/gm)].flatMap(([, oldMode, newMode, oldOid, newOid]) => [
    [oldMode, oldOid],
    [newMode, newOid],
  ]);
  await fetchBlobs(
    repo,
    sides.flatMap(([mode, oid]) => (oid && isBlob(mode) ? [oid] : [])),
  );
}

function isBlob(mode = ""): boolean {
  return /^1[02]0/.test(mode);
}

/** The files of `tree` that can be checked out, and those that a sparse clone chose never to download. */
export interface Available {
  tree: string;
  omitted: TreeEntry[];
}

async function findAvailable(repo: Repo, tree: string): Promise<Available> {
  const files = (await listTree(repo.own, tree)).filter(({ mode }) => isBlob(mode));
  const missing = new Set(
    await absent(
      repo,
      files.map(({ oid }) => oid),
    ),
  );
  if ((await probe(repo.user, ["config", "--type=bool", "core.sparseCheckout"])) !== "true") {
    await fetchBlobs(repo, [...missing]);
    return { tree, omitted: [] };
  }
  const omitted = files.filter(({ oid }) => missing.has(oid));
  return {
    tree: await withEntries(
      repo,
      tree,
      omitted.map((entry) => ({ ...entry, mode: "0" })),
    ),
    omitted,
  };
}

const available = memoized((repo: Repo) => memoized((tree: string) => findAvailable(repo, tree)));

export async function availablePart(repo: Repo, tree: string): Promise<Available> {
  return repo.isPartial ? available(repo)(tree) : { tree, omitted: [] };
}
