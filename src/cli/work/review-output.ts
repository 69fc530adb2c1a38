import { reviewText } from "../../report/review.ts";
import { reviewReport } from "../../report/review-markdown.ts";
import type { Style } from "../../report/style.ts";
import { EXIT_FOR } from "../../system/errors.ts";
import { agreementSection } from "../../work/agreement.ts";
import type { ReviewResult } from "../../work/converge.ts";
import type { Output } from "../command.ts";

export function reviewOutput(result: ReviewResult, style: Style, report = reviewReport(result)): Output {
  return {
    exit: EXIT_FOR[result.decision],
    json: { ...result, agreement: agreementSection(result) },
    text: reviewText(result, style, report.next),
    report,
  };
}
