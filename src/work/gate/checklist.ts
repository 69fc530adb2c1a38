import { type Issue, stands } from "../../review/issues/issue.ts";

/** One line of the checklist. `unknown` is never a yes. */
export interface Check {
  status: "pass" | "fail" | "unknown";
  /** False where nobody looked. */
  checked?: false;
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

export function notChecked(why: string): Check {
  return { status: "pass", checked: false, detail: `not checked: ${why}` };
}

/** The principles or architecture line, from the live issues that reviewers filed under it, and what they lacked. */
export function driftCheck(
  issues: Pick<Issue, "id" | "holders">[],
  overridden: boolean,
  lacking: string | null,
): Check {
  const ids = issues.map(({ id }) => id).join(", ");
  if (issues.length === 0 && lacking) return notChecked(`the project has no ${lacking}`);
  if (issues.length === 0) return { status: "pass", detail: "followed: no reviewer found a breach" };
  if (!issues.some(stands)) return { status: "pass", detail: `drifted, but not enough to block (${ids})` };
  return overridden
    ? { status: "pass", detail: `drifted, and overridden (${ids})` }
    : { status: "fail", detail: `drifted (${ids})` };
}

export function shortList(paths: string[]): string {
  return paths.slice(0, 10).join(", ") + (paths.length > 10 ? ` and ${paths.length - 10} more` : "");
}
