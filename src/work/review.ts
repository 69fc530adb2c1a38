import { type Context, startRun } from "../panel/run.ts";
import { requireBudget } from "../review/budget.ts";
import { rememberBase } from "../review/task.ts";
import { converge, type ReviewResult } from "./converge.ts";
import { writePack } from "./folder.ts";
import { prepareRound } from "./prepare.ts";
import type { PanelRequest, ReviewRequest } from "./request.ts";
import { planReview } from "./review-plan.ts";
import { asAutomatic, tooManyRounds } from "./rounds.ts";
import { recordOf, saveRound } from "./save-round.ts";
import { prepareSuites, scrutinise, scrutinyFor } from "./scrutiny/scrutinise.ts";
import { takeSeat } from "./take-seat.ts";

/** One round: pack, panel, evidence, decision. */
export async function review(context: Context, request: ReviewRequest, options: PanelRequest): Promise<ReviewResult> {
  const prepared = await prepareRound(context, context.db, request, options.fresh);
  if (request.automatic) prepared.position = asAutomatic(prepared.position);
  const { reviewed, position } = prepared;
  if (position.overLimit) throw tooManyRounds(position);
  const scrutiny = scrutinyFor(options, prepared);
  const plan = await planReview(context, prepared, options);
  const { seated, question, spend } = plan;
  await requireBudget(context, reviewed.config.budget, spend);

  const run = await startRun(context, {
    config: reviewed.config,
    repo: reviewed.repo.id,
    title: `${prepared.taskId}, round ${position.number}`,
    task: prepared.taskId,
    branch: reviewed.task.branch,
  });
  rememberBase(context.db, reviewed);
  writePack(run.dir, { ...prepared, pack: plan.pack });
  context.progress.note(`Reviewing ${prepared.stage === "code" ? reviewed.change.label : "the plan"}`);

  const suites = await prepareSuites(run, question, scrutiny);
  const taken = (await Promise.all(seated.seats.map((seat) => takeSeat(run, prepared, plan, seat)))).flat();

  const replies = taken.map(({ reply }) => reply);
  const reviewers = taken.flatMap(({ agent, reviewer: { lineage, failure } }) => (failure ? [] : [{ agent, lineage }]));
  const panel = { run, question, reviewers, spares: seated.spares.flatMap(({ agents }) => agents) };
  const asked = recordOf(run, prepared, plan, taken);
  const record = await scrutinise(panel, scrutiny, suites, asked, replies);
  const result = await converge(record, replies, question.sources, run.dir);
  await saveRound(context.db, prepared, record, result, question.sources);
  return result;
}
