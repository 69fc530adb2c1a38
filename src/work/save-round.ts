import type { Database } from "bun:sqlite";
import type { Run } from "../panel/run.ts";
import { UNKNOWN_LINEAGE } from "../panel/seating.ts";
import { sizeOf } from "../review/change.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { recordRound } from "../review/issues/record.ts";
import { stateOf } from "../review/since.ts";
import type { LiveSources } from "../review/sources.ts";
import { unreviewedIn } from "../review/unreviewed.ts";
import { atomically } from "../store/database.ts";
import { addRound, reopenTask, touchTask } from "../store/tasks.ts";
import type { ReviewResult } from "./converge.ts";
import { writeFailures, writeRound } from "./folder.ts";
import { revokeBlocked } from "./gate/revoke.ts";
import { remarksOn } from "./issues.ts";
import type { PreparedRound } from "./prepare.ts";
import type { ReviewRecord } from "./record.ts";
import type { ReviewPlan } from "./review-plan.ts";
import type { RoundDetails } from "./rounds.ts";
import type { TakenSeat } from "./take-seat.ts";

/** What the round is decided from, before any proof or cross-examination. */
export function recordOf(run: Run, prepared: PreparedRound, plan: ReviewPlan, taken: TakenSeat[]): ReviewRecord {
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
    reviewers: taken.map(({ reviewer }) => reviewer),
    unreviewed: stage === "code" ? unreviewedIn(reviewed, prepared.carried.dismissals) : [],
    ...prepared.carried,
    credentials: stage === "code" ? view.credentials.map(credentialIssue) : [],
    proofs: [],
    exchanges: prepared.exchanges,
    notes: [...prepared.notes, ...remainders.notes, ...seated.notes],
  };
}

function saveToDatabase(db: Database, prepared: PreparedRound, record: ReviewRecord, result: ReviewResult): void {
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

/** Keeps a decided round: its issues and its place in the task, its files, and what it means for receipts. */
export async function saveRound(
  db: Database,
  prepared: PreparedRound,
  record: ReviewRecord,
  result: ReviewResult,
  sources: LiveSources,
): Promise<void> {
  const { reviewed, documents } = prepared;
  writeFailures(result.dir, record);
  // The ledger first: a blocker must never be in a report and not on record.
  saveToDatabase(db, prepared, record, result);
  writeRound(result.dir, record, await sources.save([...reviewed.view.files, ...documents].map(({ path }) => path)));
  await revokeBlocked(prepared, result);
}
