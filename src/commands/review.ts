import { join } from "node:path";
import { type Context, startRun } from "../panel/run.ts";
import { reviewMarkdown } from "../report/review-markdown.ts";
import { withoutWorkflowCommands } from "../report/workflow-commands.ts";
import { type RunSpend, totalOf } from "../review/budget.ts";
import { GodmodeError } from "../system/errors.ts";
import { writeJsonFile, writePrivateFile } from "../system/files.ts";
import type { ReviewResult } from "../work/converge.ts";
import { CONVERGE_FILE, type PackMeta, writePack } from "../work/folder.ts";
import { copyRunFiles, prepareOutFolder } from "../work/out-folder.ts";
import { prepareRound } from "../work/prepare.ts";
import type { PanelRequest, ReviewRequest } from "../work/request.ts";
import { review } from "../work/review.ts";
import { planReview } from "../work/review-plan.ts";

export function saveResult(dir: string, result: ReviewResult): void {
  writePrivateFile(join(dir, "SUMMARY.md"), `${withoutWorkflowCommands(reviewMarkdown(result))}\n`);
  writeJsonFile(join(dir, CONVERGE_FILE), result);
}

/** All of `work review`, for any front end. `out` is a folder, as typed, that also gets the run's files. */
export async function runReview(
  context: Context,
  request: ReviewRequest,
  panel: PanelRequest,
  out?: string,
): Promise<ReviewResult> {
  const folder = out && (await prepareOutFolder(context, out));
  const result = await review(context, request, panel);
  const shown = { ...result, dir: folder || result.dir };
  saveResult(result.dir, shown);
  if (folder) copyRunFiles(result.dir, folder);
  return shown;
}

export interface PackResult extends PackMeta {
  run: string;
  dir: string;
  /** Of the reviewers that would be seated now. */
  spend: RunSpend;
}

/** All of `work pack`: what a review would send, with nobody asked. */
export async function runPack(
  context: Context,
  request: ReviewRequest,
  panel: PanelRequest,
  out?: string,
): Promise<{ result: PackResult; notes: string[] }> {
  const prepared = await prepareRound(context, context.db, request, panel.fresh);
  const { repo, config } = prepared.reviewed;
  const notes = [...prepared.reviewed.notes];
  // The pack can be read even where nobody could be asked.
  const { spend: agents, pack } = await planReview(context, prepared, panel).catch((error: unknown) => {
    if (!(error instanceof GodmodeError) || context.options.agents) throw error;
    notes.push(error.message);
    return { spend: [], pack: prepared.pack };
  });
  const spend = { ...totalOf(agents), budget: config.budget, agents };
  const folder = out && (await prepareOutFolder(context, out));
  const run = await startRun(context, {
    config,
    repo: repo.id,
    title: prepared.taskId,
    branch: prepared.reviewed.task.branch,
  });
  const meta = writePack(run.dir, { ...prepared, pack });
  if (folder) copyRunFiles(run.dir, folder);
  const dir = folder || run.dir;
  return { result: { run: run.id, dir, ...meta, pack: `${dir}/pack.xml`, spend }, notes };
}
