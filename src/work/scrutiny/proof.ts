import * as v from "valibot";
import { Reproduction } from "../../review/issues/issue.ts";
import { SANDBOX_LEVELS } from "../../workspace/sandbox/policy.ts";
import type { TestRun } from "../../workspace/test-outcome.ts";

/** What running a test showed about one issue in this round. */
export const Proof = v.object({
  issue: v.string(),
  /** `mended` is an earlier round's test that passes now. */
  outcome: v.picklist(["reproduced", "not_reproduced", "mended"]),
  detail: v.string(),
  reproduction: v.optional(Reproduction),
  /** The level at which the test ran. Rounds from before the sandbox have none. */
  sandbox: v.optional(v.picklist(SANDBOX_LEVELS)),
  /** The test as a patch, in the run folder. */
  patch: v.nullable(v.string()),
});
export type Proof = v.InferOutput<typeof Proof>;

/** Why this run does not show the defect; null if it is a real failure. */
export function whyNoEvidence({ outcome, failedToLoad }: TestRun): string | null {
  if (outcome === "timed out") return "its test timed out";
  if (outcome === "passed") return "its test passes";
  if (outcome === "no test ran") return outcome;
  return outcome === "did not start" || failedToLoad ? "its test has a syntax or import error" : null;
}
