import { changedPaths } from "../../repo/diff.ts";
import { treeOf } from "../../repo/history.ts";
import { openRepo, type Repo } from "../../repo/open.ts";
import { mapChange } from "../../review/issues/change-map.ts";
import { anchorOf, isOnCode } from "../../review/issues/follow.ts";
import { unlessGone } from "../../review/since.ts";
import { viewChange } from "../../workspace/view.ts";
import type { ReviewResult } from "../converge.ts";
import type { PreparedRound } from "../prepare.ts";
import { allReceipts, PROJECT_CONFIG, type Receipt, revokeReceipt } from "./receipt.ts";

/** How many of the task's latest receipts, and of the others, are searched for blocked code. */
const RECEIPTS_SEARCHED = 20;

/** Takes back the receipts that rest on a dismissal which was undone. One in the base's config still holds. */
export async function revokeDismissed(repo: Repo, id: string): Promise<void> {
  for (const receipt of await allReceipts(repo)) {
    if (receipt.dismissals.some((one) => one.id === id && one.dismissed_in !== PROJECT_CONFIG))
      await revokeReceipt(repo, receipt, `the dismissal of ${id} was undone`);
  }
}

/** For each file that was renamed between two trees, its name in the first. */
async function earlierNames(repo: Repo, from: string, to: string): Promise<Map<string | null, string>> {
  const args = ["diff-tree", "-r", "-z", "-M", "--name-status", "--diff-filter=R", from, to];
  // A partial clone may lack the content that tells a rename.
  const listing = (await unlessGone(repo.own(args)))?.toString() ?? "";
  return new Map(listing.matchAll(/R\d+\0([^\0]+)\0([^\0]+)\0/g).map(([, was = "", is = ""]) => [is, was]));
}

async function holdsBlockedCode(
  repo: Repo,
  { tree, base, task }: Receipt,
  { reviewed, ledger, rounds }: PreparedRound,
  review: ReviewResult,
): Promise<boolean> {
  const baseTree = base ? await treeOf(repo, base) : repo.emptyTree;
  const names = await earlierNames(repo, tree, review.tree);
  const work = rounds.some((round) => round.tree === tree) ? ledger.work : { task, branch: null };
  if (work.task !== ledger.work.task) {
    const paths = new Set(await changedPaths(repo, baseTree, tree));
    if (!ledger.map().files.some(({ path, basePath }) => paths.has(names.get(path) ?? path) || paths.has(basePath)))
      return false;
  }
  const { files } = await viewChange(repo, { label: task, baseTree, tree, baseCommit: base }, reviewed.config.exclude);
  const map = mapChange(files, []);
  return review.issues
    .filter(({ blocking }) => blocking)
    .some((issue) => {
      const anchor = anchorOf(issue, ledger.map(), ledger.work);
      return isOnCode({ ...issue, anchor, file_path: names.get(issue.file_path) ?? issue.file_path }, map, work);
    });
}

/** Takes back the receipts of code that a review has blocked: of its tree, and of other changes that hold that code. */
export async function revokeBlocked(prepared: PreparedRound, review: ReviewResult): Promise<void> {
  if (review.stage !== "code" || review.decision !== "disagree") return;
  // A blocker counts even if its run was then interrupted.
  const repo = await openRepo({ ...prepared.reviewed.repo.machine, signal: new AbortController().signal });
  for (const receipts of Map.groupBy(await allReceipts(repo), ({ task }) => task === review.task_id).values()) {
    for (const [age, receipt] of receipts.entries()) {
      const isBlocked =
        receipt.tree === review.tree ||
        (age < RECEIPTS_SEARCHED && (await unlessGone(holdsBlockedCode(repo, receipt, prepared, review))));
      if (isBlocked) await revokeReceipt(repo, receipt, `review ${review.run} blocked this code`);
    }
  }
}
