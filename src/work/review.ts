import { reported } from "../agents/failure.ts";
import { askSeat } from "../panel/ask.ts";
import type { Answer, Panel } from "../panel/panel.ts";
import { remedies } from "../panel/remedies.ts";
import { UNKNOWN_LINEAGE } from "../panel/seating.ts";
import type { Session } from "../panel/session.ts";
import { type Hearing, hearingQuestion, packFor, replyFiles } from "../review/hearing.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { recordCredit } from "../review/issues/credit.ts";
import { recordIssues } from "../review/issues/ledger.ts";
import { PACK_LIMIT } from "../review/pack/build.ts";
import { openIssues } from "../review/pack/history.ts";
import { liveSources } from "../review/sources.ts";
import { sizeOf } from "../review/subject.ts";
import { atomically } from "../store/database.ts";
import type { Run } from "../store/runs.ts";
import { addRound, touchTask } from "../store/tasks.ts";
import { type Brief, prepareBrief } from "./brief.ts";
import { type Convergence, converge } from "./converge.ts";
import { writeFailures, writePack, writeRound } from "./folder.ts";
import { type Seated, seatReviewers } from "./lineup.ts";
import { emptyPanel } from "./minor-bug.ts";
import type { Reviewer, ReviewRecord } from "./record.ts";
import type { PanelRequest, ReviewRequest } from "./request.ts";
import { type RoundDetails, roundTitle, tooManyRounds } from "./rounds.ts";
import { scrutinise, scrutinyFor } from "./scrutiny/scrutinise.ts";

function reviewerOf(answer: Answer, brief: Brief, seated: Seated): Reviewer {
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
    truncated: packFor(brief, agent).truncated,
    failure: reported(failure),
    next_steps: failure ? remedies(agent, failure) : [],
    usage: usage && { ...usage },
  };
}

function recordOf(run: Run, brief: Brief, seated: Seated, answers: Answer[]): ReviewRecord {
  const { subject, mode, stage, position } = brief;
  const { change, view } = subject;
  const files = stage === "code" ? view.files : [];
  const packs = [brief.packWithin(PACK_LIMIT), ...answers.map(({ agent }) => packFor(brief, agent))];
  return {
    format: 1,
    run: run.id,
    task_id: brief.taskId,
    mode,
    stage,
    tree: change.tree,
    base_tree: change.baseTree,
    round: position.number,
    round_key: `${brief.inputs}:${position.number}`,
    disagreements: position.disagreements,
    reviewed: stage === "code" ? change.label : brief.documents.map(({ path }) => path).join(", "),
    size: sizeOf(files),
    quorum: seated.quorum,
    reviewers: answers.map((answer) => reviewerOf(answer, brief, seated)),
    unreviewed: [...new Map(packs.flatMap((pack) => pack.unreviewed).map((file) => [file.path, file])).values()],
    ...brief.carried,
    credentials: stage === "code" ? view.credentials.map(credentialIssue) : [],
    proofs: [],
    exchanges: [...brief.exchanges],
    notes: [...brief.notes, ...seated.notes],
  };
}

function remember({ db }: Session, brief: Brief, record: ReviewRecord, result: Convergence): void {
  const { repo, view } = brief.subject;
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
      brief.ledger,
      result.issues.map(({ blocking, reproduced, contested, proof, cross_examination, ...issue }) => issue),
    );
    recordCredit(brief.ledger, {
      run: record.run,
      key: record.round_key,
      inputs: brief.inputs,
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
      task: touchTask(db, repo.id, brief.taskId, brief.description).id,
      number: record.round,
      inputs: brief.inputs,
      outcome: result.decision,
      details: {
        panel,
        paths: view.files.map(({ path }) => path),
        plan: record.stage === "plan" ? brief.plan : null,
        mode: brief.mode,
        exchanges: record.exchanges,
        failingTest: brief.failingTest,
      },
    });
  });
}

/** One round: pack, panel, evidence, decision. */
export async function review(session: Session, request: ReviewRequest, wishes: PanelRequest): Promise<Convergence> {
  const brief = await prepareBrief(session, session.db, request, wishes.fresh);
  const { subject, position, inputs, packWithin } = brief;
  if (position.overLimit) throw tooManyRounds(position);
  const scrutiny = scrutinyFor(wishes, brief);
  const seated =
    brief.mode === "minor-bug" ? emptyPanel(subject.view.files) : await seatReviewers(session, brief, wishes);

  const run = await session.beginRun({ repo: subject.repo.id, title: roundTitle(brief.taskId) + position.number });
  writePack(run.dir, brief);
  session.progress.note(`Reviewing ${brief.stage === "code" ? subject.change.label : "the plan"}`);

  const sources = liveSources(subject.view, brief.documents);
  const panel: Panel = { session, run, config: subject.config, spares: seated.spares };
  const open = openIssues(brief.carried);
  const hearing: Hearing = {
    subject,
    sources,
    inputs,
    packWithin,
    open,
    role: "review",
    task: brief.taskId,
    conclusion: "verdict",
    fresh: wishes.fresh,
  };
  const question = hearingQuestion(panel, hearing);
  const answers = (await Promise.all(seated.seats.map((seat) => askSeat(panel, seat, question)))).flat();

  const record = recordOf(run, brief, seated, answers);
  record.notes.push(...scrutiny.notes);
  const texts = new Map(answers.map((answer) => [answer.agent.name, answer.texts]));
  const decide = (): Promise<Convergence> =>
    converge(record, async ({ agent }) => texts.get(agent) ?? [], sources, run.dir);
  const reviewers = answers.filter(({ failure }) => !failure);
  const bench = { panel, hearing, reviewers, spares: seated.spares.flatMap(({ agents }) => agents) };
  // An interrupted round is still recorded, with what had been shown by then.
  await scrutinise(bench, scrutiny, record, decide).catch((error: unknown) => {
    if (!session.signal.aborted) throw error;
  });
  const result = await decide();
  writeFailures(run.dir, record);
  // The ledger first: a blocker must never be in a report and not on record.
  remember(session, brief, record, result);
  writeRound(run.dir, record, await sources.save([...subject.view.files, ...brief.documents].map(({ path }) => path)));
  return result;
}
