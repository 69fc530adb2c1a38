import { GodmodeError } from "../system/errors.ts";
import { memoized } from "../system/memoized.ts";
import { didYouMean } from "../system/suggest.ts";
import { GitError, gitText, probe } from "./git.ts";
import type { Repo } from "./open.ts";

export interface Branch {
  /** As people write it: `main`, `origin/main`. */
  label: string;
  /** Without the remote. */
  name: string;
  remote: string | null;
  commit: string;
  /** The label of the branch that this one tracks or, for a remote's HEAD, points to. */
  follows: string;
}

export const UNSHALLOW = "Run `git fetch --unshallow`, or set `fetch-depth: 0` for actions/checkout.";

export const listBranches = memoized(async (repo: Repo): Promise<Branch[]> => {
  const format = "--format=%(refname) %(objectname) %(symref:lstrip=2)%(upstream:lstrip=2)";
  const listing = await gitText(repo.user, ["for-each-ref", format, "refs/heads", "refs/remotes"]);
  return [...listing.matchAll(/^refs\/(?:heads|remotes\/([^/ ]+))\/([^ ]+) (\w+) (.*)$/gm)].map(
    ([, remote = null, name = "", commit = "", follows = ""]) => {
      return { label: remote ? `${remote}/${name}` : name, name, remote, commit, follows };
    },
  );
});

/** What a local branch was called before `git branch -m`, the latest name first. */
export async function formerNames(repo: Repo, branch: string): Promise<string[]> {
  const log = await gitText(repo.user, ["log", "--walk-reflogs", "--format=%gs", `refs/heads/${branch}`, "--"]);
  return log.match(/(?<=^Branch: renamed refs\/heads\/)\S+/gm) ?? [];
}

export function isOnUsualRemote({ remote }: Branch): boolean {
  return remote === "origin" || remote === "upstream";
}

/** The name of the branch that a typed ref means, if it means one. Only someone else's remote stays in the name. */
export async function findBranch(repo: Repo, ref: string): Promise<string | null> {
  const typed = ref.replace(/^(refs\/)?(heads|remotes)\//, "");
  const branches = await listBranches(repo);
  const branch =
    branches.find(({ label }) => label === typed) ?? branches.find(({ name }) => name === typed && name !== "HEAD");
  if (branch?.name === "HEAD") return branch.follows ? findBranch(repo, branch.follows) : null;
  if (!branch) return null;
  return branch.name === typed ||
    isOnUsualRemote(branch) ||
    branches.some(({ name, follows }) => name === branch.name && follows === typed)
    ? branch.name
    : branch.label;
}

/** The commit that a typed ref names. A branch that exists only on a remote, as in CI, is found by its plain name. */
export async function resolveCommit(repo: Repo, ref: string): Promise<string> {
  const commit = await parseCommit(repo, ref);
  if (commit) return commit;

  const branches = await listBranches(repo);
  const namesakes = branches.filter((branch) => branch.name === ref);
  const remote = namesakes.find((branch) => branch.remote === "origin") ?? namesakes[0];
  if (remote) return remote.commit;
  const labels = branches.map((branch) => branch.label);
  const next = (await isShallow(repo))
    ? `This clone is shallow. ${UNSHALLOW}`
    : "`git branch --all` and `git log --oneline` show what there is; `git fetch` brings what is new.";
  const message = `"${ref}" names no commit, branch or tag in this repository.`;
  throw new GodmodeError("target.unknown_ref", message, didYouMean(ref, labels) + next);
}

async function parseCommit(repo: Repo, ref: string): Promise<string | null> {
  if (/^[-^]|\0/.test(ref)) return null;
  // In `:/text`, a suffix would become a part of the text.
  const spec = ref.startsWith(":/") ? ref : `${ref}^{commit}`;
  return probe(repo.user, ["rev-parse", "--verify", "--quiet", spec]).catch((error: unknown) => {
    // git dies instead of saying no to `@{upstream}` without one, and to a reflog entry that is not there.
    if (error instanceof GitError && ref.includes("@{")) return null;
    throw error;
  });
}

/** Read from the commit alone, as a treeless clone may lack the tree. */
export async function treeOf(repo: Repo, commit: string): Promise<string> {
  return commit === repo.head ? repo.headTree : gitText(repo.own, ["log", "--no-walk", "--format=%T", commit, "--"]);
}

export async function isShallow(repo: Repo): Promise<boolean> {
  return (await gitText(repo.user, ["rev-parse", "--is-shallow-repository"])) === "true";
}

/** The commit `count` first parents below `tip`; null when that is just below the root. */
export async function ancestorOf(repo: Repo, tip: string, count: number): Promise<string | null> {
  const line = (await gitText(repo.user, ["rev-list", "--first-parent", `-${count + 1}`, tip, "--"])).split("\n");
  const ancestor = line[count];
  if (ancestor) return ancestor;
  // The edge of a shallow clone looks like a root, except in the commit's own text.
  const oldest = await gitText(repo.own, ["cat-file", "commit", line.at(-1) ?? tip]);
  if (/^tree \w+\nparent /.test(oldest)) {
    throw new GodmodeError("repo.shallow", "This shallow clone lacks the commit before the change.", UNSHALLOW);
  }
  if (line.length === count) return null;
  const message = `You asked for the last ${count} commits, but the history has only ${line.length}.`;
  throw new GodmodeError(
    "target.too_far",
    message,
    `Use \`last ${line.length === 1 ? "commit" : `${line.length} commits`}\` for all of it.`,
  );
}
