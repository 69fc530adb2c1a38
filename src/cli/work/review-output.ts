import { join } from "node:path";
import { reviewText } from "../../report/review.ts";
import { reviewMarkdown, reviewReport } from "../../report/review-markdown.ts";
import type { Style } from "../../report/style.ts";
import { EXIT_FOR } from "../../system/errors.ts";
import { writeJsonFile, writePrivateFile } from "../../system/files.ts";
import { agreementSection } from "../../work/agreement.ts";
import type { ReviewResult } from "../../work/converge.ts";
import { CONVERGE_FILE } from "../../work/folder.ts";
import type { Output } from "../command.ts";

export function saveResult(dir: string, result: ReviewResult): void {
  writePrivateFile(join(dir, "SUMMARY.md"), `${reviewMarkdown(result)}\n`);
  writeJsonFile(join(dir, CONVERGE_FILE), result);
}

export function reviewOutput(result: ReviewResult, style: Style): Output {
  return {
    exit: EXIT_FOR[result.decision],
    json: { ...result, agreement: agreementSection(result) },
    text: reviewText(result, style),
    report: reviewReport(result),
  };
}
