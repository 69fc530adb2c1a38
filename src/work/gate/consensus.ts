import { existsSync } from "node:fs";
import { join } from "node:path";
import { identify, listAgents } from "../../agents/roster.ts";
import type { Context } from "../../panel/run.ts";
import { countable, lineagesNeeded, UNKNOWN_LINEAGE } from "../../panel/seating.ts";
import { changedPaths } from "../../repo/diff.ts";
import type { ChangeUnderReview } from "../../review/change.ts";
import type { KnownIssue } from "../../review/issues/issue.ts";
import type { Carried } from "../../review/issues/ledger.ts";
import { openIssues } from "../../review/pack/history.ts";
import { missedPaths, unreviewedIn, unseenPaths } from "../../review/unreviewed.ts";
import { runFolder, unfinishedReview } from "../../store/runs.ts";
import type { ReviewResult } from "../converge.ts";
import { CONVERGE_FILE, convergeFolder, readRecord } from "../folder.ts";
import type { Quorum } from "../record.ts";
import type { PastRound } from "../rounds.ts";
import { type Check, shortList } from "./checklist.ts";

export interface Consensus {
  check: Check;
  /** The last round, decided again with today's dismissals; null unless it was of exactly this change. */
  review: ReviewResult | null;
  /** All that blocks this code, whichever round raised it. */
  blockers: KnownIssue[];
  /** Changed since the last round. */
  stale: string[];
}

/** What is known about the review of the code as it is now. */
interface ConsensusFacts {
  mode: string;
  round: number;
  blockers: string[];
  decision: "agree" | "disagree" | "incomplete";
  passed: string[];
  /** From config, whatever flags the review was given. */
  needed: number;
  /** Files that no reviewer can be shown, and that are not waived. */
  unseen: string[];
  /** Files that can be shown today, but were not in that round. */
  missed: string[];
  selfReview: boolean;
}

function consensusCheck(facts: ConsensusFacts, reviewCommand: string): Check {
  const { mode, round, blockers, decision, passed, needed, unseen, missed, selfReview } = facts;
  if (blockers.length > 0 || decision === "disagree") {
    const next = `Fix or dismiss them, then: ${reviewCommand}`;
    return { status: "fail", detail: `blocked after round ${round} by ${shortList(blockers)}`, next };
  }
  if (unseen.length > 0 || missed.length > 0) {
    const waive = 'Ignore, exclude or dismiss each (godmode work dismiss PATH --reason "why"), which costs no turn.';
    const detail = `no reviewer saw the changes to ${shortList([...unseen, ...missed])}`;
    return { status: "unknown", detail, next: unseen.length > 0 ? waive : reviewCommand };
  }
  if (mode === "minor-bug") return { status: "pass", detail: "MINOR BUG: no model was asked" };
  if (decision !== "agree" || passed.length < needed) {
    const detail = `round ${round} is not enough: ${passed.length} of ${needed} lineages passed`;
    const cause = decision === "agree" ? "Without --agents or --lineages" : "Once every seat has an agent that works";
    return { status: "unknown", detail, next: `${cause}: ${reviewCommand}` };
  }
  return {
    status: "pass",
    detail: `agreed in round ${round} by ${passed.join(", ")}${selfReview ? " (SELF-REVIEW)" : ""}`,
  };
}

async function configuredLineages(context: Context, { config }: ChangeUnderReview, quorum: Quorum): Promise<number> {
  if (config.lineages !== "auto") return config.lineages;
  const enabled = listAgents(context, config).filter(({ disabled }) => !disabled);
  const agents = await Promise.all(enabled.map((agent) => identify(context, agent)));
  const lineages = agents.map(({ lineage }) => lineage ?? UNKNOWN_LINEAGE);
  return lineagesNeeded("auto", countable(lineages, { author: quorum.author, selfReview: false }).length);
}

export async function findConsensus(
  context: Context,
  reviewed: ChangeUnderReview,
  last: PastRound | null,
  carried: Carried,
  reviewCommand: string,
): Promise<Consensus> {
  const { repo, change } = reviewed;
  const open = openIssues(carried);
  const undecided = (detail: string, stale: string[] = []): Consensus => ({
    check: { status: "unknown", detail, next: reviewCommand },
    review: null,
    blockers: open,
    stale,
  });

  if (!last) return undecided("this code has not been reviewed in this task or on this branch");
  if (last.tree !== change.tree) {
    const stale = await changedPaths(repo, last.tree, change.tree);
    return undecided(`stale: ${shortList(stale) || "the code"} changed after round ${last.number}`, stale);
  }
  const dir = runFolder(context.paths, last.run);
  if (!existsSync(join(dir, CONVERGE_FILE))) return undecided(`the files of round ${last.number} are gone`);
  const record = await readRecord(dir);
  if (record.base_tree !== change.baseTree) {
    return undecided(`round ${last.number} covered ${record.reviewed}, which is not everything since the merge base`);
  }

  const unreviewed = unreviewedIn(reviewed, carried.dismissals);
  const review = await convergeFolder(dir, { ...record, unreviewed, dismissals: carried.dismissals });
  const all = [...review.issues.filter(({ blocking }) => blocking), ...open];
  const blockers = [...new Map(all.map((issue) => [issue.id, issue])).values()];
  const facts: ConsensusFacts = {
    mode: record.mode,
    round: record.round,
    decision: review.decision,
    selfReview: review.self_review,
    blockers: blockers.map(({ id }) => id),
    passed: review.passed_lineages,
    needed: await configuredLineages(context, reviewed, record.quorum),
    unseen: unseenPaths(unreviewed),
    missed: missedPaths(reviewed.view.files, record.unreviewed),
  };
  const check = consensusCheck(facts, reviewCommand);
  // Such a review may hold a blocker that is not on record.
  const unfinished = check.status === "pass" && unfinishedReview(context.db, repo.id, record.task_id, last.run);
  if (!unfinished) return { check, review, blockers, stale: [] };
  const next = unfinished.status === "running" ? `godmode runs wait ${unfinished.id}` : reviewCommand;
  return {
    check: { status: "unknown", detail: `review ${unfinished.id} has not finished`, next },
    review,
    blockers,
    stale: [],
  };
}
