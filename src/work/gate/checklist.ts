import { type Issue, stands } from "../../review/issues/issue.ts";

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

export const REVIEW_AGAIN = "godmode work review";

export function someOf(paths: string[]): string {
  return paths.slice(0, 10).join(", ") + (paths.length > 10 ? ` and ${paths.length - 10} more` : "");
}

export function consensusCheck({
  mode,
  round,
  blockers,
  decision,
  passed,
  needed,
  unseen,
  selfReview,
}: ConsensusFacts): Check {
  if (blockers.length > 0 || decision === "disagree") {
    const next = `Fix or dismiss them, then: ${REVIEW_AGAIN}`;
    return { status: "fail", detail: `blocked after round ${round} by ${someOf(blockers)}`, next };
  }
  if (unseen.length > 0) {
    const next = `Split or shrink them, or list them under "exclude" in config; then: ${REVIEW_AGAIN}`;
    return { status: "unknown", detail: `no reviewer saw the changes to ${someOf(unseen)}`, next };
  }
  if (mode === "minor-bug") return { status: "pass", detail: "MINOR BUG: no model was asked" };
  if (decision !== "agree" || passed.length < needed) {
    const detail = `round ${round} is not enough: ${passed.length} of ${needed} lineages passed`;
    return { status: "unknown", detail, next: `Without --agents or --lineages: ${REVIEW_AGAIN}` };
  }
  return {
    status: "pass",
    detail: `agreed in round ${round} by ${passed.join(", ")}${selfReview ? " (SELF-REVIEW)" : ""}`,
  };
}
