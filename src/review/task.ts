import type { Database } from "bun:sqlite";
import { basename, relative } from "node:path";
import { MAX_CONFIG_LENGTH, tooLong } from "../config/document.ts";
import { effectiveConfig, loadUserConfig, PROJECT_CONFIG_PATH, readProjectConfig } from "../config/load.ts";
import type { Config, ProjectConfig } from "../config/schema.ts";
import { type Base, branchBase, ciBase, defaultBase, fetchCommand, findDefaultBase, namedBase } from "../repo/base.ts";
import type { ResolvedChange, Target } from "../repo/change.ts";
import { findBranch, formerNames, listBranches, resolveCommit } from "../repo/history.ts";
import { readBlobs } from "../repo/objects.ts";
import { branchName, type Repo } from "../repo/open.ts";
import { resolveChange } from "../repo/resolve.ts";
import { branchesOnRecord, renameBranch } from "../store/branches.ts";
import { rememberedBase, saveBase } from "../store/task-bases.ts";
import { digest } from "../system/digest.ts";
import { GodmodeError } from "../system/errors.ts";
import { typedPath } from "../system/files.ts";
import { memoized } from "../system/memoized.ts";

/** The work that a review belongs to. Rounds are counted, and a base is remembered, for each. */
export interface Task {
  /** `--task-id`, or else the name of what is reviewed. */
  name: string;
  /** Whose work it is: a branch, or a name that no branch can have, such as `commit:3fa9c1…`. Null on a detached HEAD. */
  branch: string | null;
  /** The name of the base, if `--base` gave it. */
  givenBase: string | null;
}

export interface TaskOptions {
  /** Without it, no base is remembered. */
  db?: Database;
  taskId?: string;
}

export interface Policy {
  /** The user's settings under the project's, which are those of the change's policy commit. */
  config: Config;
  /** The project's config file at that commit. */
  projectText: string | null;
  /** Those of `config.dismissals` that are the project's, and not the user's. */
  projectDismissals: Config["dismissals"];
  notes: string[];
}

/** A branch by its name, so that its later commits are later rounds. Anything else by the commit that it means now. */
async function nameOfRef(repo: Repo, ref: string): Promise<string> {
  const branch = ref === "HEAD" ? repo.branch : await findBranch(repo, ref);
  return branch ?? (await resolveCommit(repo, ref)).slice(0, 12);
}

export function pullRequestTask(number: number): string {
  return `pr:${number}`;
}

/** What a target that is not the checked-out work is called. */
async function ownName(repo: Repo, target: Target): Promise<string | null> {
  switch (target.kind) {
    case "branch":
      return nameOfRef(repo, target.name);
    case "commit":
      return `commit:${(await resolveCommit(repo, target.ref)).slice(0, 12)}`;
    case "range":
      return `${target.from === repo.emptyTree ? "" : await nameOfRef(repo, target.from)}..${await nameOfRef(repo, target.to)}`;
    case "pr":
      return pullRequestTask(target.number);
    case "file":
      return `file:${relative(repo.root, typedPath(repo.machine, target.path)) || "."}`;
    case "patch":
      return `patch:${target.path === "-" ? digest(target.text).slice(0, 12) : basename(target.path)}`;
    default:
      return null;
  }
}

interface ProjectFile {
  text: string | null;
  /** Those that can be read, if there is a fault. */
  settings: ProjectConfig;
  fault?: GodmodeError;
}

async function readProjectFile(repo: Repo, treeish: string | null): Promise<ProjectFile> {
  const source = `${PROJECT_CONFIG_PATH} at ${treeish?.slice(0, 7)}`;
  const limit = { bytes: MAX_CONFIG_LENGTH, error: tooLong(source) };
  try {
    const [blob] = await readBlobs(repo, treeish ? [`${treeish}:${PROJECT_CONFIG_PATH}`] : [], limit);
    const text = blob ? await new Blob([blob]).text() : null;
    return { text, ...readProjectConfig(text ?? "", source) };
  } catch (error) {
    if (error !== limit.error) throw error;
    return { text: null, settings: {}, fault: limit.error };
  }
}

const projectFiles = memoized((repo: Repo) => memoized((treeish: string | null) => readProjectFile(repo, treeish)));

