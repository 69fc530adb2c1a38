import type { Database } from "bun:sqlite";
import { identify, listAgents } from "../../agents/roster.ts";
import { countable, lineagesNeeded, UNKNOWN_LINEAGE } from "../../panel/seating.ts";
import { branchName } from "../../repo/open.ts";
import type { ChangeUnderReview } from "../../review/change.ts";
import type { KnownIssue } from "../../review/issues/issue.ts";
import { carriedIssues, workLedger } from "../../review/issues/ledger.ts";
import { openIssues } from "../../review/pack/history.ts";
import { newSince } from "../../review/since.ts";
import { type Unreviewed, unreviewedIn, unseenPaths } from "../../review/unreviewed.ts";
import { unfinishedReview } from "../../store/runs.ts";
import { lastRound, latestRounds, taskOf } from "../../store/tasks.ts";
import { shellWords } from "../../system/shell-words.ts";
import type { ReviewResult } from "../converge.ts";
import { convergeFolder, readRound, type StoredRound } from "../folder.ts";
import type { PastRound, RoundDetails } from "../rounds.ts";
import { type Check, notChecked, shortList } from "./checklist.ts";
import { dismissalsInChange } from "./dismissals.ts";
import type { Receipt } from "./receipt.ts";

/** How many of the repository's latest tasks may hold the review of a branch that was renamed or squashed. */
const TASKS_LOOKED_AT = 20;

type Panel = Pick<Receipt, "lineages" | "overruled" | "missing">;

/** What is on record about the review of a change. */
export interface Consensus extends Panel, Pick<Receipt, "carried" | "dismissals"> {
  check: Check;
  /** The round that covers this change, and its result under today's dismissals. Null if none does. */
  round: PastRound | null;
  review: ReviewResult | null;
  /** All that blocks this code, whichever round raised it. */
  blockers: KnownIssue[];
  /** Changed since the last round. */
  stale: string[];
  unreviewed: Unreviewed[];
  /** The command for the next round. Without its id, a named task would be left for a new one. */
  reviewCommand: string;
}

interface Uncovered {
  why: string;
  stale: string[];
}

/** The round, if its review covers the change as it is now: the same code, or that code on a newer base. */
async function covering(reviewed: ChangeUnderReview, round: PastRound): Promise<StoredRound | Uncovered> {
  const { repo, change, config } = reviewed;
  const stored = await readRound(repo.machine.paths, round);
  if (!stored) return { why: `the files of round ${round.number} are gone`, stale: [] };
  const { record, state } = stored;
  const since = await newSince(reviewed, state);
  if ("lapsed" in since) return { why: `stale: since round ${round.number}, ${since.lapsed}`, stale: [] };
  if (!config.carry && record.reviewers.some(({ earlier_pass: pass }) => pass && pass.base_tree !== change.baseTree))
    return { why: `stale: round ${round.number} rests on a review from another base, and "carry" is false`, stale: [] };

  const stale = since.paths;
  if (stale.length === 0) return stored;
  if (state.tree !== change.tree)
    return { why: `stale: ${shortList(stale)} changed after round ${round.number}`, stale };
  const cause = `round ${round.number} covered ${record.reviewed}, which is not everything since the merge base`;
  const why = `no reviewer saw the changes to ${shortList(stale)}`;
  return { why: state.baseTree === change.baseTree ? why : `${cause}: ${why}`, stale };
}

/** The task's own last round or, unless the task was named, that of any recent one about the same files. */
async function findCovering(
  db: Database,
  reviewed: ChangeUnderReview,
  own: PastRound | null,
  isNamed: boolean,
): Promise<StoredRound | Uncovered> {
  const unreviewed = { why: "this code has not been reviewed in this task or on this branch", stale: [] };
  const found = own ? await covering(reviewed, own) : unreviewed;
  if ("record" in found || isNamed) return found;
  const paths = reviewed.view.files.map(({ path }) => path);
  for (const round of latestRounds<RoundDetails>(db, reviewed.repo.id, "code", TASKS_LOOKED_AT)) {
    if (round.run === own?.run || !Bun.deepEquals(round.details.paths, paths)) continue;
    const other = await covering(reviewed, round);
    if ("record" in other) return other;
  }
  return found;
}

/** By today's config, whatever flags the review was given: how many lineages must pass, and which cannot be asked. */
async function quorumToday(
  { repo, config }: ChangeUnderReview,
  author: string | null,
): Promise<{ needed: number; disabled: string[] }> {
  const agents = await Promise.all(listAgents(repo.machine, config).map((agent) => identify(repo.machine, agent)));
  const lineagesOf = (some: typeof agents): string[] => some.map(({ lineage }) => lineage ?? UNKNOWN_LINEAGE);
  const rule = { author, selfReview: false };
  const enabled = countable(lineagesOf(agents.filter(({ disabled }) => !disabled)), rule);
  const all = countable(lineagesOf(agents), rule);
  const needed = lineagesNeeded(config.lineages, enabled.length);
  // One that is disabled for good is missed only if the panel would have been larger with it.
  const isSmaller = needed < lineagesNeeded(config.lineages, all.length);
  const missed = lineagesOf(agents.filter(({ name }) => isSmaller || config.agents[name]?.disabled_until));
  return { needed, disabled: all.filter((lineage) => missed.includes(lineage) && !enabled.includes(lineage)) };
}

