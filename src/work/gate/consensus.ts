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
import { listRuns, type RunRow, runFolder } from "../../store/runs.ts";
import type { ReviewResult } from "../converge.ts";
import { CONVERGE_FILE, convergeFolder, readRecord } from "../folder.ts";
import type { Quorum } from "../record.ts";
import { type PastRound, roundTitle } from "../rounds.ts";
import { type Check, type ConsensusFacts, consensusCheck, someOf } from "./checklist.ts";
import { unseenText } from "./unseen.ts";

const RUNS_LOOKED_AT = 200;

export interface Consensus {
  check: Check;
  /** The last round, decided again with today's dismissals; null unless it was of exactly this change. */
  review: ReviewResult | null;
  /** All that blocks this code, whichever round raised it. */
  blockers: KnownIssue[];
  /** Changed since the last round. */
  stale: string[];
}

async function configuredLineages(context: Context, { config }: ChangeUnderReview, quorum: Quorum): Promise<number> {
  if (config.lineages !== "auto") return config.lineages;
  const enabled = listAgents(context, config).filter(({ disabled }) => !disabled);
  const agents = await Promise.all(enabled.map((agent) => identify(context, agent)));
  const lineages = agents.map(({ lineage }) => lineage ?? UNKNOWN_LINEAGE);
  return lineagesNeeded("auto", countable(lineages, { author: quorum.author, selfReview: false }).length);
}

/** A review of the task that is under way, or was killed after its last round. It may hold a blocker that is not on record. */
function unfinishedReview({ db }: Context, last: PastRound, task: string): RunRow | undefined {
  const runs = listRuns(db, { repo: last.repo, limit: RUNS_LOOKED_AT });
  const since = runs.find(({ id }) => id === last.run)?.started_at ?? 0;
  return runs.find(
    ({ kind, title, status, started_at }) =>
      kind === "work review" &&
      title.startsWith(roundTitle(task)) &&
      (status === "running" || (status === "dead" && started_at > since)),
  );
}

export async function findConsensus(
  context: Context,
  reviewed: ChangeUnderReview,
  last: PastRound | null,
  carried: Carried,
  again: string,
): Promise<Consensus> {
  const { repo, change } = reviewed;
  const open = openIssues(carried);
  const lacking = (detail: string, stale: string[] = []): Consensus => ({
    check: { status: "unknown", detail, next: again },
    review: null,
    blockers: open,
    stale,
  });

  if (!last) return lacking("this code has not been reviewed in this task or on this branch");
  if (last.tree !== change.tree) {
    const stale = await changedPaths(repo, last.tree, change.tree);
    return lacking(`stale: ${someOf(stale) || "the code"} changed after round ${last.number}`, stale);
  }
  const dir = runFolder(context.paths, last.run);
  if (!existsSync(join(dir, CONVERGE_FILE))) return lacking(`the files of round ${last.number} are gone`);
  const record = await readRecord(dir);
  if (record.base_tree !== change.baseTree) {
    return lacking(`round ${last.number} covered ${record.reviewed}, which is not everything since the merge base`);
  }

  const review = await convergeFolder(dir, { ...record, dismissals: carried.dismissals });
  const all = [...review.issues.filter(({ blocking }) => blocking), ...open];
  const blockers = [...new Map(all.map((issue) => [issue.id, issue])).values()];
  // A reviewer whose pack was cut has no vote, so a cut matters only when the votes fall short.
  const leftOut = record.unreviewed.filter(({ reason }) => reason !== "truncated" || review.decision !== "agree");
  const facts: ConsensusFacts = {
    mode: record.mode,
    round: record.round,
    decision: review.decision,
    selfReview: review.self_review,
    blockers: blockers.map(({ id }) => id),
    passed: review.passed_lineages,
    needed: await configuredLineages(context, reviewed, record.quorum),
    unseen: await unseenText(
      reviewed,
      leftOut.map(({ path }) => path),
    ),
  };
  const check = consensusCheck(facts, again);
  const unfinished = check.status === "pass" && unfinishedReview(context, last, record.task_id);
  if (!unfinished) return { check, review, blockers, stale: [] };
  const next = unfinished.status === "running" ? `godmode runs wait ${unfinished.id}` : again;
  return {
    check: { status: "unknown", detail: `review ${unfinished.id} has not finished`, next },
    review,
    blockers,
    stale: [],
  };
}
