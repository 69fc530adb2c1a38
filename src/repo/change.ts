import type { Base } from "./base.ts";

/** What the user asked to have looked at. `base` is `--base`. */
export type Target = TargetKind & { base?: string };

type TargetKind =
  /** Everything since the merge base with the base, committed or not. */
  | { kind: "since-base" }
  /** Uncommitted work if there is any, else as `since-base`. */
  | { kind: "current" }
  | { kind: "uncommitted" | "staged" | "unstaged" }
  | { kind: "last"; commits: number }
  | { kind: "commit"; ref: string }
  | { kind: "range"; from: string; to: string; fromMergeBase: boolean }
  /** `branch NAME`: that branch against its base. */
  | { kind: "branch"; name: string }
  /** `branch:BASE` and `--diff-ref`: the working tree against its merge base with `ref`. */
  | { kind: "against"; ref: string }
  /** A whole file, as if it were new. */
  | { kind: "file"; path: string }
  | Patch
  | PullRequestTarget;

/** A pull request as it was typed. */
export interface PullRequestName {
  kind: "pr";
  number: number;
  /** From its URL. `slug` is `owner/name`. */
  at?: { host: string; slug: string };
}

/** A pull request whose commits have been fetched. */
export interface PullRequestTarget extends PullRequestName {
  head: string;
  /** What the diff is taken against. */
  against: Base;
  /** Its target branch, if that is known. */
  into: Base | null;
  /** Its title and description. */
  claim?: string;
}

export interface Patch {
  kind: "patch";
  /** As typed, for the label: `-` is stdin. */
  path: string;
  text: string;
}

/** Two immutable trees, both readable in the private repository. */
export interface Change {
  /** For the report: "feature against main, with uncommitted work". */
  label: string;
  baseTree: string;
  /** The snapshot. */
  tree: string;
  /** The commit that the change starts from; null below a root commit. */
  baseCommit: string | null;
  /**
   * Paths with edits that no commit would take, so the snapshot lacks them too: files marked assume-unchanged or
   * skip-worktree, and work inside submodules and nested repositories. The label names them.
   */
  leftOut?: string[];
}

/** A change with its place in the history. */
export interface ResolvedChange extends Change {
  /** Its newest commit. */
  headCommit: string;
  /** What it is measured against, for a target that is a whole branch. */
  base: Base | null;
  /** The commit that rules, project config, exclusions and attributes are read from. No change can choose it. */
  policyCommit: string | null;
  /** What its author says of it, other than in commit messages. */
  claim?: string;
}

export interface FileChange {
  path: string;
  /** Set for a rename. */
  oldPath?: string;
  status: "added" | "modified" | "deleted" | "renamed";
  /** Object ids; null on the side where the file does not exist. */
  oldOid: string | null;
  newOid: string | null;
  /** git's mode of the new side, or of the old for a deletion: 100644, 100755, 120000 (link), 160000 (submodule). */
  mode: string;
  /** Why there is no patch. */
  opaque?: "binary" | "too_large";
  /** This file's part of the unified diff, from its `diff --git` line on; only the header when opaque. */
  patch: string;
  added: number;
  removed: number;
}
