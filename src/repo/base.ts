import type { Env } from "../system/environment.ts";
import { GodmodeError } from "../system/errors.ts";
import { probe } from "./git.ts";
import {
  type Branch,
  findBranch,
  isOnUsualRemote,
  isShallow,
  listBranches,
  resolveCommit,
  UNSHALLOW,
} from "./history.ts";
import type { Repo } from "./open.ts";

/** What a change is measured against. */
export interface Base {
  /** The same in every clone: the branch without its remote, `main`, or else a commit's id. */
  name: string;
  /** `origin/main` */
  label: string;
  /** The first of them, where the label names several copies. */
  ref: string;
  /** More than one in a fork, where either remote may be ahead. */
  commits: string[];
}

const TRUNK_NAMES = ["main", "master", "trunk"];
const USUAL_NAMES = [...TRUNK_NAMES, "develop"];
/** Where GitHub Actions and GitLab CI name the branch that a request is to be merged into. */
const TARGET_VARIABLES = ["GITHUB_BASE_REF", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"];

/**
 * The branch of that name, if the clone has one. Its remote copy beats the local one, which may hold unpushed
 * commits that need review, or lag behind other people's that do not.
 */
export async function branchBase(repo: Repo, name: string): Promise<Base | null> {
  const copies = bestCopies(await listBranches(repo), name);
  const labels = copies.map(({ label }) => label);
  return labels[0]
    ? { name, label: labels.join(" and "), ref: labels[0], commits: copies.map(({ commit }) => commit) }
    : null;
}

function bestCopies(branches: Branch[], name: string): Branch[] {
  const copies = branches.filter((branch) => branch.name === name && name !== "HEAD");
  const local = copies.find((branch) => !branch.remote);
  // `main` may track `origin/master`, but a topic that tracks `origin/main` was only cut from it.
  const isTracked = (branch: Branch): boolean =>
    branch.label === local?.follows && (branch.name === name || TRUNK_NAMES.includes(name));
  // Any other remote may be a place that unreviewed work is deployed to.
  const shared = branches.filter(
    (branch) => branch.remote && (isTracked(branch) || (copies.includes(branch) && isOnUsualRemote(branch))),
  );
  if (shared.length > 0) return shared;
  return local ? [local] : copies.slice(0, 1);
}

/** A base as the user typed it: a branch, one copy of it such as `origin/main`, a tag or a commit. */
export async function namedBase(repo: Repo, ref: string): Promise<Base> {
  const followed = await branchBase(repo, ref);
  if (followed) return followed;
  const commit = await resolveCommit(repo, ref);
  return { name: (await findBranch(repo, ref)) ?? commit, label: ref, ref, commits: [commit] };
}

export function ciTargetName(env: Env): string | undefined {
  return TARGET_VARIABLES.map((variable) => env[variable]).find(Boolean);
}

/** The target branch of the pull request that CI is running on, if it is. */
export async function ciBase(repo: Repo): Promise<Base | null> {
  const variable = TARGET_VARIABLES.find((known) => repo.machine.env[known]);
  const name = ciTargetName(repo.machine.env);
  if (!name) return null;
  const base = await branchBase(repo, name);
  if (base) return base;
  const message = `${variable} names the branch ${name}, which this clone does not have.`;
  throw new GodmodeError(
    "repo.no_base",
    message,
    `Set \`fetch-depth: 0\` for actions/checkout, or run ${fetchCommand(name)}.`,
  );
}

export function fetchCommand(branch: string): string {
  return `\`git fetch origin ${branch}:refs/remotes/origin/${branch}\``;
}

/** The default branch, for work on `branch`; null where the clone does not tell. */
export async function findDefaultBase(repo: Repo, branch: string | null = repo.branch): Promise<Base | null> {
  const name = await defaultName(repo, await listBranches(repo), branch);
  return name === null ? null : branchBase(repo, name);
}

export async function defaultBase(repo: Repo, branch: string | null = repo.branch): Promise<Base> {
  const base = await findDefaultBase(repo, branch);
  if (base) return base;
  const shallow = await isShallow(repo);
  const hint = "Name the base with `--base BRANCH` or the target `branch:BASE`, or use `uncommitted` or `last commit`.";
  const message = `Cannot tell which branch is the default${shallow ? " in this shallow clone" : ""}.`;
  throw new GodmodeError("repo.no_base", message, shallow ? `${UNSHALLOW} ${hint}` : hint);
}

async function defaultName(repo: Repo, branches: Branch[], current: string | null): Promise<string | null> {
  const names = new Set(branches.map((branch) => branch.name).filter((name) => name !== "HEAD"));
  const heads = branches.filter((branch) => branch.name === "HEAD" && branch.remote);
  const declared = [...heads.filter(isOnUsualRemote), ...heads].map((head) => head.follows.replace(/^[^/]*\//, ""));
  const known = [...declared, ...USUAL_NAMES].find((name) => names.has(name));
  if (known) return known;

  const configured = await probe(repo.user, ["config", "init.defaultBranch"]);
  if (configured && names.has(configured)) return configured;
  const [only, ...more] = [...names].filter((name) => name !== current);
  if (only) return more.length === 0 ? only : null;
  // A shallow clone holds just the branch that it was made of, which says nothing about the default.
  return (await isShallow(repo)) ? null : current;
}

/** The newest commit that the base shares with `tips`, as if they were merged; null if the clone has none. */
export async function findMergeBase(
  repo: Repo,
  { commits }: Pick<Base, "commits">,
  ...tips: string[]
): Promise<string | null> {
  const [tip = "", ...incoming] = tips;
  if (incoming.length > 0) return probe(repo.combined, ["merge-base", ...commits.slice(0, 1), ...tips]);
  return commits.includes(tip) ? tip : probe(repo.combined, ["merge-base", tip, ...commits]);
}

export async function mergeBase(repo: Repo, base: Pick<Base, "label" | "commits">, ...tips: string[]): Promise<string> {
  const commit = await findMergeBase(repo, base, ...tips);
  if (commit) return commit;
  if (await isShallow(repo)) {
    const message = `This shallow clone lacks the commit where the work left ${base.label}.`;
    throw new GodmodeError("repo.shallow", message, UNSHALLOW);
  }
  const hint = "Name another base with `--base BRANCH`, or two commits with `A..B`.";
  throw new GodmodeError("repo.unrelated", `The work shares no history with ${base.label}.`, hint);
}
