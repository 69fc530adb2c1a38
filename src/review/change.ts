import type { Database } from "bun:sqlite";
import { basename } from "node:path";
import { MAX_CONFIG_LENGTH } from "../config/document.ts";
import { PROJECT_CONFIG_PATH } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { Change, FileChange, ResolvedChange, Target } from "../repo/change.ts";
import { probe, records } from "../repo/git.ts";
import { openRepo, type Repo } from "../repo/open.ts";
import { withRepair } from "../repo/repair.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { sum } from "../system/sum.ts";
import { isRead } from "../workspace/coverage.ts";
import { masked } from "../workspace/credentials.ts";
import { policyCommitOf, type View, viewChange } from "../workspace/view.ts";
import { folderRuledBy, type ProjectDocuments, readRules } from "./rules.ts";
import { checkedOutTask, policyOf, resolveTask, type Task, type TaskOptions } from "./task.ts";

const MAX_MESSAGES = 50;

/** The code in question, under the policy of its base commit. */
export interface ChangeUnderReview extends ProjectDocuments {
  repo: Repo;
  task: Task;
  change: ResolvedChange;
  config: Config;
  projectDismissals: Config["dismissals"];
  view: View;
  /** The pull request's description, or else the commit messages, masked: what the author claims. */
  messages: string;
  /** What the user should know about how the policy was read. */
  notes: string[];
  /** Rules and settings whose working copy is not what applied. */
  policyFiles: string[];
}

async function commitMessages(repo: Repo, { base, baseCommit, headCommit, claim }: ResolvedChange): Promise<string> {
  if (claim) return masked(claim);
  if (!headCommit || headCommit === baseCommit) return "";
  // The base of a patch that is already committed is no part of the history.
  if (baseCommit && !base && (await probe(repo.combined, ["merge-base", baseCommit, headCommit])) === null) return "";
  const range = baseCommit ? `${baseCommit}..${headCommit}` : headCommit;
  const messages = records(await repo.combined(["log", "-z", `-${MAX_MESSAGES}`, "--format=%B", range, "--"]));
  return masked(messages.map((message) => message.trim()).join("\n\n---\n\n"));
}

export async function loadChange(
  context: Machine & { db?: Database },
  target: Target,
  taskId?: string,
): Promise<ChangeUnderReview> {
  return loadChangeIn(await openRepo(context), target, { db: context.db, taskId });
}

export function loadChangeIn(opened: Repo, target: Target, options?: TaskOptions): Promise<ChangeUnderReview> {
  return withRepair(opened, async (repo) => {
    const { change, task } = await resolveTask(repo, target, options);
    return describeChange(repo, change, task);
  });
}

/** Loads two trees that are already known. */
export async function describeChange(
  repo: Repo,
  trees: Change & Partial<ResolvedChange>,
  task = checkedOutTask(repo),
): Promise<ChangeUnderReview> {
  const change = { base: null, headCommit: trees.baseCommit ?? "", ...trees, policyCommit: policyCommitOf(trees) };
  const { config, projectText, projectDismissals, notes: configNotes } = await policyOf(repo, change);

  const [view, messages] = await Promise.all([viewChange(repo, change, config.exclude), commitMessages(repo, change)]);
  const documents = await readRules(
    repo,
    change.policyCommit,
    view.files.filter(isRead).flatMap(({ path, oldPath = path }) => [path, oldPath]),
    config.exclude,
  );
  const isPolicy = (path: string): boolean =>
    basename(path) === ".gitattributes" ||
    folderRuledBy(path) !== null ||
    documents.rules.some((rule) => rule.path === path);

  const working = await Bun.file(`${repo.root}/${PROJECT_CONFIG_PATH}`)
    .slice(0, MAX_CONFIG_LENGTH)
    .text()
    .catch(() => "");
  const differing = view.files.map(({ path }) => path).filter(isPolicy);
  if (working.replace(/\s/g, "") !== (projectText ?? "").replace(/\s/g, "")) differing.unshift(PROJECT_CONFIG_PATH);
  const notes = differing.length
    ? [
        `Rules and settings were read from the base commit, so your version of ${differing.join(", ")} does not apply yet.`,
      ]
    : [];
  return {
    repo,
    task,
    change,
    config,
    projectDismissals,
    view,
    ...documents,
    messages,
    notes: [...configNotes, ...notes],
    policyFiles: differing,
  };
}

/** An empty change is never a yes. */
export function requireSomething({ change, view }: ChangeUnderReview): void {
  if (view.files.length > 0) return;
  const message = `Nothing to review in ${change.label}: there is no change.`;
  const hint = 'Make a change, or name another target, such as "last commit".';
  throw new GodmodeError("review.empty", message, hint, Exit.noVerdict);
}

export function sizeOf(files: FileChange[]): { files: number; added: number; removed: number } {
  const total = (key: "added" | "removed"): number => sum(files.map((file) => file[key]));
  return { files: files.length, added: total("added"), removed: total("removed") };
}

/** Null where there is no such change, as with no base branch, or it is too large. For commands that can do without. */
export async function loadChangeIfAny(repo: Repo, target: Target, db: Database): Promise<ChangeUnderReview | null> {
  return loadChangeIn(repo, target, { db }).catch((error: unknown) => {
    const isRefusal = error instanceof GodmodeError && error.exit === Exit.usage;
    if (isRefusal && (error.code.startsWith("repo.") || error.code === "change.too_large")) return null;
    throw error;
  });
}
