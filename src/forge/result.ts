import type { Failure, Usage } from "../agents/driver.ts";
import type { TaskClass } from "../ratings/task-class.ts";
import type { Score } from "./score/score.ts";

export type Status = "passed" | "failed" | "tampered" | "empty" | "gave_up" | "unavailable";

export interface Entry {
  agent: string;
  lineage: string | null;
  pass: boolean;
  score: number;
  /** `unavailable` is an outage: the agent failed and left no passing patch. */
  status: Status;
  reason: string;
  tampered: string[];
  /** The flags that would admit a tampered patch. */
  allow: string | null;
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
  fitness: string | null;
  baseline_passes: boolean | null;
  starter: string | null;
  stage1_accepted: boolean;
  /** Best first. */
  results: Record<string, Entry>;
  ranking: string[];
  proposals: Record<string, Proposal> | null;
  /** Whose proposed tests were raced on. */
  tests_from: string | null;
  synthesis: Synthesis | null;
  rated: boolean;
  notes: string[];
}
