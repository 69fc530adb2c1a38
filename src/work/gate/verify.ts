import { probe } from "../../repo/git.ts";
import { isShallow, resolveCommit, treeOf } from "../../repo/history.ts";
import { openRepo, type Repo } from "../../repo/open.ts";
import { snapshotWorktree } from "../../repo/snapshot.ts";
import { baseInForce } from "../../review/task.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { Machine } from "../../system/machine.ts";
import { RECEIPTS_REF, type Receipt, readReceipts } from "./receipt.ts";

export interface VerifyPolicy {
  lineages: number;
  allowOverride: boolean;
  allowSelfReview: boolean;
  allowMinorBug: boolean;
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

function refusalsByPolicy(receipt: Receipt, policy: VerifyPolicy): string[] {
  const { override, self_review, mode, lineages } = receipt;
  const minor = mode === "minor-bug";
  return [
    override !== null &&
      !policy.allowOverride &&
      `The review was overridden ("${override}"). --allow-override accepts that.`,
    self_review && !policy.allowSelfReview && "It is a self-review. --allow-self-review accepts that.",
    minor && !policy.allowMinorBug && "It passed as a minor bug, with no reviewer. --allow-minor-bug accepts that.",
    override === null &&
      !minor &&
      lineages.length < policy.lineages &&
      `${lineages.length} of the ${policy.lineages} required lineages passed it.`,
  ].filter((reason) => reason !== false);
}

/** A review that began past the default branch left commits out. Only a clone with the history can tell. */
async function refusalsByBase(repo: Repo, { base }: Receipt): Promise<string[]> {
  if (!base || (await probe(repo.user, ["cat-file", "-e", base])) === null || (await isShallow(repo))) return [];
  const trunk = await baseInForce(repo, {}).catch((error: unknown) => {
    if (error instanceof GodmodeError && error.code === "repo.no_base") return null;
    throw error;
  });
  if (!trunk || (await probe(repo.user, ["merge-base", base, ...trunk.commits])) === base) return [];
  return [
    `Its review began at ${base.slice(0, 8)}, which is not on ${trunk.label}, so it does not cover the commits before that.`,
  ];
}

async function whyNoReceipt(repo: Repo, tree: string, ref: string | undefined): Promise<string> {
  if ((await probe(repo.user, ["rev-parse", "--verify", "--quiet", RECEIPTS_REF])) === null) {
    return `This clone has no receipts. Fetch them: git fetch origin ${RECEIPTS_REF}:${RECEIPTS_REF}`;
  }
  const dirty = !ref && repo.head && tree !== repo.headTree;
  const next = dirty
    ? "It has uncommitted changes; to check the commit: godmode work verify HEAD"
    : "Run godmode work review, then godmode work gate.";
  return `No gate has passed exactly this code. ${next}`;
}

/** Checks the receipt of a commit or, with no ref, of the code as it stands. Needs no network, config or history of runs. */
export async function verify(machine: Machine, ref: string | undefined, policy: VerifyPolicy): Promise<Verification> {
  const repo = await openRepo(machine);
  // An unset variable in a hook must not turn into a check of other code.
  if (ref?.trim() === "") throw new GodmodeError("usage.bad_value", "REF is empty.", "Name a commit, such as HEAD.");
  const tree = ref ? await treeOf(repo, await resolveCommit(repo, ref)) : (await snapshotWorktree(repo)).tree;
  const judged = await Promise.all(
    (await readReceipts(repo, tree)).map(async (receipt) => ({
      receipt,
      reasons: [...refusalsByPolicy(receipt, policy), ...(await refusalsByBase(repo, receipt))],
    })),
  );
  const best = judged.find(({ reasons }) => reasons.length === 0) ?? judged[0];
  const { receipt, reasons } = best ?? { receipt: null, reasons: [await whyNoReceipt(repo, tree, ref)] };
  return { verified: reasons.length === 0, subject: ref ?? "the working tree", tree, receipt, reasons };
}