/** The `base` setting. The project's is read from the newest commit of the default branch, where no change can set it. */
async function configuredBase(repo: Repo, branch: string | null): Promise<Base | null> {
  const [user, trunk] = await Promise.all([loadUserConfig(repo.machine.paths), findDefaultBase(repo, branch)]);
  const { base: name } = (await projectFiles(repo)(trunk?.commits[0] ?? null)).settings;
  // The user's setting is for all their projects, of which some have no such branch.
  if (!name) return user.base ? branchBase(repo, user.base) : null;
  const base = await branchBase(repo, name);
  if (base) return base;
  const message = `The project's "base" is ${name}, a branch that this clone does not have.`;
  throw new GodmodeError("repo.no_base", message, `Run ${fetchCommand(name)}, or name another with --base.`);
}

export interface BaseChoices {
  /** `--base` */
  given?: string;
  remembered?: string | null;
  /** The branch that holds the work; the one that is checked out by default. */
  branch?: string | null;
}

/** The first of `--base`, CI's target branch, the base last given, the `base` setting and the default branch. */
export async function baseInForce(repo: Repo, { given, remembered, branch = repo.branch }: BaseChoices): Promise<Base> {
  if (given) return namedBase(repo, given);
  return (
    (await ciBase(repo)) ??
    (remembered ? await namedBase(repo, remembered).catch(unlessGone) : null) ??
    (await configuredBase(repo, branch)) ??
    defaultBase(repo, branch)
  );
}

/** A parent branch is deleted once it is merged, and the work then belongs on the usual base. */
function unlessGone(error: unknown): null {
  if (error instanceof GodmodeError && error.code === "target.unknown_ref") return null;
  throw error;
}

/** A broken config stops every review but that of the change which mends it, and its sound settings hold for that one. */
export async function policyOf(repo: Repo, { policyCommit, tree }: ResolvedChange): Promise<Policy> {
  const [user, { text, settings, fault }] = await Promise.all([
    loadUserConfig(repo.machine.paths),
    projectFiles(repo)(policyCommit),
  ]);
  if (fault && (await projectFiles(repo)(tree)).fault) {
    const hint = `${fault.hint} A change that mends the file can be reviewed; if one was merged, rebase onto it.`;
    throw new GodmodeError(fault.code, fault.message, hint);
  }
  const notes = fault ? [`The base's config is broken, so only its sound settings applied: ${fault.message}`] : [];
  return {
    config: effectiveConfig(user, settings),
    projectText: text,
    projectDismissals: settings.dismissals ?? [],
    notes,
  };
}

export function checkedOutTask(repo: Repo): Task {
  return { name: branchName(repo), branch: repo.branch, givenBase: null };
}

/** After `git branch -m`, the work goes on under the new name, with its rounds, issues, votes and base. */
export async function followRename(db: Database, repo: Repo, branch: string | null): Promise<void> {
  const onRecord = branchesOnRecord(db, repo.id);
  if (branch === null || onRecord.size === 0 || onRecord.has(branch)) return;
  const local = (await listBranches(repo)).filter(({ remote }) => !remote).map(({ name }) => name);
  const gone = onRecord.difference(new Set(local));
  if (gone.size === 0 || !local.includes(branch)) return;
  const former = (await formerNames(repo, branch)).find((name) => gone.has(name));
  if (former) renameBranch(db, repo.id, former, branch);
}

/** Says what a target means: its task, its two trees, its base, and the commit that its policy comes from. */
export async function resolveTask(
  repo: Repo,
  target: Target,
  { db, taskId }: TaskOptions = {},
): Promise<{ task: Task; change: ResolvedChange }> {
  const own = repo.head && (await ownName(repo, target));
  const name = taskId ?? own ?? branchName(repo);
  const branch = own ?? repo.branch;
  if (db) await followRename(db, repo, branch);
  const remembered = db && rememberedBase(db, repo.id, name);
  const change = await resolveChange(repo, target, () => baseInForce(repo, { given: target.base, remembered, branch }));
  return { task: { name, branch, givenBase: (target.base && change.base?.name) || null }, change };
}

/** Keeps `--base` for the task's later commands, also for those that name it only by being on its branch. */
export function rememberBase(db: Database, { repo, task }: { repo: Repo; task: Task }): void {
  if (task.givenBase) saveBase(db, repo.id, [task.name, task.branch ?? task.name], task.givenBase);
}