function panelOf(review: ReviewResult, overruledBefore: string[], disabled: string[]): Panel {
  const passed = review.passed_lineages;
  const overruledNow = Object.values(review.per_agent).flatMap(({ overruled, lineage }) =>
    overruled ? (lineage ?? UNKNOWN_LINEAGE) : [],
  );
  const overruled = passed.filter((lineage) => [...overruledBefore, ...overruledNow].includes(lineage));
  const absent = new Set([...review.missing_lineages, ...disabled]);
  return {
    lineages: passed.filter((lineage) => !overruled.includes(lineage)),
    overruled,
    missing: [...absent].filter(
      (lineage) => !passed.includes(lineage) && !review.disagreeing_lineages.includes(lineage),
    ),
  };
}

/** The round that read this change on another base, if nobody has read it on this one. */
function carriedFrom({ record, state }: StoredRound, { change }: ChangeUnderReview): Receipt["carried"] {
  const unasked = record.reviewers.flatMap(({ earlier_pass: pass }) => (pass?.read === "nothing" ? pass : []));
  const [earlier] = unasked.length === record.reviewers.length ? unasked : [];
  const { run, round, tree } = earlier ?? record;
  return tree !== change.tree || state.baseTree !== change.baseTree ? { run, round, tree } : null;
}

function agreementText(
  review: ReviewResult,
  { lineages, overruled, missing, carried }: Omit<Consensus, "check">,
): string {
  const round = carried ? `round ${carried.round}` : `round ${review.round}`;
  return [
    lineages.length > 0 ? `agreed in ${round} by ${lineages.join(", ")}` : `nobody agreed in ${round}`,
    review.self_review && " (SELF-REVIEW)",
    overruled.length > 0 && `; the blockers of ${overruled.join(", ")} were dismissed`,
    missing.length > 0 && `; without ${missing.join(", ")}`,
    carried && `; carried from tree ${carried.tree.slice(0, 12)}`,
  ]
    .filter(Boolean)
    .join("");
}

function consensusCheck(review: ReviewResult, facts: Omit<Consensus, "check">, needed: number): Check {
  const { mode, round, decision, passed_lineages: passed } = review;
  const { blockers, reviewCommand } = facts;
  if (blockers.length > 0 || decision === "disagree") {
    const detail = `blocked after round ${round} by ${shortList(blockers.map(({ id }) => id))}`;
    return { status: "fail", detail, next: `Fix or dismiss them, then: ${reviewCommand}` };
  }
  const unseen = unseenPaths(facts.unreviewed);
  if (unseen.length > 0) {
    const next = 'Ignore, exclude or dismiss each (godmode work dismiss PATH --reason "why"), which costs no turn.';
    return { status: "unknown", detail: `no reviewer saw the changes to ${shortList(unseen)}`, next };
  }
  if (mode === "minor-bug") return notChecked("MINOR BUG: no model was asked");
  if (decision !== "agree" || passed.length < needed) {
    const detail = `round ${round} is not enough: ${passed.length} of ${needed} lineages passed`;
    const cause = decision === "agree" ? "Without --agents or --lineages" : "Once every seat has an agent that works";
    return { status: "unknown", detail, next: `${cause}: ${reviewCommand}` };
  }
  return { status: "pass", detail: agreementText(review, facts) };
}

/** Asks no model. With `isNamed`, only the task's own rounds count, and not those of other tasks on its branch. */
export async function findConsensus(db: Database, reviewed: ChangeUnderReview, isNamed: boolean): Promise<Consensus> {
  const { repo, task, config } = reviewed;
  const ledger = workLedger(db, repo, "code", task, reviewed.view.files);
  const issues = carriedIssues(ledger, config.dismissals);
  const own = lastRound<RoundDetails>(db, repo.id, "code", task.name, isNamed ? undefined : task.branch);
  const found = await findCovering(db, reviewed, own, isNamed);
  const unreviewed = unreviewedIn(reviewed, issues.dismissals);
  const stored = "record" in found ? found : null;
  const review =
    stored && (await convergeFolder(stored.dir, { ...stored.record, unreviewed, dismissals: issues.dismissals }));

  const taskId = own ? taskOf(db, own).name : task.name;
  const named = taskId === (task.branch ?? branchName(repo)) ? [] : ["--task-id", taskId];
  const blocking = [...(review?.issues.filter((issue) => issue.blocking) ?? []), ...openIssues(issues)];
  const { dismissals, overruled } = dismissalsInChange(reviewed, ledger, issues.dismissals, review);
  const today = review && (await quorumToday(reviewed, review.author));
  const facts = {
    round: stored?.round ?? null,
    review,
    blockers: [...new Map(blocking.map((issue) => [issue.id, issue])).values()],
    stale: "stale" in found ? found.stale : [],
    unreviewed,
    dismissals,
    carried: stored && carriedFrom(stored, reviewed),
    reviewCommand: shellWords(["godmode", "work", "review", ...named]),
    ...(today ? panelOf(review, overruled, today.disabled) : { lineages: [], overruled: [], missing: [] }),
  };
  const undecided = (detail: string, next = facts.reviewCommand): Consensus => ({
    ...facts,
    check: { status: "unknown", detail, next },
  });
  if (!review || !today) return undecided((found as Uncovered).why);

  const check = consensusCheck(review, facts, today.needed);
  // Such a review may hold a blocker that is not on record.
  const unfinished = [review.task_id, task.name]
    .map((name) => unfinishedReview(db, repo.id, name, review.run))
    .find(Boolean);
  if (check.status !== "pass" || !unfinished) return { ...facts, check };
  const wait = unfinished.status === "running" ? `godmode runs wait ${unfinished.id}` : undefined;
  return undecided(`review ${unfinished.id} has not finished`, wait);
}
