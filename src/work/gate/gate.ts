import { realpathSync } from "node:fs";
import { relative } from "node:path";
import type { Session } from "../../panel/session.ts";
import { changedPaths } from "../../repo/diff.ts";
import { snapshotWorktree } from "../../repo/snapshot.ts";
import { masked } from "../../review/documents.ts";
import type { Category } from "../../review/finding.ts";
import { mapChange } from "../../review/issues/change-map.ts";
import type { Dismissal, KnownIssue } from "../../review/issues/issue.ts";
import { isLive } from "../../review/issues/issue.ts";
import { carriedIssues } from "../../review/issues/ledger.ts";
import { loadSubject, type Subject } from "../../review/subject.ts";
import { findOverride } from "../../store/overrides.ts";
import { endTask, lastRound, roundsOf } from "../../store/tasks.ts";
import { workLedger } from "../ledger.ts";
import { requireChange } from "../override.ts";
import { type RoundDetails, taskName } from "../rounds.ts";
import {
  type Check,
  type Checklist,
  driftCheck,
  type GateDecision,
  gateDecision,
  REVIEW_AGAIN,
  someOf,
} from "./checklist.ts";
import { type Consensus, findConsensus } from "./consensus.ts";
import { type Receipt, revokeReceipt, writeReceipt } from "./receipt.ts";
import { checkTests, type TestCheck } from "./tests.ts";

export interface GateRequest {
  taskId?: string;
  test?: string;
  inPlace: boolean;
}

export interface GateResult
  extends Pick<Receipt, "tree" | "base" | "round" | "self_review" | "dismissals" | "override" | "unreviewed"> {
  decision: GateDecision;
  run: string;
  dir: string;
  task_id: string;
  reviewed: string;
  checklist: Checklist & { tests: TestCheck };
  blockers: KnownIssue[];
  stale_files: string[];
  receipt: Receipt | null;
  notes: string[];
}

function categoryCheck(category: Category, { review, blockers }: Consensus, overridden: boolean): Check {
  if (!review || review.mode === "minor-bug") {
    return { status: review || overridden ? "pass" : "unknown", detail: "not reviewed" };
  }
  const filedUnder = review.issues.filter(
    (issue) =>
      isLive(issue) &&
      issue.findings.some(({ agent, index }) => review.per_agent[agent]?.findings[index]?.category === category),
  );
  const all = [...filedUnder, ...blockers.filter((issue) => issue.category === category)];
  return driftCheck([...new Map(all.map((issue) => [issue.id, issue])).values()], overridden);
}

function dismissalsIn({ view }: Subject, { review }: Consensus, dismissals: Dismissal[]): Receipt["dismissals"] {
  const touches = ({ id, file_path }: Dismissal): boolean =>
    file_path === null ||
    view.files.some(({ path }) => path === file_path) ||
    Boolean(review?.issues.some((issue) => issue.id === id));
  return dismissals.filter(touches).map(({ id, severity, file_path, statements, reason }) => ({
    id,
    severity,
    file_path,
    claim: statements[0]?.claim ?? "",
    reason,
  }));
}

/** Decides from facts whether the code as it is now may be merged. It never merges, commits or pushes. */
export async function gate(session: Session, request: GateRequest): Promise<GateResult> {
  const { db } = session;
  const subject = await loadSubject(session, { kind: "since-base" });
  const { repo, change, view, config } = subject;
  requireChange(change);
  const named = taskName(repo, request.taskId);
  const last = lastRound<RoundDetails>(db, repo.id, "code", named, request.taskId ? undefined : repo.branch);
  const carried = carriedIssues(
    workLedger(db, repo, "code", named, () => mapChange(view.files, [])),
    config.dismissals,
  );
  const override = findOverride(db, repo.id, change);
  const run = await session.beginRun({ repo: repo.id, title: named });

  const found = await findConsensus(session, subject, last, carried);
  const { review } = found;
  const history =
    last && review ? ["plan", "code"].flatMap((stage) => roundsOf<RoundDetails>(db, last.task, stage)) : [];
  const isMajorBug = history.some(({ details }) => details.mode === "major-bug");
  const regression = isMajorBug ? history.flatMap(({ details }) => details.failingTest ?? []) : null;
  const tests: TestCheck =
    review || override
      ? await checkTests(session, run, subject, {
          command: request.test ?? config.test,
          subfolder: request.test ? relative(repo.root, realpathSync(session.cwd)) : "",
          inPlace: request.inPlace,
          regression,
        })
      : { status: "unknown", detail: "not run until the code is reviewed" };

  let consensus: Check = override
    ? { status: "pass", detail: `OVERRIDDEN: ${override} (otherwise: ${found.check.detail})` }
    : found.check;
  let stale = found.stale;
  const now = tests.command ? (await snapshotWorktree(repo)).tree : change.tree;
  if (now !== change.tree) {
    stale = await changedPaths(repo, change.tree, now);
    consensus = {
      status: "unknown",
      detail: `stale: ${someOf(stale)} changed while the tests ran`,
      next: REVIEW_AGAIN,
    };
  }
  const principles = categoryCheck("principles", found, override !== null);
  const checklist = {
    principles,
    architecture: categoryCheck("architecture", found, override !== null),
    tests,
    consensus,
  };
  const decision = gateDecision(checklist);

  const task = review?.task_id ?? named;
  const facts = {
    ...{
      tree: change.tree,
      base: change.baseCommit,
      round: review?.round ?? null,
      self_review: review?.self_review ?? false,
    },
    ...{ dismissals: dismissalsIn(subject, found, carried.dismissals), override, unreviewed: subject.unreviewed },
  };
  const passers = Object.entries(review?.per_agent ?? {}).filter(([, { vote }]) => vote === "pass");
  const receipt: Receipt | null =
    decision === "pass"
      ? {
          ...{ format: 1, ...facts, task, mode: review?.mode ?? "implement", author: review?.author ?? null },
          lineages: review?.passed_lineages ?? [],
          models: passers.map(([agent, { lineage, model }]) => ({ agent, lineage, model })),
          tests: { command: tests.command ? await masked(tests.command) : null, result: tests.detail },
          created_at: new Date().toISOString(),
        }
      : null;
  if (receipt) {
    await writeReceipt(repo, receipt);
    if (last) endTask(db, last.task);
  }
  if (decision === "fail") await revokeReceipt(repo, facts);
  const { blockers } = found;
  return {
    decision,
    run: run.id,
    dir: run.dir,
    task_id: task,
    reviewed: change.label,
    checklist,
    blockers,
    stale_files: stale,
    ...facts,
    receipt,
    notes: subject.notes,
  };
}
