import { reported } from "../agents/failure.ts";
import { type Context, type Run, startRun } from "../panel/run.ts";
import { UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { askReviewer, type Review } from "../review/ask.ts";
import { requireBudget, type Spend, spendOf } from "../review/budget.ts";
import { sizeOf } from "../review/change.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { recordRound } from "../review/issues/record.ts";
import type { ReviewQuestion } from "../review/question.ts";
import { type LiveSources, liveSources } from "../review/sources.ts";
import { rememberBase } from "../review/task.ts";
import { unreviewedIn } from "../review/unreviewed.ts";
import { atomically } from "../store/database.ts";
import { addRound, touchTask } from "../store/tasks.ts";
import { converge, type ReviewResult } from "./converge.ts";
import { writeFailures, writePack, writeRound } from "./folder.ts";
import { remarksOn } from "./issues.ts";
import { type Seated, seatReviewers } from "./lineup.ts";
import { emptyPanel } from "./minor-bug.ts";
import { type PreparedRound, prepareRound } from "./prepare.ts";
import type { Reviewer, ReviewRecord } from "./record.ts";
import type { PanelRequest, ReviewRequest } from "./request.ts";
import { type RoundDetails, tooManyRounds } from "./rounds.ts";
import { scrutinise, scrutinyFor } from "./scrutiny/scrutinise.ts";

function reviewerOf({ answer, parts, unfinished, nextSteps }: Review, seated: Seated): Reviewer {
  const { agent, seat, lineage, model, failure, usage, milliseconds, touched, reused } = answer;
  return {
    agent: agent.name,
    seat,
    lineage,
    model,
    milliseconds,
    touched,
    reused,
    inherits: seated.inherits(seat),
    files: [...parts.flatMap(({ files }) => files), ...unfinished],
    parts,
    unfinished,
    truncated: false,
    failure: reported(failure),
    next_steps: nextSteps,
    usage: usage && { ...usage },
  };
}

function recordOf(run: Run, prepared: PreparedRound, seated: Seated, reviews: Review[]): ReviewRecord {
  const { reviewed, mode, stage, position } = prepared;
  const { change, view } = reviewed;
  const files = stage === "code" ? view.files : [];
  return {
    format: 1,
    run: run.id,
    task_id: prepared.taskId,
    mode,
    stage,
    tree: change.tree,
    base_tree: change.baseTree,
    round: position.number,
    round_key: `${prepared.inputs}:${position.number}`,
    disagreements: position.disagreements,
    reviewed: stage === "code" ? change.label : prepared.documents.map(({ path }) => path).join(", "),
    size: sizeOf(files),
    quorum: seated.quorum,
    reviewers: reviews.map((one) => reviewerOf(one, seated)),
    unreviewed: stage === "code" ? unreviewedIn(reviewed, prepared.carried.dismissals) : [],
    ...prepared.carried,
    credentials: stage === "code" ? view.credentials.map(credentialIssue) : [],
    proofs: [],
    exchanges: prepared.exchanges,
    notes: [...prepared.notes, ...seated.notes],
  };
}

function remember({ db }: Context, prepared: PreparedRound, record: ReviewRecord, result: ReviewResult): void {
  const { repo, view } = prepared.reviewed;
  const lastOfSeat = record.reviewers.filter(
    (reviewer, index) =>
      !reviewer.failure || !record.reviewers.slice(index + 1).some(({ seat }) => seat === reviewer.seat),
  );
  const panel = lastOfSeat.map(({ agent, lineage, seat, inherits, failure }) => ({
    agent,
    seat: failure ? seat : (lineage ?? UNKNOWN_LINEAGE),
    inherits: [...inherits, seat],
  }));
  atomically(db, () => {
    recordRound(prepared.ledger, {
      run: record.run,
      key: record.round_key,
      inputs: prepared.inputs,
      known: record.known,
      issues: result.issues.map(({ blocking, reproduced, contested, proof, cross_examination, ...issue }) => issue),
      remarks: ({ id }) =>
        remarksOn(
          result.issues.find((issue) => issue.id === id),
          record,
          prepared.answers,
        ),
      participants: Object.entries(result.per_agent).map(([agent, one]) => ({
        ...one,
        agent,
        name: agent,
        concluded: one.verdict !== null,
      })),
    });
    addRound<RoundDetails>(db, {
      run: record.run,
      repo: repo.id,
      branch: prepared.reviewed.task.branch,
      stage: record.stage,
      tree: record.tree,
      task: touchTask(db, repo.id, prepared.taskId, prepared.description).id,
      number: record.round,
      inputs: prepared.inputs,
      outcome: result.decision,
      details: {
        panel,
        paths: view.files.map(({ path }) => path),
        plan: record.stage === "plan" ? prepared.plan : null,
        mode: prepared.mode,
        exchanges: record.exchanges,
        failingTest: prepared.failingTest,
      },
    });
  });
}

export interface ReviewPlan {
  seated: Seated;
  question: ReviewQuestion & { sources: LiveSources };
  spend: Spend[];
}

/** Who would be asked what, and what that would take. It calls nobody. */
export async function planReview(
  context: Context,
  prepared: PreparedRound,
  options: PanelRequest,
): Promise<ReviewPlan> {
  const { reviewed } = prepared;
  const seated =
    prepared.mode === "minor-bug" ? emptyPanel(reviewed.view.files) : await seatReviewers(context, prepared, options);
  const question: ReviewPlan["question"] = {
    reviewed,
    sources: liveSources(reviewed.view, prepared.documents),
    role: "review",
    endsIn: "verdict",
    pack: prepared.pack,
    cacheKey: prepared.inputs,
    fresh: options.fresh,
    conversation: prepared.taskId,
  };
  const planning = { ...context, config: reviewed.config };
  const spares = seated.spares.flatMap(({ agents }) => agents);
  return {
    seated,
    question,
    spend: seated.seats.flatMap(({ agents }) => spendOf(planning, question, [...agents, ...spares])),
  };
}

/** One round: pack, panel, evidence, decision. */
export async function review(context: Context, request: ReviewRequest, options: PanelRequest): Promise<ReviewResult> {
  const prepared = await prepareRound(context, context.db, request, options.fresh);
  const { reviewed, position } = prepared;
  if (position.overLimit) throw tooManyRounds(position);
  const scrutiny = scrutinyFor(options, prepared);
  const { seated, question, spend } = await planReview(context, prepared, options);
  const { sources } = question;
  await requireBudget(context, reviewed.config.budget, spend);

  const run = await startRun(context, {
    config: reviewed.config,
    repo: reviewed.repo.id,
    title: `${prepared.taskId}, round ${position.number}`,
    task: prepared.taskId,
    branch: reviewed.task.branch,
  });
  rememberBase(context.db, reviewed);
  writePack(run.dir, prepared);
  context.progress.note(`Reviewing ${prepared.stage === "code" ? reviewed.change.label : "the plan"}`);

  const reviews = (
    await Promise.all(seated.seats.map((seat) => askReviewer(run, seat, question, seated.spares)))
  ).flat();

  const replies = reviews.map(({ reply }) => reply);
  const reviewers = reviews.map(({ answer }) => answer).filter(({ failure }) => !failure);
  const panel = {
    run,
    question,
    reviewers,
    spares: seated.spares.flatMap(({ agents }) => agents),
  };
  const record = await scrutinise(panel, scrutiny, recordOf(run, prepared, seated, reviews), replies);
  const result = await converge(record, replies, sources, run.dir);
  writeFailures(run.dir, record);
  // The ledger first: a blocker must never be in a report and not on record.
  remember(context, prepared, record, result);
  writeRound(
    run.dir,
    record,
    await sources.save([...reviewed.view.files, ...prepared.documents].map(({ path }) => path)),
  );
  return result;
}
