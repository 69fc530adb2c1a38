import type { Env } from "../system/environment.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { RawEntry } from "./entries.ts";
import { configEnv, GitError, gitText, probe } from "./git.ts";
import type { Repo } from "./open.ts";

// A partial clone (`git clone --filter`) lacks some blobs, or trees too. What godmode needs of them is fetched into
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

async function fetchObjects(repo: Repo, wanted: string[]): Promise<void> {
  if (wanted.length === 0) return;
  const settings = await probe(repo.user, [
    "config",
    "--get-regexp",
    "^(remote\\..*\\.promisor|extensions\\.partialclone)$",
  ]);
  const [, named, marked] = /^(?:extensions\S+ (.+)|remote\.(.+)\.promisor true)$/m.exec(settings ?? "") ?? [];
  const remote = named ?? marked ?? "origin";
  try {
    // A tree comes with all below it but the blobs. As a flag, the filter could be saved in the user's config.
    const filter = configEnv([[`remote.${remote}.partialCloneFilter`, "blob:none"]]);
    await fetchPrivately(repo, remote, wanted, { settings: ["fetch.negotiationAlgorithm=noop"], env: filter });
  } catch (error) {
    if (!(error instanceof GitError)) throw error;
    const message = `This partial clone lacks files that godmode needs, and ${error.message}`;
    throw new GodmodeError(
      "repo.partial",
      message,
      `Check that \`git fetch ${remote}\` works, then run the command again. Reviews fetch nothing under "exclude" in config, and \`work gate --in-place\` fetches nothing for the tests.`,
      Exit.noVerdict,
    );
  }
}

export async function fetchBlobs(repo: Repo, oids: string[]): Promise<void> {
  await fetchObjects(repo, await absent(repo, oids));
}

/** Makes sure of every tree of these commits or trees. */
export async function fetchTrees(repo: Repo, roots: (string | null)[]): Promise<void> {
  if (!repo.isPartial) return;
  const args = ["rev-list", "--objects", "--no-walk", "--filter=blob:none", "--missing=print", "--quiet"];
  const missing = await gitText(repo.own, [...args, ...roots.filter((root) => root !== null), "--"]);
  await fetchObjects(repo, missing.match(/(?<=^\?)\w+/gm) ?? []);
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

/** Also what a sparse clone left out: tests and reviewers would judge other code than the snapshot without it. */
export function fetchFiles(repo: Repo, entries: RawEntry[]): Promise<void> {
  return fetchBlobs(
    repo,
    entries.filter(({ mode }) => isBlob(mode)).map(({ oid }) => oid),
  );
}
