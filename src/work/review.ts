import { reported } from "../agents/failure.ts";
import { askSeat } from "../panel/ask.ts";
import type { Answer } from "../panel/question.ts";
import { remedies } from "../panel/remedies.ts";
import type { Run } from "../panel/run.ts";
import { type Context, startRun } from "../panel/run.ts";
import { UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { sizeOf } from "../review/change.ts";
import { type Hearing, hearingQuestion, packFor, replyFiles } from "../review/hearing.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { recordCredit } from "../review/issues/credit.ts";
import { recordIssues } from "../review/issues/ledger.ts";
import { PACK_LIMIT } from "../review/pack/build.ts";
import { openIssues } from "../review/pack/history.ts";
import { liveSources } from "../review/sources.ts";
import { atomically } from "../store/database.ts";
import { addRound, touchTask } from "../store/tasks.ts";
import { converge, type ReviewResult } from "./converge.ts";
import { writeFailures, writePack, writeRound } from "./folder.ts";
import { type Seated, seatReviewers } from "./lineup.ts";
import { emptyPanel } from "./minor-bug.ts";
import { type PreparedRound, prepareRound } from "./prepare.ts";
import type { Reviewer, ReviewRecord } from "./record.ts";
import type { PanelRequest, ReviewRequest } from "./request.ts";
import { type RoundDetails, roundTitle, tooManyRounds } from "./rounds.ts";
import { scrutinise, scrutinyFor } from "./scrutiny/scrutinise.ts";

function reviewerOf(answer: Answer, prepared: PreparedRound, seated: Seated): Reviewer {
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
    files: replyFiles(answer),
    truncated: packFor(prepared, agent).truncated,
    failure: reported(failure),
    next_steps: failure ? remedies(agent, failure) : [],
    usage: usage && { ...usage },
  };
}

function recordOf(run: Run, prepared: PreparedRound, seated: Seated, answers: Answer[]): ReviewRecord {
  const { reviewed, mode, stage, position } = prepared;
  const { change, view } = reviewed;
  const files = stage === "code" ? view.files : [];
  const packs = [prepared.packWithin(PACK_LIMIT), ...answers.map(({ agent }) => packFor(prepared, agent))];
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
    reviewers: answers.map((answer) => reviewerOf(answer, prepared, seated)),
    unreviewed: [...new Map(packs.flatMap((pack) => pack.unreviewed).map((file) => [file.path, file])).values()],
    ...prepared.carried,
    credentials: stage === "code" ? view.credentials.map(credentialIssue) : [],
    proofs: [],
    exchanges: [...prepared.exchanges],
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
    recordIssues(
      prepared.ledger,
      result.issues.map(({ blocking, reproduced, contested, proof, cross_examination, ...issue }) => issue),
    );
    recordCredit(prepared.ledger, {
      run: record.run,
      key: record.round_key,
      inputs: prepared.inputs,
      known: record.known,
      issues: result.issues,
      voices: Object.entries(result.per_agent).map(([agent, one]) => ({
        ...one,
        agent,
        name: agent,
        concluded: one.verdict !== null,
      })),
    });
    addRound<RoundDetails>(db, {
      run: record.run,
      repo: repo.id,
      branch: repo.branch,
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

/** One round: pack, panel, evidence, decision. */
export async function review(context: Context, request: ReviewRequest, wishes: PanelRequest): Promise<ReviewResult> {
  const prepared = await prepareRound(context, context.db, request, wishes.fresh);
  const { reviewed, position, inputs, packWithin } = prepared;
  if (position.overLimit) throw tooManyRounds(position);
  const scrutiny = scrutinyFor(wishes, prepared);
  const seated =
    prepared.mode === "minor-bug" ? emptyPanel(reviewed.view.files) : await seatReviewers(context, prepared, wishes);

  const run = await startRun(context, {
    config: reviewed.config,
    repo: reviewed.repo.id,
    title: roundTitle(prepared.taskId) + position.number,
  });
  writePack(run.dir, prepared);
  context.progress.note(`Reviewing ${prepared.stage === "code" ? reviewed.change.label : "the plan"}`);

  const sources = liveSources(reviewed.view, prepared.documents);
  const open = openIssues(prepared.carried);
  const hearing: Hearing = {
    reviewed,
    sources,
    inputs,
    packWithin,
    open,
    role: "review",
    task: prepared.taskId,
    conclusion: "verdict",
    fresh: wishes.fresh,
  };
  const question = hearingQuestion(run, hearing);
  const answers = (await Promise.all(seated.seats.map((seat) => askSeat(run, seat, question, seated.spares)))).flat();

  const record = recordOf(run, prepared, seated, answers);
  record.notes.push(...scrutiny.notes);
  const texts = new Map(answers.map((answer) => [answer.agent.name, answer.texts]));
  const decide = (): Promise<ReviewResult> =>
    converge(record, async ({ agent }) => texts.get(agent) ?? [], sources, run.dir);
  const reviewers = answers.filter(({ failure }) => !failure);
  const bench = { run, hearing, reviewers, spares: seated.spares.flatMap(({ agents }) => agents) };
  // An interrupted round is still recorded, with what had been shown by then.
  await scrutinise(bench, scrutiny, record, decide).catch((error: unknown) => {
    if (!context.signal.aborted) throw error;
  });
  const result = await decide();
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
