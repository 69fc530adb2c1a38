import { type Context, startRun } from "../../panel/run.ts";
import { changedPaths } from "../../repo/diff.ts";
import { treeOf } from "../../repo/history.ts";
import { branchName, currentSubfolder } from "../../repo/open.ts";
import { snapshotWorktree } from "../../repo/snapshot.ts";
import { type ChangeUnderReview, loadChange } from "../../review/change.ts";
import { masked } from "../../review/documents.ts";
import type { Category } from "../../review/finding.ts";
import { type Dismissal, isLive, type KnownIssue } from "../../review/issues/issue.ts";
import { carriedIssues, workLedger } from "../../review/issues/ledger.ts";
import { rememberBase } from "../../review/task.ts";
import { unreviewedIn } from "../../review/unreviewed.ts";
import { findOverride } from "../../store/overrides.ts";
import { endTask, lastRound, openTasks, roundsOf } from "../../store/tasks.ts";
import { requireChange } from "../override.ts";
import type { PastRound, RoundDetails } from "../rounds.ts";
import {
  type Check,
  type Checklist,
  driftCheck,
  type GateDecision,
  gateDecision,
  reviewCommandFor,
  shortList,
} from "./checklist.ts";
import { type Consensus, findConsensus } from "./consensus.ts";
import { type Receipt, revokeReceipt, writeReceipt } from "./receipt.ts";
import { checkTests, type TestCheck, type TestPlan } from "./tests.ts";

const COMMIT_FIRST = "What passed is not committed yet. Commit all of it, new files too, before you merge.";

export interface GateRequest {
  taskId?: string;
  base?: string;
  test?: string;
  inPlace: boolean;
  /** False keeps the copy at a path of its own. */
  sandbox?: boolean;
}

type GatedChange = Pick<Receipt, "tree" | "base" | "round" | "self_review" | "dismissals" | "override" | "unreviewed">;

interface ReviewState extends Consensus {
  last: PastRound | null;
  dismissals: Dismissal[];
  /** The command for the next round. */
  reviewCommand: string;
}

export interface GateResult extends GatedChange {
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
  if (!review || Object.values(review.per_agent).every(({ vote }) => vote === "none")) {
    return { status: review?.mode === "minor-bug" || overridden ? "pass" : "unknown", detail: "not reviewed" };
  }
  const filedUnder = review.issues.filter(
    (issue) =>
      isLive(issue) &&
      issue.findings.some(({ agent, index }) => review.per_agent[agent]?.findings[index]?.category === category),
  );
  const all = [...filedUnder, ...blockers.filter((issue) => issue.category === category)];
  return driftCheck([...new Map(all.map((issue) => [issue.id, issue])).values()], overridden);
}

