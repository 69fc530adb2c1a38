import type { Failure, Usage } from "../agents/driver.ts";
import type { TaskClass } from "../ratings/task-class.ts";
import type { Decision } from "../review/ballot.ts";
import type { RunUsage } from "../store/runs.ts";
import type { SandboxLevel } from "../workspace/sandbox/level.ts";
import type { Blocker } from "./folder.ts";
import type { Score } from "./score/score.ts";

export type Status = "passed" | "blocked" | "failed" | "tampered" | "empty" | "unproved" | "gave_up" | "unavailable";

export interface PatchReview {
  decision: Decision;
  /** Null without a verdict. */
  reviewer: string | null;
  /** The first blocker, the reviewer's reasoning, or why there is no verdict. */
  reason: string;
  blockers: Blocker[];
  /** Changed files that the project's settings keep from reviewers. */
  waived: string[];
}

/** A judge's choice between the best two. */
export interface Comparison {
  between: string[];
  judge: string | null;
  /** Null leaves it to the score. */
  preferred: string | null;
  reason: string;
}

export interface Entry {
  agent: string;
  lineage: string | null;
  pass: boolean;
  score: number;
  /** `unavailable` is an outage: the agent failed and left no passing patch. `unproved` is neither a yes nor a no. */
  status: Status;
  reason: string;
  tampered: string[];
  /** The flags that would admit a tampered patch. */
  allow: string | null;
  /** The command that judges it again, where that could admit all of it or get it a verdict. */
  next: string | null;
  /** Null for a patch that failed, or that could not have won. */
  review: PatchReview | null;
  /** Why the project's own test command could not show that it breaks nothing. */
  doubt: string | null;
  /** Edits that are not in the patch: to protected files, agent settings or secrets. */
  left_out: string[];
  /** The patch file; null if nothing was changed. */
  patch: string | null;
  parts: Score["parts"] | null;
  diff_lines: number;
  files_changed: number;
  lint_warnings: number;
  style_problems: number;
  /** Of the fitness command. */
  duration_sec: number;
  rival_tests: { passed: number; of: number };
  turns: number;
  milliseconds: number;
  usage: Usage | null;
  failure: Pick<Failure, "kind" | "message"> | null;
}

export interface Proposal {
  /** `unusable` lacks tests or a command; `green` passes already, so it proves nothing. */
  status: "ok" | "unusable" | "unavailable" | "green";
  reason: string;
  run_cmd: string | null;
  /** The command is more than a plain call of a known test runner. `--yes` never runs it. */
  needs_review: boolean;
  files: string[];
  /** Those of them that are build files, with the blob that each was before it listed the tests. */
  registered_in: Record<string, string>;
  /** The base with these tests, in the private repository. */
  tree: string | null;
  patch: string | null;
  /** The start of the patch. */
  diff: string;
  /** The command that races on it. */
  next?: string;
}

export interface Synthesis {
  /** Whether the refined patch replaced the winner's first one. */
  stands: boolean;
  reason: string;
  critics: string[];
  judge: string | null;
  patch: string | null;
  original_patch: string | null;
  score: number | null;
}

export interface ForgeResult {
  format: 1;
  run: string;
  dir: string;
  task: string;
  class: TaskClass;
  outcome: "winner" | "all_failed" | "unproved" | "refactor" | "needs_tests";
  winner: string | null;
  /** No reviewer gave a verdict on the winner. */
  unreviewed: boolean;
  /** For `forge judge`: the race whose patches these are. */
  judged_from: string | null;
  fitness: string | null;
  /** What confined the code that models wrote. */
  sandbox: SandboxLevel;
  baseline_passes: boolean | null;
  starter: string | null;
  stage1_accepted: boolean;
  /** Best first. */
  results: Record<string, Entry>;
  ranking: string[];
  proposals: Record<string, Proposal> | null;
  /** Whose proposed tests were raced on. */
  tests_from: string | null;
  comparison: Comparison | null;
  synthesis: Synthesis | null;
  rated: boolean;
  /** Of every turn: builds, reviews, comparisons and critiques. */
  usage: RunUsage | null;
  notes: string[];
}
