import type { Database } from "bun:sqlite";
import { type Context, startRun } from "../../panel/run.ts";
import { UNKNOWN_LINEAGE } from "../../panel/seating.ts";
import { changedPaths } from "../../repo/diff.ts";
import { currentSubfolder } from "../../repo/open.ts";
import { snapshotWorktree } from "../../repo/snapshot.ts";
import { type ChangeUnderReview, loadChange } from "../../review/change.ts";
import { isLive, type KnownIssue } from "../../review/issues/issue.ts";
import { rememberBase } from "../../review/task.ts";
import { findOverride } from "../../store/overrides.ts";
import { endTask, roundsOf, taskOf } from "../../store/tasks.ts";
import { masked } from "../../workspace/credentials.ts";
import { requireChange } from "../override.ts";
import type { RoundDetails } from "../rounds.ts";
import {
  type Check,
  type Checklist,
  driftCheck,
  type GateDecision,
  gateDecision,
  notChecked,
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

type GatedChange = Pick<
  Receipt,
  | "tree"
  | "base"
  | "base_branch"
  | "round"
  | "carried"
  | "missing"
  | "self_review"
  | "dismissals"
  | "override"
  | "unreviewed"
>;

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

/** What reviewers would have needed to judge this category, if the project lacks it. */
function lackingFor(category: "principles" | "architecture", { rules, references }: ChangeUnderReview): string | null {
  if (category === "principles") return rules.length > 0 ? null : "written rules";
  const texts = [...references, ...rules.flatMap(({ path, text }) => [path, text])];
  return texts.some((text) => /architecture/i.test(text)) ? null : "document on its architecture";
}

function categoryCheck(
  category: "principles" | "architecture",
  reviewed: ChangeUnderReview,
  { review, blockers }: Consensus,
  overridden: boolean,
): Check {
  if (!review || Object.values(review.per_agent).every(({ vote }) => vote === "none")) {
    const unread = notChecked("no reviewer has read this code");
    return review?.mode === "minor-bug" || overridden ? unread : { ...unread, status: "unknown" };
  }
  const filedUnder = review.issues.filter(
    (issue) =>
      isLive(issue) &&
      issue.findings.some(({ agent, index }) => review.per_agent[agent]?.findings[index]?.category === category),
  );
  const all = [...filedUnder, ...blockers.filter((issue) => issue.category === category)];
  const issues = [...new Map(all.map((issue) => [issue.id, issue])).values()];
  return driftCheck(issues, overridden, lackingFor(category, reviewed));
}

/** The failing tests that the task's rounds named; null unless it is a major bug. */
function regressionOf(db: Database, { round }: Consensus): TestPlan["regression"] {
  const rounds = round ? ["plan", "code"].flatMap((stage) => roundsOf<RoundDetails>(db, round.task, stage)) : [];
  const isMajorBug = rounds.some(({ details }) => details.mode === "major-bug");
  return isMajorBug ? rounds.flatMap(({ details }) => details.failingTest ?? []) : null;
}

function consensusLine({ check, reviewCommand }: Consensus, override: string | null, edited: string[] | null): Check {
  if (edited) {
    const detail = `stale: ${shortList(edited)} changed while the tests ran`;
    return { status: "unknown", detail, next: reviewCommand };
  }
  if (!override) return check;
  return { status: "pass", checked: false, detail: `OVERRIDDEN: ${override} (otherwise: ${check.detail})` };
}

async function receiptOf(facts: GatedChange, task: string, consensus: Consensus, tests: TestCheck): Promise<Receipt> {
  const { review, lineages, overruled } = consensus;
  const agreeing = Object.entries(review?.per_agent ?? {}).filter(
    ([, { vote, lineage }]) => vote === "pass" && !overruled.includes(lineage ?? UNKNOWN_LINEAGE),
  );
  return {
    format: 1,
    ...facts,
    task,
    mode: review?.mode ?? "implement",
    author: review?.author ?? null,
    lineages,
    overruled,
    models: agreeing.map(([agent, { lineage, model }]) => ({ agent, lineage, model })),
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

  const before = await findConsensus(db, reviewed, request.taskId !== undefined);
  const tests: TestCheck =
    before.review || override
      ? await checkTests(run, reviewed, {
          command: request.test ?? config.test,
          subfolder: request.test ? currentSubfolder(repo) : "",
          inPlace: request.inPlace,
          sandbox: request.sandbox ?? true,
          regression: regressionOf(db, before),
        })
      : { status: "unknown", checked: false, detail: "not run until the code is reviewed" };
  // Tests take time, in which the code can be edited and another review can end.
  const now = tests.command ? (await snapshotWorktree(repo)).tree : change.tree;
  const found = tests.command ? await findConsensus(db, reviewed, request.taskId !== undefined) : before;
  const edited = now === change.tree ? null : await changedPaths(repo, change.tree, now);

  const checklist = {
    principles: categoryCheck("principles", reviewed, found, override !== null),
    architecture: categoryCheck("architecture", reviewed, found, override !== null),
    tests,
    consensus: consensusLine(found, override, edited),
  };
  const decision = gateDecision(checklist);
  const task = found.round ? taskOf(db, found.round).name : named;
  const facts: GatedChange = {
    tree: change.tree,
    base: change.baseCommit,
    base_branch: change.base?.name ?? null,
    round: found.review?.round ?? null,
    carried: found.carried,
    missing: found.missing,
    self_review: found.review?.self_review ?? false,
    dismissals: found.dismissals,
    override,
    unreviewed: found.unreviewed,
  };
  const receipt = decision === "pass" ? await receiptOf(facts, task, found, tests) : null;
  if (receipt) {
    await writeReceipt(repo, receipt);
    if (found.round) endTask(db, found.round.task);
  }
  if (decision === "fail") await revokeReceipt(repo, facts, `gate ${run.id} failed`);
  const isUncommitted = receipt && repo.headTree !== change.tree;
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
