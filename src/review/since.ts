import { gitText, records } from "../repo/git.ts";
import { replay } from "../repo/replay.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { isRead } from "../workspace/coverage.ts";
import { type ShownFile, viewChange } from "../workspace/view.ts";
import { withPaths } from "../workspace/worktree.ts";
import type { ChangeUnderReview } from "./change.ts";

/** A change as reviewers were given it. The lists hold both names of a renamed file. */
export interface ReviewedState {
  baseTree: string;
  tree: string;
  /** The commit or tree that the rules came from, and their files, which format 1 did not keep. */
  policy: string | null;
  rules?: string[];
  /** Waived or unseen. */
  withheld: string[];
  condensed: string[];
}

/** What a pass of an earlier state leaves to read, or why it counts for nothing now. */
export type Since =
  | {
      files: ShownFile[];
      /** Those files, and any waived or unseen one that has changed. */
      paths: string[];
    }
  | { lapsed: string };

/** How far back the base is searched for a commit of exactly the reviewed tree. */
const COMMITS_SEARCHED = 500;

function namesOf(files: ShownFile[]): string[] {
  return [...new Set(files.flatMap(({ path, oldPath = path }) => [path, oldPath]))];
}

export function stateOf({ change, view, rules }: ChangeUnderReview): ReviewedState {
  return {
    baseTree: change.baseTree,
    tree: change.tree,
    policy: change.policyCommit,
    rules: rules.map(({ path }) => path),
    withheld: namesOf(view.files.filter((file) => !isRead(file))),
    condensed: namesOf(view.files.filter(({ state }) => state === "condensed")),
  };
}

/** An earlier snapshot borrows the user's objects, which their `git gc` may have dropped. */
export async function unlessGone<T>(work: Promise<T>): Promise<T | null> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof GodmodeError && error.exit !== Exit.interrupted) return null;
    throw error;
  }
}

async function pathsBetween({ repo }: ChangeUnderReview, from: string | null, to: string | null): Promise<string[]> {
  if (from === to) return [];
  const trees = [from, to].map((tree) => tree ?? repo.emptyTree);
  return records(await repo.own(["diff-tree", "-r", "-z", "--name-only", "--ignore-submodules=none", ...trees]));
}

/** Those that were edited, added or removed, and those that now hold for code which was passed without them. */
async function changedRules(
  reviewed: ChangeUnderReview,
  earlier: ReviewedState,
  unread: ShownFile[],
): Promise<string[]> {
  const { rules, view, change } = reviewed;
  const paths = new Set([...(earlier.rules ?? []), ...rules.map(({ path }) => path)]);
  if (paths.size === 0) return [];
  const edited = (await pathsBetween(reviewed, earlier.policy, change.policyCommit)).filter((path) => paths.has(path));
  const isNew = new Set(unread.map(({ path }) => path));
  const passed = view.files.filter((file) => isRead(file) && !isNew.has(file.path));
  const unknown = rules.filter(
    (rule) => earlier.rules?.includes(rule.path) === false && passed.some(({ path }) => path.startsWith(rule.folder)),
  );
  return [...new Set([...edited, ...unknown.map(({ path }) => path)])];
}

/** The steps from a replayed change to the present one, with a file's whole diff where its step would hide something. */
function toRead(present: ShownFile[], steps: ShownFile[], conflicts: string[], condensed: string[]): ShownFile[] {
  const stepAt = new Map(steps.map((step) => [step.path, step]));
  const [inConflict, wasCondensed] = [new Set(conflicts), new Set(condensed)];
  const whole = present.filter(isRead).filter((file) => {
    const step = stepAt.get(file.path);
    const names = namesOf(step ? [file, step] : [file]);
    if (names.some((name) => inConflict.has(name)) || (step && !isRead(step))) return true;
    const isStepCondensed = step?.state === "condensed" && step.oldOid !== step.newOid;
    return file.state === "shown" && (isStepCondensed || names.some((name) => wasCondensed.has(name)));
  });
  const replaced = new Set([...whole, ...present.filter(({ state }) => state === "unseen")].map(({ path }) => path));
  return [...whole, ...steps.filter((step) => isRead(step) && !replaced.has(step.path))];
}

async function compare(reviewed: ChangeUnderReview, earlier: ReviewedState): Promise<Since> {
  const { repo, change, view, config } = reviewed;
  // What was withheld stays out, so that it is new wherever and under whatever name it can be read now.
  const read = await withPaths(repo, earlier.tree, earlier.baseTree, earlier.withheld);
  const { tree, conflicts } = await replay(repo, { baseTree: earlier.baseTree, tree: read }, change.baseTree);
  const steps =
    tree === change.tree ? [] : (await viewChange(repo, { ...change, baseTree: tree }, config.exclude)).files;
  const files = toRead(view.files, steps, conflicts, earlier.condensed);
  const rules = await changedRules(reviewed, earlier, files);
  if (rules.length > 0) return { lapsed: `the project's rules have changed (${rules.join(", ")})` };
  const all = read === earlier.tree ? { tree, conflicts } : await replay(repo, earlier, change.baseTree);
  const edited = [...all.conflicts, ...(await pathsBetween(reviewed, all.tree, change.tree))];
  return { files, paths: [...new Set([...files.map(({ path }) => path), ...edited])].sort() };
}

/** Replays an earlier state onto the present base. What differs from the present code is all that is new. */
export async function newSince(reviewed: ChangeUnderReview, earlier: ReviewedState): Promise<Since> {
  if (earlier.baseTree !== reviewed.change.baseTree && !reviewed.config.carry)
    return { lapsed: 'the base has moved, and "carry" is false' };
  return (await unlessGone(compare(reviewed, earlier))) ?? { lapsed: "git no longer has the code that was reviewed" };
}

/** Whether an earlier state has become part of the base. One that git no longer has is over and done with too. */
export async function hasMerged({ repo, change }: ChangeUnderReview, earlier: ReviewedState): Promise<boolean> {
  const replayed = await unlessGone(replay(repo, earlier, change.baseTree));
  if (!replayed || replayed.tree === change.baseTree) return true;
  if (replayed.conflicts.length === 0 || !change.baseCommit) return false;
  // It conflicts too where it was merged, and its lines were then edited.
  const trees = await gitText(repo.combined, ["log", `-${COMMITS_SEARCHED}`, "--format=%T", change.baseCommit, "--"]);
  return trees.includes(earlier.tree);
}

/** What changed in the files at `paths` since an earlier snapshot; null if git no longer has that snapshot. */
export async function changesSince(
  reviewed: ChangeUnderReview,
  earlierTree: string,
  paths: Set<string>,
): Promise<ShownFile[] | null> {
  const { repo, change, config, view } = reviewed;
  const hidden = new Set(view.files.filter((file) => !isRead(file)).map(({ path }) => path));
  const step = await unlessGone(viewChange(repo, { ...change, baseTree: earlierTree }, config.exclude));
  return step?.files.filter((file) => paths.has(file.path) && isRead(file) && !hidden.has(file.path)) ?? null;
}
