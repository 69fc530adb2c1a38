import { reported } from "../agents/failure.ts";
import { type Context, type Run, startRun } from "../panel/run.ts";
import { type Candidate, type Seat, UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { askReviewer, type Review } from "../review/ask.ts";
import { requireBudget, type Spend, spendOf } from "../review/budget.ts";
import { sizeOf } from "../review/change.ts";
import type { CheckedReply } from "../review/checked-reply.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { recordRound } from "../review/issues/record.ts";
import type { PackContent } from "../review/pack/build.ts";
import type { ReviewQuestion } from "../review/question.ts";
import { stateOf } from "../review/since.ts";
import { type LiveSources, liveSources } from "../review/sources.ts";
import { rememberBase } from "../review/task.ts";
import { unreviewedIn } from "../review/unreviewed.ts";
import { atomically } from "../store/database.ts";
import { addRound, reopenTask, touchTask } from "../store/tasks.ts";
import { findRemainders, NO_REMAINDERS, passOf, type Remainders, reuseReply, settledIn } from "./carry.ts";
import { converge, type ReviewResult } from "./converge.ts";
import { readReplyFiles, writeFailures, writePack, writeRound } from "./folder.ts";
import { revokeBlocked } from "./gate/receipt.ts";
import { remarksOn } from "./issues.ts";
import { type Seated, seatReviewers } from "./lineup.ts";
import { emptyPanel } from "./minor-bug.ts";
import { type PreparedRound, prepareRound } from "./prepare.ts";
import type { Reviewer, ReviewRecord } from "./record.ts";
import type { PanelRequest, ReviewRequest } from "./request.ts";
import { asAutomatic, type RoundDetails, tooManyRounds } from "./rounds.ts";
import { prepareSuites, scrutinise, scrutinyFor } from "./scrutiny/scrutinise.ts";

/** What one agent's part in a round comes to, whether it was asked or not. */
interface TakenSeat {
  agent: Candidate;
  reviewer: Reviewer;
  reply: CheckedReply | null;
}

function reviewerOf({ answer, parts, unfinished, nextSteps }: Review, { seated, remainders }: ReviewPlan): Reviewer {
  const { agent, seat, lineage, model, failure, usage, milliseconds, touched, reused } = answer;
  const { pass, pack } = remainders.byAgent.get(agent) ?? {};
  const buildsOn = pack && pass;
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
    earlier_pass: buildsOn && passOf(buildsOn, "new"),
    // A CLI can answer with another family than the one whose pass it was to build on.
    truncated: buildsOn !== undefined && !failure && lineage !== buildsOn.reviewer.lineage,
    failure: reported(failure),
    next_steps: nextSteps,
    usage: usage && { ...usage },
  };
}

/** A seat whose lineage has nothing left to read is not asked. */
async function takeSeat(run: Run, prepared: PreparedRound, plan: ReviewPlan, seat: Seat): Promise<TakenSeat[]> {
  const { seated, question, remainders } = plan;
  const settled = settledIn(seat, remainders);
  if (!settled) {
    const reviews = await askReviewer(run, seat, question, seated.spares);
    return reviews.map((one) => ({ agent: one.answer.agent, reviewer: reviewerOf(one, plan), reply: one.reply }));
  }
  const reviewer = {
    ...reuseReply(run, prepared, settled.pass),
    seat: seat.name,
    inherits: seated.inherits(seat.name),
  };
  return [{ agent: settled.agent, reviewer, reply: await readReplyFiles(run.dir, reviewer, question.sources) }];
}

function recordOf(run: Run, prepared: PreparedRound, plan: ReviewPlan, reviewers: Reviewer[]): ReviewRecord {
  const { reviewed, mode, stage, position } = prepared;
  const { seated, remainders } = plan;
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
    reviewers,
    unreviewed: stage === "code" ? unreviewedIn(reviewed, prepared.carried.dismissals) : [],
    ...prepared.carried,
    credentials: stage === "code" ? view.credentials.map(credentialIssue) : [],
    proofs: [],
    exchanges: prepared.exchanges,
    notes: [...prepared.notes, ...remainders.notes, ...seated.notes],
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
      participants: Object.entries(result.per_agent)
        .filter(([, one]) => one.earlier_pass?.read !== "nothing")
        .map(([agent, one]) => ({
          ...one,
          agent,
          name: agent,
          concluded: one.verdict !== null,
        })),
    });
    if (prepared.task) reopenTask(db, prepared.task.id);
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
        state: stateOf(prepared.reviewed),
        given: prepared.given,
        selfReviewer: result.self_review ? result.author : null,
        automatic: prepared.position.automatic,
      },
    });
  });
}

