import { gitText, probe } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";
import { GodmodeError } from "../system/errors.ts";

/** One line of what git gives its pre-push hook. */
export interface PushedRef {
  localRef: string;
  /** Null for a deletion. */
  commit: string | null;
  remoteRef: string;
  /** Null where the remote has no such ref yet. */
  remoteCommit: string | null;
}

const orNull = (oid = ""): string | null => (/^0*$/.test(oid) ? null : oid);

export function noList(): GodmodeError {
  const hint = "Pass on the stdin of git's pre-push hook. By hand, run: godmode work review";
  return new GodmodeError("hook.bad_event", "Stdin does not hold git's list of pushed refs.", hint);
}

export function parsePush(text: string): PushedRef[] {
  const lines = text.split(/\r?\n/).filter((line) => line.trim() !== "");
  return lines.map((line) => {
    // The local side is as it was typed, and may hold spaces: `main@{1 day ago}`.
    const [, localRef, commit, remoteRef, remoteCommit] =
      /^(.+) ([0-9a-f]{40,64}) (\S+) ([0-9a-f]{40,64})\s*$/.exec(line) ?? [];
    if (localRef && remoteRef)
      return { localRef, commit: orNull(commit), remoteRef, remoteCommit: orNull(remoteCommit) };
    throw noList();
  });
}

export interface PushedBranch extends PushedRef {
  commit: string;
}

/** A branch sent to another kind of ref, as to Gerrit's `refs/for/main`, is still work. */
export function isBranch(ref: PushedRef): ref is PushedBranch {
  if (ref.commit === null || /^refs\/(tags|notes)\//.test(ref.remoteRef)) return false;
  return ref.remoteRef.startsWith("refs/heads/") || !/^refs\/(?!heads\/)/.test(ref.localRef);
}

/** Whose work it is: the local branch or, for a bare commit, the one that it goes to. */
export function branchOf({ branch }: Repo, { localRef, remoteRef }: PushedBranch): string {
  const local = /^(HEAD|@)$/.test(localRef) ? branch : /^refs\/heads\/(.+)/.exec(localRef)?.[1];
  return local ?? remoteRef.replace(/^refs\/(heads\/)?/, "");
}

export interface NewCommits {
  all: Set<string>;
  /** The newest commit below them that the remote has. Null if it has none of this history. */
  start: string | null;
}

/** Those that the remote's branch lacks or, for a new branch, that no branch of that remote has. */
export async function newCommits(
  { user }: Repo,
  { commit, remoteCommit }: PushedBranch,
  remote?: string,
): Promise<NewCommits> {
  // A forced push may replace a commit that was never fetched.
  const known = remoteCommit && (await probe(user, ["rev-parse", "--verify", "--quiet", `${remoteCommit}^{commit}`]));
  // A hook manager may not pass on the remote's name. Another remote's branches vouch for nothing.
  const [only = "", ...others] = remote ? [remote] : (await gitText(user, ["remote"])).split("\n");
  const had = known ? [known] : others.length === 0 ? [`--remotes=${only}/*`] : [];
  const listing = await gitText(user, ["rev-list", "--topo-order", "--boundary", commit, "--not", ...had, "--"]);
  const lines = listing.split("\n").filter(Boolean);
  const start = lines.find((line) => line.startsWith("-"))?.slice(1) ?? null;
  return { all: new Set(lines.filter((line) => !line.startsWith("-"))), start };
}
