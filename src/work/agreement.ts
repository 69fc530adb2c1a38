import type { ReviewResult } from "./converge.ts";

/** The section to append to a plan that its reviewers have agreed. It holds no model's words. */
export function agreementSection(result: ReviewResult): string | undefined {
  const { per_agent, round, self_review, issues, run } = result;
  if (result.stage !== "plan" || result.decision !== "agree") return undefined;
  const reviewers = Object.entries(per_agent)
    .filter(([, { vote }]) => vote === "pass")
    .map(
      ([name, { lineage, verdict, overruled }]) =>
        `- ${name} (${lineage ?? "unknown lineage"}): ${overruled ? "did not agree; its blockers were dismissed" : verdict === "true" ? "agrees" : "agrees, with remarks"}`,
    );
  const dismissed = issues
    .filter(({ status }) => status === "dismissed")
    .map(({ id, reason }) => `- Dismissed ${id}: ${reason}`);
  const opening = `Agreed in round ${round}${self_review ? ", by self-review" : ""} (run ${run}).`;
  return ["## Reviewer agreement", "", opening, "", ...reviewers, ...dismissed].join("\n");
}