export interface ReviewPlan {
  seated: Seated;
  question: ReviewQuestion & { sources: LiveSources };
  remainders: Remainders;
  /** The most that any seat is to read. */
  pack: PackContent;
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
  const remainders = options.fresh ? NO_REMAINDERS : await findRemainders(context.db, prepared, seated);
  const narrowedPack = (agent: Candidate): PackContent | undefined => remainders.byAgent.get(agent)?.pack;
  const edits = [...remainders.byAgent.values()].flatMap(({ pack }) => pack?.files ?? []);
  const question: ReviewPlan["question"] = {
    reviewed,
    sources: liveSources(reviewed.view, prepared.documents, edits),
    role: "review",
    endsIn: "verdict",
    pack: prepared.pack,
    narrowedPack,
    cacheKey: prepared.inputs,
    fresh: options.fresh,
    conversation: prepared.taskId,
  };
  const planning = { ...context, config: reviewed.config };
  const spares = seated.spares.flatMap(({ agents }) => agents);
  const spend = seated.seats.flatMap((seat) => {
    const { agent } = settledIn(seat, remainders) ?? {};
    if (!agent) return spendOf(planning, question, [...seat.agents, ...spares]);
    return [{ agent: agent.name, lineage: agent.lineage, turns: 0, estimated_tokens: 0 }];
  });
  const packs = seated.seats
    .filter((seat) => !settledIn(seat, remainders))
    .map(({ agents: [first] }) => (first && narrowedPack(first)) ?? prepared.pack);
  const [largest = prepared.pack] = packs.sort((a, b) => b.files.length - a.files.length);
  return { seated, question, remainders, pack: packs.includes(prepared.pack) ? prepared.pack : largest, spend };
}

/** One round: pack, panel, evidence, decision. */
export async function review(context: Context, request: ReviewRequest, options: PanelRequest): Promise<ReviewResult> {
  const prepared = await prepareRound(context, context.db, request, options.fresh);
  if (request.automatic) prepared.position = asAutomatic(prepared.position);
  const { reviewed, position } = prepared;
  if (position.overLimit) throw tooManyRounds(position);
  const scrutiny = scrutinyFor(options, prepared);
  const plan = await planReview(context, prepared, options);
  const { seated, question, spend } = plan;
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
  writePack(run.dir, { ...prepared, pack: plan.pack });
  context.progress.note(`Reviewing ${prepared.stage === "code" ? reviewed.change.label : "the plan"}`);

  const suites = await prepareSuites(run, question, scrutiny);
  const taken = (await Promise.all(seated.seats.map((seat) => takeSeat(run, prepared, plan, seat)))).flat();

  const replies = taken.map(({ reply }) => reply);
  const reviewers = taken.flatMap(({ agent, reviewer: { lineage, failure } }) => (failure ? [] : [{ agent, lineage }]));
  const panel = {
    run,
    question,
    reviewers,
    spares: seated.spares.flatMap(({ agents }) => agents),
  };
  const record = await scrutinise(
    panel,
    scrutiny,
    suites,
    recordOf(
      run,
      prepared,
      plan,
      taken.map(({ reviewer }) => reviewer),
    ),
    replies,
  );
  const result = await converge(record, replies, sources, run.dir);
  writeFailures(run.dir, record);
  // The ledger first: a blocker must never be in a report and not on record.
  remember(context, prepared, record, result);
  writeRound(
    run.dir,
    record,
    await sources.save([...reviewed.view.files, ...prepared.documents].map(({ path }) => path)),
  );
  await revokeBlocked(reviewed.repo, result);
  return result;
}
