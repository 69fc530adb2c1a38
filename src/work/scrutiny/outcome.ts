import type { Sources } from "../../review/finding.ts";
import { type Issue, stands } from "../../review/issues/issue.ts";
import type { ReviewerFindings } from "../../review/issues/settle.ts";
import type { ReviewRecord } from "../record.ts";
import { type Examination, examinationOf } from "./exchange.ts";
import type { Proof } from "./proof.ts";

export interface ReviewIssue extends Issue {
  blocking: boolean;
  /** A test fails because of it. */
  reproduced: boolean;
  /** Another lineage refuted it with true quotes, and its raiser did not withdraw. */
  contested: boolean;
  proof?: Pick<Proof, "outcome" | "detail" | "patch" | "sandbox">;
  cross_examination?: Examination;
}

/** Nobody's word closes a reproduced issue unless its test was seen to pass in this round. */
export function heldToProofs(reviewer: ReviewerFindings, { known, proofs }: ReviewRecord): ReviewerFindings {
  const isUnmended = (id: string): boolean =>
    known.some((issue) => issue.id === id && issue.reproduction) &&
    !proofs.some(({ issue, outcome }) => issue === id && outcome === "mended");
  const answers = Object.entries(reviewer.answers).filter(([id, answer]) => answer === "open" || !isUnmended(id));
  return { ...reviewer, answers: Object.fromEntries(answers) };
}

/** The issues with what tests and cross-examinations showed, the reproduced ones first. */
export async function withScrutiny(issues: Issue[], record: ReviewRecord, sources: Sources): Promise<ReviewIssue[]> {
  const scrutinised = await Promise.all(
    issues.map(async (issue): Promise<ReviewIssue> => {
      const tested = record.proofs.findLast((proof) => proof.issue === issue.id);
      const reproduction = tested?.reproduction ?? record.known.find(({ id }) => id === issue.id)?.reproduction;
      const reproduced = stands(issue) && reproduction !== undefined && tested?.outcome !== "mended";
      const examination = reproduced ? undefined : await examinationOf(issue, record.exchanges, sources);
      const isLone = new Set(issue.holders.map(({ seat }) => seat)).size === 1;
      const withdrawn = isLone && examination?.outcome === "withdrawn";
      return {
        ...issue,
        reproduction,
        reproduced,
        cross_examination: examination,
        ...(withdrawn && { status: "withdrawn", holders: [] }),
        blocking: stands(issue) && !withdrawn,
        contested: examination?.outcome === "contested",
        proof: tested && {
          outcome: tested.outcome,
          detail: tested.detail,
          patch: tested.patch,
          sandbox: tested.sandbox,
        },
      };
    }),
  );
  return scrutinised.sort(
    (a, b) => Number(b.reproduced) - Number(a.reproduced) || Number(b.blocking) - Number(a.blocking),
  );
}
