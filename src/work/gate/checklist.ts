import { type Issue, stands } from "../../review/issues/issue.ts";
import { shellWords } from "../../system/shell-words.ts";

/** One line of the checklist. `unknown` is never a yes. */
export interface Check {
  status: "pass" | "fail" | "unknown";
  detail: string;
  /** What to do about it. */
  next?: string;
}

export interface Checklist {
  principles: Check;
  architecture: Check;
  tests: Check;
  consensus: Check;
}

export type GateDecision = "pass" | "fail" | "incomplete";

export function gateDecision(checklist: Checklist): GateDecision {
  const statuses = Object.values(checklist).map(({ status }) => status);
  if (statuses.includes("fail")) return "fail";
  return statuses.includes("unknown") ? "incomplete" : "pass";
}

/** The principles or architecture line, from the live issues that reviewers filed under it. */
export function driftCheck(issues: Pick<Issue, "id" | "holders">[], overridden: boolean): Check {
  const ids = issues.map(({ id }) => id).join(", ");
  if (issues.length === 0) return { status: "pass", detail: "followed: no reviewer found a breach" };
  if (!issues.some(stands)) return { status: "pass", detail: `drifted, but not enough to block (${ids})` };
  return overridden
    ? { status: "pass", detail: `drifted, and overridden (${ids})` }
    : { status: "fail", detail: `drifted (${ids})` };
}

/** What is known about the review of the code as it is now. */
export interface ConsensusFacts {
  mode: string;
  round: number;
  blockers: string[];
  decision: "agree" | "disagree" | "incomplete";
  passed: string[];
  /** From config, whatever flags the review was given. */
  needed: number;
  /** Changed text that no reviewer saw and that is not excluded. */
  unseen: string[];
  selfReview: boolean;
}

/** The command for the task's next round. Without its id, a named task would be left for a new one. */
export function reviewAgain(task: string, branch: string): string {
  return shellWords(["godmode", "work", "review", ...(task === branch ? [] : ["--task-id", task])]);
}

export function someOf(paths: string[]): string {
  return paths.slice(0, 10).join(", ") + (paths.length > 10 ? ` and ${paths.length - 10} more` : "");
}

export function consensusCheck(facts: ConsensusFacts, again: string): Check {
  const { mode, round, blockers, decision, passed, needed, unseen, selfReview } = facts;
  if (blockers.length > 0 || decision === "disagree") {
    const next = `Fix or dismiss them, then: ${again}`;
    return { status: "fail", detail: `blocked after round ${round} by ${someOf(blockers)}`, next };
  }
  if (unseen.length > 0) {
    const next = `Take them out of the change, shrink them, or list them under "exclude" in config; then: ${again}`;
    return { status: "unknown", detail: `no reviewer saw the changes to ${someOf(unseen)}`, next };
  }
  if (mode === "minor-bug") return { status: "pass", detail: "MINOR BUG: no model was asked" };
  if (decision !== "agree" || passed.length < needed) {
    const detail = `round ${round} is not enough: ${passed.length} of ${needed} lineages passed`;
    const cause = decision === "agree" ? "Without --agents or --lineages" : "Once every seat has an agent that works";
    return { status: "unknown", detail, next: `${cause}: ${again}` };
  }
  return {
    status: "pass",
    detail: `agreed in round ${round} by ${passed.join(", ")}${selfReview ? " (SELF-REVIEW)" : ""}`,
  };
}
