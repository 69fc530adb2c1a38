import { relative } from "node:path";
import { GodmodeError } from "../system/errors.ts";
import type { Change, Patch } from "./change.ts";
import { GitError, gitText } from "./git.ts";
import type { Repo } from "./open.ts";
import { withTreeIndex, writeTree } from "./scratch.ts";
import { snapshotWorktree } from "./snapshot.ts";

/** A fixed date gives the same commit in every run. */
const EPOCH = { GIT_AUTHOR_DATE: "@0 +0000", GIT_COMMITTER_DATE: "@0 +0000" };

/** Places a patch on HEAD or on the working files, or finds that one of them holds it already. */
export async function resolvePatch(repo: Repo, head: string, { path, text }: Patch): Promise<Change> {
  const name = path === "-" ? "the patch on stdin" : `patch ${path}`;
  if (!/^(diff --git |@@ -\d)/m.test(text)) {
    const message = `Found no unified diff in ${name}${text.trim() ? "" : ": it is empty"}.`;
    throw new GodmodeError("patch.invalid", message, "Make one with `git diff`, `git format-patch` or `diff -u`.");
  }
  const args = ["apply", "--cached", "--whitespace=nowarn", ...flagsFor(text, relative(repo.root, repo.machine.cwd))];
  let refusal: GitError | undefined;
  const apply = (tree: string, ...flags: string[]): Promise<string | null> =>
    withTreeIndex(repo, tree, async (git) => {
      for (const stdin of lineEndings(text)) {
        const outcome = await git([...args, ...flags], { stdin }).catch((error: unknown) => {
          if (error instanceof GitError) return error;
          throw error;
        });
        if (!(outcome instanceof GitError)) return writeTree(git);
        refusal ??= outcome;
      }
      return null;
    });

  const committed = repo.headTree;
  const onHead = await apply(committed);
  if (onHead) return { label: `${name} on HEAD`, baseTree: committed, tree: onHead, baseCommit: head };

  const { tree: working } = await snapshotWorktree(repo);
  const isDirty = working !== committed;
  const onWork = isDirty && (await apply(working));
  if (onWork) return { label: `${name} on uncommitted work`, baseTree: working, tree: onWork, baseCommit: head };

  const beforeHead = await apply(committed, "--reverse");
  if (beforeHead) {
    // HEAD holds the patch, so the rules for its review come from a private commit without it.
    const baseCommit = await gitText(repo.own, ["commit-tree", "-m", "Before the patch", beforeHead], { env: EPOCH });
    return { label: `${name}, already committed`, baseTree: beforeHead, tree: committed, baseCommit };
  }
  const beforeWork = isDirty && (await apply(working, "--reverse"));
  if (beforeWork) return { label: `${name}, already applied`, baseTree: beforeWork, tree: working, baseCommit: head };

  throw new GodmodeError(
    "patch.rejected",
    `Cannot apply ${name} to HEAD or to your working files. ${refusal?.message}`,
    "Check out the commit that it was made for, or make it again with `git diff --output=FILE`: editors can change its white space.",
  );
}

/** git never ends a header in CR. Where one does, the whole patch was saved so, whichever line ends its files have. */
function lineEndings(text: string): string[] {
  const isCrlf = /^(?:diff --git|\+\+\+) [^\n]*/m.exec(text)?.[0].endsWith("\r");
  const ended = text.endsWith("\n") ? text : text + (isCrlf ? "\r\n" : "\n");
  return isCrlf ? [ended.replaceAll("\r\n", "\n"), ended] : [ended];
}

/** What `git apply` must be told about the way the patch was made. */
function flagsFor(text: string, subfolder: string): string[] {
  const byGit = /^diff --git /m.test(text);
  const [, before, after] = /^--- "?([^/\t\n]+)\/.*\r?\n\+\+\+ "?([^/\t\n]+)\//m.exec(text) ?? [];
  // A folder that only tells the sides apart, such as `a/` and `b/`, or `old/` and `new/`.
  const hasPrefix = byGit
    ? !/^diff --git (.+) \1$/m.test(text)
    : before !== after || /^(--- "?a|\+\+\+ "?b)\//m.test(text);
  const hasContext = /^@@ .*\r?\n(?:[-+\\][^\n]*\n)* /m.test(text);
  return [
    hasPrefix ? "-p1" : "-p0",
    // git names files from the top of the repository, and plain diff from where it ran.
    ...(subfolder && !byGit ? [`--directory=${subfolder}`] : []),
    ...(hasContext ? [] : ["--unidiff-zero"]),
  ];
}
