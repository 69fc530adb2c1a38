import { join } from "node:path";
import { makePrivateFolder, writePrivateFile } from "../system/files.ts";
import type { Change } from "./change.ts";
import { pathOf, type RawEntry, stageEntries } from "./entries.ts";
import { GitError, probe, records } from "./git.ts";
import type { Repo } from "./open.ts";
import { withTreeIndex, writeTree } from "./scratch.ts";

export interface Replayed {
  /** The new base with the change in it. A file that conflicts is as the change had it. */
  tree: string;
  conflicts: string[];
}

/** In git's index, the side of a conflict that is being merged in. */
const INCOMING_STAGE = "3";

type Trees = Pick<Change, "baseTree" | "tree">;

/**
 * Files of the new base that the result lacks, other than those that the change removed as they still are. git names
 * such a conflict by another path: a renamed file's new one, or that of the file or folder which took its place.
 */
async function displacedIn(repo: Repo, { baseTree, tree }: Trees, onto: string, result: string): Promise<Set<string>> {
  const paths = async (kinds: string, ...trees: string[]): Promise<Set<string>> =>
    new Set(records(await repo.own(["diff-tree", "-r", "-z", "--name-only", `--diff-filter=${kinds}`, ...trees])));
  const removed = (await paths("D", baseTree, tree)).difference(await paths("MT", baseTree, onto));
  return (await paths("D", onto, result)).difference(removed);
}

/** `alike` is how much of a file must be kept for it to count as renamed, in percent. */
function merge(repo: Repo, change: Trees, onto: string, alike: number): Promise<Replayed> {
  return withTreeIndex(repo, onto, async (git, folder) => {
    // It writes only the files that it merges, so an empty working tree will do.
    const cwd = makePrivateFolder(join(folder, "files"));
    // The diff algorithm is the one that a rebase uses, as another can place a line elsewhere. A moved folder
    // takes no new file along, as nobody has passed that move.
    const args = [
      "-c",
      "merge.directoryRenames=false",
      "merge-recursive",
      "--histogram",
      `--find-renames=${alike}%`,
      change.baseTree,
      "--",
      onto,
      change.tree,
    ];
    await probe(git, args, { cwd, env: { GIT_WORK_TREE: cwd } });

    const listing = (await git(["ls-files", "-z", "--unmerged"])).toString("latin1");
    const unmerged = [...listing.matchAll(/(\d+) (\w+) (\d)\t([^\0]+)\0/g)].map(
      ([, mode = "", oid = "", stage, raw = ""]) => ({ mode, oid, stage, raw }),
    );
    const cleared: RawEntry[] = unmerged.map((entry) => ({ ...entry, mode: "0" }));
    await stageEntries(git, [...cleared, ...unmerged.filter(({ stage }) => stage === INCOMING_STAGE)]);
    const tree = await writeTree(git);
    const displaced = unmerged.length > 0 ? await displacedIn(repo, change, onto, tree) : [];
    return { tree, conflicts: [...new Set([...unmerged.map(({ raw }) => pathOf(raw)), ...displaced])] };
  });
}

/**
 * The change as a rebase onto the tree `onto` would leave it, by git's own three-way merge, which follows renames on
 * both sides. It throws a `GitError` if git no longer has the trees.
 */
export async function replay(repo: Repo, change: Trees, onto: string): Promise<Replayed> {
  if (change.baseTree === onto) return { tree: change.tree, conflicts: [] };
  // An attribute such as merge=union would turn a conflict into code that nobody wrote.
  writePrivateFile(join(makePrivateFolder(join(repo.ownDir, "info")), "attributes"), "* !merge\n");
  return merge(repo, change, onto, 50).catch((error: unknown) => {
    if (!(error instanceof GitError)) throw error;
    // A partial clone lacks the content of other people's files. Exact renames are found without it.
    return merge(repo, change, onto, 100);
  });
}
