import type { Database } from "bun:sqlite";
import type { Target } from "../../repo/change.ts";
import { resolveCommit } from "../../repo/history.ts";
import type { Repo } from "../../repo/open.ts";
import { loadChangeIn } from "../../review/change.ts";
import { findConsensus } from "./consensus.ts";
import { type VerifyPolicy, verifyTree } from "./verify.ts";

/** Whatever a gate has passed, with the marks that its receipt keeps. */
const ANY_RECEIPT: VerifyPolicy = {
  lineages: 1,
  allowOverride: true,
  allowSelfReview: true,
  allowMinorBug: true,
  allowDismissed: true,
};

export interface Approval {
  /** `merged` is a commit that adds nothing to its base. `blocked` and `none` are no approval. */
  status: "receipt" | "agreement" | "merged" | "blocked" | "none";
  detail: string;
  /** What to do, where there is no approval. */
  next?: string;
  /** The ids of what blocks it, whichever task raised them. */
  blockers?: string[];
}

/**
 * Whether a commit has a receipt or an agreement that still holds, whatever is checked out. It asks no model, runs
 * no test and records nothing. `branch` is the branch that the commit is the work of, which tells its task and base.
 * The empty tree as `base` asks about the commit's whole history.
 */
export async function approvalOf(
  db: Database,
  repo: Repo,
  ref: string,
  { branch, base }: { branch?: string; base?: string } = {},
): Promise<Approval> {
  const commit = await resolveCommit(repo, ref);
  const target: Target =
    base === repo.emptyTree
      ? { kind: "range", from: base, to: commit, fromMergeBase: false }
      : { kind: "branch", name: commit, base };
  const loaded = await loadChangeIn(repo, target, { db, taskId: branch });
  const { change, task } = loaded;
  if (change.tree === change.baseTree) return { status: "merged", detail: `it adds nothing to ${change.base?.label}` };

  const { check, blockers } = await findConsensus(
    db,
    { ...loaded, task: { ...task, branch: branch ?? task.branch } },
    false,
  );
  if (check.status === "pass") return { status: "agreement", detail: check.detail };
  const { receipt, reasons } = await verifyTree(repo, { ...change, commit }, ANY_RECEIPT, { given: change.base?.name });
  const isOverridden = receipt?.override !== null;
  if (receipt && reasons.length === 0 && (check.status !== "fail" || isOverridden))
    return { status: "receipt", detail: `the gate passed it at ${receipt.created_at}` };
  const status = check.status === "fail" ? "blocked" : "none";
  return { status, detail: check.detail, next: check.next, blockers: blockers.map(({ id }) => id) };
}
