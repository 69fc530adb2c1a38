import { join } from "node:path";
import type { Context } from "../panel/run.ts";
import { reportMarkdown } from "../report/markdown.ts";
import { voteReport } from "../report/vote/report.ts";
import { withoutWorkflowCommands } from "../report/workflow-commands.ts";
import { writeJsonFile, writePrivateFile } from "../system/files.ts";
import type { Locale } from "../vote/language/locale.ts";
import type { VoteResult } from "../vote/result.ts";
import { type VoteRequest, vote } from "../vote/vote.ts";

/** All of `vote`, for any front end. */
export async function runVote(context: Context, request: VoteRequest): Promise<{ result: VoteResult; locale: Locale }> {
  const { result, locale } = await vote(context, request);
  const report = voteReport(result, locale);
  writeJsonFile(join(result.dir, "vote.json"), result);
  writePrivateFile(join(result.dir, "SUMMARY.md"), `${withoutWorkflowCommands(reportMarkdown(report))}\n`);
  return { result, locale };
}
