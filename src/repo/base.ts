import { GodmodeError } from "../system/errors.ts";
import { probe } from "./git.ts";
import { type Branch, isShallow, listBranches, UNSHALLOW } from "./history.ts";
import type { Repo } from "./open.ts";

/** What a change is measured against. */
export interface Base {
  /** `origin/main` */
  label: string;
  /** The first of them, where the label names several copies. */
  ref?: string;
  /** More than one in a fork, where either remote may be ahead. */
  commits: string[];
}

const USUAL_NAMES = ["main", "master", "trunk", "develop"];
const USUAL_REMOTES = ["origin", "upstream"];

/**
 * The default branch, for work on `branch`. Its remote copy beats the local one, which may hold unpushed
 * commits that need review, or lag behind other people's that do not.
 */
export async function defaultBase(repo: Repo, branch: string | null = repo.branch): Promise<Base> {
  const branches = await listBranches(repo);
  const name = repo.machine.env.GITHUB_BASE_REF || (await defaultName(repo, branches, branch));
  const copies = bestCopies(branches, name);
  if (copies.length > 0) {
    return {
      label: copies.map((copy) => copy.label).join(" and "),
      ref: copies[0]?.label,
      commits: copies.map((copy) => copy.commit),
    };
  }
  const message = `GITHUB_BASE_REF names the branch ${name}, which this clone does not have.`;
  const hint = `Set \`fetch-depth: 0\` for actions/checkout, or run \`git fetch origin ${name}:refs/remotes/origin/${name}\`.`;
  throw new GodmodeError("repo.no_base", message, hint);
}

async function defaultName(repo: Repo, branches: Branch[], current: string | null): Promise<string> {
  const names = new Set(branches.map((branch) => branch.name).filter((name) => name !== "HEAD"));
  const heads = branches.filter((branch) => branch.name === "HEAD" && branch.remote);
  const declared = [...heads.filter(isOnUsualRemote), ...heads].map((head) => head.follows.replace(/^[^/]*\//, ""));
  const known = [...declared, ...USUAL_NAMES].find((name) => names.has(name));
  if (known) return known;

  const configured = await probe(repo.user, ["config", "init.defaultBranch"]);
  if (configured && names.has(configured)) return configured;
  const [only, ...more] = [...names].filter((name) => name !== current);
  if (only && more.length === 0) return only;
  // A shallow clone holds just the branch that it was made of, which says nothing about the default.
  const shallow = await isShallow(repo);
  if (!only && current && !shallow) return current;
  const hint = "Name the base with the target `branch:BASE`, or use `uncommitted` or `last commit`.";
  const message = `Cannot tell which branch is the default${shallow ? " in this shallow clone" : ""}.`;
  throw new GodmodeError("repo.no_base", message, shallow ? `${UNSHALLOW} ${hint}` : hint);
}

function isOnUsualRemote(branch: Branch): boolean {
  return USUAL_REMOTES.includes(branch.remote ?? "");
}

function bestCopies(branches: Branch[], name: string): Branch[] {
  const copies = branches.filter((branch) => branch.name === name);
  const local = copies.find((branch) => !branch.remote);
  // Any other remote may be a place that unreviewed work is deployed to.
  const shared = branches.filter(
    (branch) => branch.remote && (branch.label === local?.follows || (branch.name === name && isOnUsualRemote(branch))),
  );
  if (shared.length > 0) return shared;
  return local ? [local] : copies.slice(0, 1);
}

/** The newest commit that `tip` shares with the base. */
export async function mergeBase(repo: Repo, base: Base, tip: string): Promise<string> {
  if (base.commits.includes(tip)) return tip;
  const commit = await probe(repo.user, ["merge-base", tip, ...base.commits]);
  if (commit) return commit;
  if (await isShallow(repo)) {
    const message = `This shallow clone lacks the commit where the work left ${base.label}.`;
    throw new GodmodeError("repo.shallow", message, UNSHALLOW);
  }
  const hint = "Name another base with the target `branch:BASE`, or two commits with `A..B`.";
  throw new GodmodeError("repo.unrelated", `The work shares no history with ${base.label}.`, hint);
}
