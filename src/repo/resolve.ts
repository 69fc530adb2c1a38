import { existsSync, readFileSync, realpathSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { GodmodeError } from "../system/errors.ts";
import { typedPath } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import { didYouMean } from "../system/suggest.ts";
import { type Base, ciBase, defaultBase, findDefaultBase, findMergeBase, mergeBase, namedBase } from "./base.ts";
import type { Change, ResolvedChange, Target } from "./change.ts";
import { listTree } from "./entries.ts";
import { ancestorOf, resolveCommit, treeOf } from "./history.ts";
import type { Repo } from "./open.ts";
import { fetchChanged, fetchTrees } from "./partial.ts";
import { resolvePatch } from "./patch.ts";
import { withTreeIndex, writeTree } from "./scratch.ts";
import { type Snapshot, snapshotIndex, snapshotWorktree } from "./snapshot.ts";

type Placed = Omit<ResolvedChange, "policyCommit">;

/** Freezes a target as two trees. They are equal when there is nothing to review. `findBase` is asked only for a whole branch. */
export async function resolveChange(
  repo: Repo,
  target: Target,
  findBase = async (): Promise<Base> => (await ciBase(repo)) ?? defaultBase(repo),
): Promise<ResolvedChange> {
  if (!repo.head) {
    const hint = 'Make a first one, then run the command again: git commit --allow-empty -m "Start"';
    throw new GodmodeError("repo.no_commit", `The branch ${repo.branch} has no commit yet.`, hint);
  }
  const change = await place(repo, repo.head, target, findBase);
  const policyCommit = await policyCommitOf(repo, target, change);
  await fetchTrees(repo, [change.baseCommit, change.headCommit, policyCommit]);
  await fetchChanged(repo, change.baseTree, change.tree);
  return { ...change, policyCommit };
}

async function place(repo: Repo, head: string, target: Target, findBase: () => Promise<Base>): Promise<Placed> {
  const { headTree } = repo;
  const onHead = (change: Change): Placed => ({ ...change, headCommit: head, base: null });
  switch (target.kind) {
    case "since-base":
      return sinceBase(repo, head, findBase(), snapshotWorktree(repo));
    case "against":
      return sinceBase(repo, head, namedBase(repo, target.ref), snapshotWorktree(repo));
    case "uncommitted":
    case "current": {
      const snapshot = await snapshotWorktree(repo);
      const useBranch = target.kind === "current" && snapshot.tree === headTree;
      if (useBranch) return sinceBase(repo, head, findBase(), Promise.resolve(snapshot));
      return onHead(ofSnapshot("uncommitted work", snapshot, headTree, head));
    }
    case "staged":
      return onHead({ label: "staged changes", baseTree: headTree, tree: await snapshotIndex(repo), baseCommit: head });
    case "unstaged": {
      const [snapshot, baseTree] = await Promise.all([snapshotWorktree(repo), snapshotIndex(repo)]);
      return onHead(ofSnapshot("unstaged changes", snapshot, baseTree, head));
    }
    case "last": {
      const label = target.commits === 1 ? `the last commit (${short(head)})` : `the last ${target.commits} commits`;
      return between(repo, label, await ancestorOf(repo, head, target.commits), head);
    }
    case "commit": {
      const commit = await resolveCommit(repo, target.ref);
      return between(repo, `commit ${short(commit)}`, await ancestorOf(repo, commit, 1), commit);
    }
    case "range": {
      const to = await resolveCommit(repo, target.to);
      if (target.from === repo.emptyTree) return between(repo, `all of ${target.to}`, null, to);
      const from = await resolveCommit(repo, target.from);
      const start = target.fromMergeBase ? await mergeBase(repo, { label: target.from, commits: [from] }, to) : from;
      return between(repo, `${target.from}${target.fromMergeBase ? "..." : ".."}${target.to}`, start, to);
    }
    case "branch":
      return wholeBranch(repo, target.name, await resolveCommit(repo, target.name), await findBase());
    case "pr": {
      const name = `pull request #${target.number} (${short(target.head)})`;
      return { ...(await wholeBranch(repo, name, target.head, target.against)), claim: target.claim };
    }
    case "file":
      return onHead(await wholeFile(repo, head, target.path));
    case "patch":
      return onHead(await resolvePatch(repo, head, target));
  }
}

/** Where the work left the branch that sets policy: the pull request's target, or else the default branch. */
async function policyCommitOf(
  repo: Repo,
  target: Target,
  { base, baseCommit, headCommit }: Placed,
): Promise<string | null> {
  // A target that needs no base is not refused because CI's is missing from the clone.
  const targeted =
    target.kind === "pr"
      ? target.into
      : await ciBase(repo).catch((error: unknown) => (base ? Promise.reject(error) : null));
  const trunk = targeted ?? (await findDefaultBase(repo, target.kind === "branch" ? target.name : repo.branch));
  if (!trunk || !baseCommit || base?.commits.join() === trunk.commits.join()) return baseCommit;
  // A patch that HEAD holds already starts from a private commit, which has no history.
  const start = base || target.kind === "patch" ? headCommit : baseCommit;
  const shared = await findMergeBase(repo, trunk, start);
  if (shared === start && !base) return baseCommit;
  return shared ?? trunk.commits[0] ?? null;
}

function short(commit: string): string {
  return commit.slice(0, 8);
}

function ofSnapshot(what: string, { tree, leftOut }: Snapshot, baseTree: string, baseCommit: string): Change {
  if (leftOut.length === 0) return { label: what, baseTree, tree, baseCommit };
  const named = leftOut.slice(0, 3).join(", ") + (leftOut.length > 3 ? ` and ${leftOut.length - 3} more` : "");
  return {
    label: `${what} (not the edits in ${named}, which git would not commit)`,
    baseTree,
    tree,
    baseCommit,
    leftOut,
  };
}

async function between(repo: Repo, label: string, baseCommit: string | null, tip: string): Promise<Placed> {
  const [tree, baseTree] = await Promise.all([
    treeOf(repo, tip),
    baseCommit ? treeOf(repo, baseCommit) : repo.emptyTree,
  ]);
  return { label, baseTree, tree, baseCommit, headCommit: tip, base: null };
}

async function wholeBranch(repo: Repo, name: string, tip: string, base: Base): Promise<Placed> {
  return { ...(await between(repo, `${name} against ${base.label}`, await mergeBase(repo, base, tip), tip)), base };
}

async function sinceBase(repo: Repo, head: string, finding: Promise<Base>, taking: Promise<Snapshot>): Promise<Placed> {
  const measuring = finding.then(async (base) => {
    const start = await mergeBase(repo, base, head, ...pendingMerge(repo));
    return { base, start, baseTree: await treeOf(repo, start) };
  });
  // The snapshot tidies up after itself before a bad base is reported.
  await Promise.allSettled([taking, measuring]);
  const { base, start, baseTree } = await measuring;
  const snapshot = await taking;

  const isDirty = snapshot.tree !== repo.headTree;
  const what = `${repo.branch ?? short(head)} against ${base.label}${isDirty ? ", with uncommitted work" : ""}`;
  const label = base.label === repo.branch ? `uncommitted work on ${repo.branch}` : what;
  return { ...ofSnapshot(label, snapshot, baseTree, start), headCommit: head, base };
}

/** While the base is being merged in, its commits are in the working files but not yet below HEAD. */
function pendingMerge(repo: Repo): string[] {
  const marker = join(dirname(repo.indexFile), "MERGE_HEAD");
  return (existsSync(marker) && readFileSync(marker, "utf8").match(/^[0-9a-f]+$/gm)) || [];
}

async function wholeFile(repo: Repo, head: string, typed: string): Promise<Change> {
  const absolute = typedPath(repo.machine, typed);
  // The folders are resolved, as they are in the root. The file itself may be a link that git tracks.
  const real = existsSync(dirname(absolute)) ? join(realpathSync(dirname(absolute)), basename(absolute)) : absolute;
  if (!isInside(repo.root, real)) {
    throw new GodmodeError(
      "target.outside",
      `${typed} is outside ${repo.root}.`,
      "Run godmode in that file's repository.",
    );
  }
  const path = relative(repo.root, real) || ".";
  const { tree, leftOut } = await snapshotWorktree(repo);
  const baseTree = await withTreeIndex(repo, tree, async (git) => {
    await git(["--literal-pathspecs", "rm", "-rfq", "--cached", "--ignore-unmatch", "--", path]);
    return writeTree(git);
  });
  if (baseTree !== tree) {
    const within = leftOut.filter((other) => isInside(real, join(repo.root, other)));
    return ofSnapshot(`all of ${path}`, { tree, leftOut: within }, baseTree, head);
  }
  if (existsSync(real)) {
    const message = `${typed} is not in this repository's files: it is ignored, an empty folder, or in a submodule.`;
    const hint = "`git check-ignore -v PATH` shows an ignore rule. For a submodule's file, run godmode inside it.";
    throw new GodmodeError("target.untracked", message, hint);
  }
  const known = (await listTree(repo.own, tree)).map((entry) =>
    relative(repo.machine.cwd, join(repo.root, entry.path)),
  );
  const hint = `${didYouMean(typed, known)}Paths start from the current folder.`;
  throw new GodmodeError("target.unknown_path", `There is no file ${typed}.`, hint);
}