function dismissalsIn({ view }: ChangeUnderReview, { review, dismissals }: ReviewState): Receipt["dismissals"] {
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

/** What is on record about the review of this change. */
async function readReviewState(
  context: Context,
  reviewed: ChangeUnderReview,
  taskId: string | undefined,
): Promise<ReviewState> {
  const { db } = context;
  const { repo, view, config } = reviewed;
  const named = reviewed.task.name;
  const last = lastRound<RoundDetails>(db, repo.id, "code", named, taskId ? undefined : repo.branch);
  const ledger = workLedger(db, repo, "code", reviewed.task, view.files);
  const carried = carriedIssues(ledger, config.dismissals);
  const task = openTasks(db, repo.id).find(({ id }) => id === last?.task)?.name ?? named;
  const reviewCommand = reviewCommandFor(task, branchName(repo));
  return {
    ...(await findConsensus(context, reviewed, last, carried, reviewCommand)),
    last,
    dismissals: carried.dismissals,
    reviewCommand,
  };
}

/** The failing tests that the task's rounds named; null unless it is a major bug. */
function regressionOf({ db }: Context, { last, review }: ReviewState): TestPlan["regression"] {
  const rounds =
    last && review ? ["plan", "code"].flatMap((stage) => roundsOf<RoundDetails>(db, last.task, stage)) : [];
  const isMajorBug = rounds.some(({ details }) => details.mode === "major-bug");
  return isMajorBug ? rounds.flatMap(({ details }) => details.failingTest ?? []) : null;
}

function consensusLine({ check, reviewCommand }: ReviewState, override: string | null, edited: string[] | null): Check {
  if (edited) {
    return {
      status: "unknown",
      detail: `stale: ${shortList(edited)} changed while the tests ran`,
      next: reviewCommand,
    };
  }
  return override ? { status: "pass", detail: `OVERRIDDEN: ${override} (otherwise: ${check.detail})` } : check;
}

async function receiptOf(facts: GatedChange, task: string, { review }: Consensus, tests: TestCheck): Promise<Receipt> {
  const passing = Object.entries(review?.per_agent ?? {}).filter(([, { vote }]) => vote === "pass");
  return {
    format: 1,
    ...facts,
    task,
    mode: review?.mode ?? "implement",
    author: review?.author ?? null,
    lineages: review?.passed_lineages ?? [],
    models: passing.map(([agent, { lineage, model }]) => ({ agent, lineage, model })),
    tests: {
      command: tests.command ? await masked(tests.command) : null,
      result: tests.detail,
      sandbox: tests.sandbox,
    },
    created_at: new Date().toISOString(),
  };
}

/** Decides from facts whether the code as it is now may be merged. It never merges, commits or pushes. */
export async function gate(context: Context, request: GateRequest): Promise<GateResult> {
  const { db } = context;
  const reviewed = await loadChange(context, { kind: "since-base", base: request.base }, request.taskId);
  const { repo, change, config } = reviewed;
  requireChange(change);
  const named = reviewed.task.name;
  rememberBase(db, reviewed);
  const override = findOverride(db, repo.id, change);
  const run = await startRun(context, { config, repo: repo.id, title: named, branch: repo.branch });

  const before = await readReviewState(context, reviewed, request.taskId);
  const tests: TestCheck =
    before.review || override
      ? await checkTests(run, reviewed, {
          command: request.test ?? config.test,
          subfolder: request.test ? currentSubfolder(repo) : "",
          inPlace: request.inPlace,
          sandbox: request.sandbox ?? true,
          regression: regressionOf(context, before),
        })
      : { status: "unknown", detail: "not run until the code is reviewed" };
  // Tests take time, in which the code can be edited and another review can end.
  const now = tests.command ? (await snapshotWorktree(repo)).tree : change.tree;
  const found = tests.command ? await readReviewState(context, reviewed, request.taskId) : before;
  const edited = now === change.tree ? null : await changedPaths(repo, change.tree, now);

  const checklist = {
    principles: categoryCheck("principles", found, override !== null),
    architecture: categoryCheck("architecture", found, override !== null),
    tests,
    consensus: consensusLine(found, override, edited),
  };
  const decision = gateDecision(checklist);
  const task = found.review?.task_id ?? named;
  const facts: GatedChange = {
    tree: change.tree,
    base: change.baseCommit,
    round: found.review?.round ?? null,
    self_review: found.review?.self_review ?? false,
    dismissals: dismissalsIn(reviewed, found),
    override,
    unreviewed: unreviewedIn(reviewed, found.dismissals),
  };
  const receipt = decision === "pass" ? await receiptOf(facts, task, found, tests) : null;
  if (receipt) {
    await writeReceipt(repo, receipt);
    if (found.last) endTask(db, found.last.task);
  }
  if (decision === "fail") await revokeReceipt(repo, facts);
  const isUncommitted = receipt && repo.head && (await treeOf(repo, repo.head)) !== change.tree;
  return {
    decision,
    run: run.id,
    dir: run.dir,
    task_id: task,
    reviewed: change.label,
    checklist,
    blockers: found.blockers,
    stale_files: edited ?? found.stale,
    ...facts,
    receipt,
    notes: isUncommitted ? [...reviewed.notes, COMMIT_FIRST] : reviewed.notes,
  };
}
