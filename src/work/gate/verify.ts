import { type Base, findMergeBase, mergeBase } from "../../repo/base.ts";
import { probe } from "../../repo/git.ts";
import { isShallow, resolveCommit, treeOf } from "../../repo/history.ts";
import { openRepo, type Repo } from "../../repo/open.ts";
import { resolveChange } from "../../repo/resolve.ts";
import { snapshotWorktree } from "../../repo/snapshot.ts";
import { type BaseChoices, baseInForce } from "../../review/task.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { Machine } from "../../system/machine.ts";
import { PROJECT_CONFIG, RECEIPTS_REF, type Receipt, readReceipts } from "./receipt.ts";

export interface VerifyPolicy {
  lineages: number;
  allowOverride: boolean;
  allowSelfReview: boolean;
  allowMinorBug: boolean;
  allowDismissed: boolean;
}

export interface Verification {
  verified: boolean;
  /** What was checked: the ref, or the working tree. */
  subject: string;
  tree: string;
  receipt: Receipt | null;
  /** Why it is refused. */
  reasons: string[];
}

/** Where the code stands to the base in force. */
interface Position {
  base: Base;
  /** Where it leaves the base; null once it is on the base. */
  mergeBase: string | null;
}

function refusalsByPolicy(receipt: Receipt, policy: VerifyPolicy): string[] {
  const { override, self_review, mode, lineages, overruled } = receipt;
  const minor = mode === "minor-bug";
  const passes = lineages.length + overruled.length;
  const dismissed = receipt.dismissals
    .filter(({ severity, dismissed_in }) => dismissed_in !== PROJECT_CONFIG && !["medium", "low"].includes(severity))
    .map(({ id, dismissed_in }) => (dismissed_in ? `${id} in ${dismissed_in}` : id));
  return [
    override !== null &&
      !policy.allowOverride &&
      `The review was overridden ("${override}"). --allow-override accepts that.`,
    self_review && !policy.allowSelfReview && "It is a self-review. --allow-self-review accepts that.",
    minor && !policy.allowMinorBug && "It passed as a minor bug, with no reviewer. --allow-minor-bug accepts that.",
    dismissed.length > 0 &&
      !policy.allowDismissed &&
      `It rests on a dismissal that is not in the base's project config (${dismissed.join(", ")}). --allow-dismissed accepts that.`,
    override === null &&
      !minor &&
      passes < policy.lineages &&
      `${passes} of the ${policy.lineages} required lineages passed it.`,
  ].filter((reason) => reason !== false);
}

async function isOnBase(repo: Repo, commit: string, base: Base): Promise<boolean> {
  if ((await probe(repo.combined, ["cat-file", "-e", commit])) === null) return false;
  return (await findMergeBase(repo, base, commit)) === commit;
}

/** The same tree on another base is another change: it may bring in unreviewed commits, or undo newer ones. */
async function refusalsByBase(repo: Repo, receipt: Receipt, { base, mergeBase }: Position): Promise<string[]> {
  const start = receipt.base ?? repo.emptyTree;
  const began = `Its review began at ${start.slice(0, 8)}`;
  const isOtherBranch = receipt.base_branch !== null && receipt.base_branch !== base.name;
  const reasons: string[] = [];
  if (start !== mergeBase && !(await isOnBase(repo, start, base)) && !(await isShallow(repo))) {
    reasons.push(`${began}, which is not on ${base.label}, so it does not cover the commits before that.`);
  } else if (start !== mergeBase && mergeBase !== null && !isOtherBranch) {
    reasons.push(
      `${began}, but this code leaves ${base.label} at ${mergeBase.slice(0, 8)}, so it may undo what came between. Run godmode work gate again.`,
    );
  }
  if (isOtherBranch) {
    reasons.push(
      `It was made against ${receipt.base_branch}, and the base here is ${base.name}. Give --base ${receipt.base_branch} if it is to be merged there, or run godmode work gate --base ${base.name}`,
    );
  }
  return reasons;
}

/** With no commit, of the working tree. A clone that cannot tell gives the reason instead. */
async function positionOf(repo: Repo, commit: string | null, choices: BaseChoices): Promise<Position | string> {
  try {
    const base = await baseInForce(repo, choices);
    const start = commit
      ? await mergeBase(repo, base, commit)
      : (await resolveChange(repo, { kind: "since-base" }, async () => base)).baseCommit;
    return { base, mergeBase: start === commit ? null : start };
  } catch (error) {
    if (!(error instanceof GodmodeError && error.code.startsWith("repo."))) throw error;
    return `Its base cannot be checked. ${error.message} ${error.hint}`;
  }
}

async function whyNoReceipt(repo: Repo, isDirty: boolean): Promise<string> {
  if ((await probe(repo.user, ["rev-parse", "--verify", "--quiet", RECEIPTS_REF])) === null) {
    return `This clone has no receipts. Fetch them: git fetch origin ${RECEIPTS_REF}:${RECEIPTS_REF}`;
  }
  const next = isDirty
    ? "It has uncommitted changes; to check the commit: godmode work verify HEAD"
    : "Run godmode work gate, which says if it needs a review first.";
  return `No gate has passed exactly this code. ${next}`;
}

/** Judges the receipts of a tree. `commit` holds that tree, unless it is uncommitted work. */
export async function verifyTree(
  repo: Repo,
  { tree, commit }: { tree: string; commit: string | null },
  policy: VerifyPolicy,
  choices: BaseChoices,
): Promise<Pick<Verification, "receipt" | "reasons">> {
  const { valid, revoked } = await readReceipts(repo, tree);
  if (valid.length === 0) {
    const withdrawn = revoked[0] && `Its receipt was taken back: ${revoked[0].reason ?? "a later gate failed"}.`;
    return { receipt: null, reasons: [withdrawn ?? (await whyNoReceipt(repo, commit === null))] };
  }
  const position = await positionOf(repo, commit, choices);
  const judged = await Promise.all(
    valid.map(async (receipt) => {
      const byBase = typeof position === "string" ? [position] : await refusalsByBase(repo, receipt, position);
      return { receipt, reasons: [...refusalsByPolicy(receipt, policy), ...byBase] };
    }),
  );
  return judged.reduce((best, one) => (one.reasons.length < best.reasons.length ? one : best));
}

/** Checks the receipt of a commit or, with no ref, of the code as it stands. Needs no history of runs. */
export async function verify(
  machine: Machine,
  { ref, base }: { ref?: string; base?: string },
  policy: VerifyPolicy,
): Promise<Verification> {
  const repo = await openRepo(machine);
  // An unset variable in a hook must not turn into a check of other code.
  if (ref?.trim() === "") throw new GodmodeError("usage.bad_value", "REF is empty.", "Name a commit, such as HEAD.");
  const named = ref && (await resolveCommit(repo, ref));
  const tree = named ? await treeOf(repo, named) : (await snapshotWorktree(repo)).tree;
  const commit = named || (tree === repo.headTree ? repo.head : null);
  // Not the base that the task remembers: whoever checks a receipt says what it must hold against.
  const { receipt, reasons } = await verifyTree(repo, { tree, commit }, policy, { given: base });
  return { verified: reasons.length === 0, subject: ref ?? "the working tree", tree, receipt, reasons };
}
