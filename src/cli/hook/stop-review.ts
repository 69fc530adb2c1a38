import type { Database } from "bun:sqlite";
import { runReview } from "../../commands/review.ts";
import type { Found } from "../../hosts/stop.ts";
import type { ResolvedChange, Target } from "../../repo/change.ts";
import type { Repo } from "../../repo/open.ts";
import { blockersForModel, consensusForUser } from "../../report/hook.ts";
import { describeChange } from "../../review/change.ts";
import type { KnownIssue } from "../../review/issues/issue.ts";
import type { Task } from "../../review/task.ts";
import { unfinishedReview } from "../../store/runs.ts";
import { findOpenTask, lastRound, taskOf } from "../../store/tasks.ts";
import { type Consensus, findConsensus } from "../../work/gate/consensus.ts";
import { MAX_DISAGREEMENTS } from "../../work/rounds.ts";
import { askingCommand } from "../asking.ts";
import type { App, Output } from "../command.ts";
import { detach, runningIn } from "../detach.ts";
import { waitForRun } from "../runs/follow.ts";
import { PANEL_FLAGS, panelRequest } from "../work/review-flags.ts";
import { reviewOutput } from "../work/review-output.ts";

export interface StopOptions {
  deadline: number;
  author?: string | null;
}

export interface Finding {
  found: Found;
  /** For the user. */
  text?: string;
  /** The blockers, for the host's model. */
  handover?: string;
}

/** The hook's detached copy, which outlives it if it must. Its stdin names the task and its target. */
export const automaticReview = askingCommand({
  kind: "work review",
  examples: [],
  args: PANEL_FLAGS,
  async run({ app, args, context }) {
    const { taskId, target }: { taskId: string; target: Target } = await Bun.stdin.json();
    const request = { target, mode: "implement", task: "", context: "" } as const;
    const result = await runReview(
      context,
      { ...request, taskId, extraFiles: [], automatic: true },
      panelRequest(args),
    );
    return reviewOutput(result, app.style);
  },
});

export interface Work {
  db: Database;
  repo: Repo;
  target: Target;
  task: Task;
  change: ResolvedChange;
}

/** A task that was named with `--task-id` on this branch holds the passes and the intent to go on from. */
function taskInHand({ db, repo, task }: Work): string {
  const last = task.branch && lastRound(db, repo.id, "code", task.name, task.branch);
  return (last && findOpenTask(db, repo.id, taskOf(db, last).name)?.name) || task.name;
}

/** A blocker stays open while its raisers cannot answer. The model may well have mended it, so that is an outage. */
function isUpheld({ fingerprint, holders }: KnownIssue, { review }: Consensus): boolean {
  return (
    !review || Boolean(fingerprint) || holders.some(({ agent }) => (review.per_agent[agent]?.vote ?? "none") !== "none")
  );
}

function findingOf(consensus: Consensus, found: "blockers" | "late blockers"): Finding {
  const text = consensusForUser(consensus);
  const blockers = consensus.blockers.filter((issue) => issue.verified && isUpheld(issue, consensus));
  // After the user's own rounds have run out, the model stops so that the user can choose.
  const isUsersTurn = (consensus.review?.rounds_without_agreement ?? 0) >= MAX_DISAGREEMENTS;
  if (blockers.length === 0 || isUsersTurn) return { found: "no blockers", text };
  return { found, text, handover: blockersForModel(blockers, found === "late blockers") };
}

/** What is on record about this code, once a review of it has ended. Only code that none covers is put to anyone. */
export async function findBlockers(
  app: App,
  work: Work,
  isAwaited: boolean,
  { deadline, author }: StopOptions,
): Promise<Finding> {
  const { db, repo, target, task, change } = work;
  const taskId = taskInHand(work);
  const reviewed = await describeChange(repo, change, task);
  const wait = (run: string): Promise<Output> => waitForRun(app, run, (deadline - Date.now()) / 1000);
  const running = (run: string): Finding => ({ found: "running", text: `To follow it: godmode runs wait ${run}` });

  const underWay = unfinishedReview(db, repo.id, taskId, "");
  // One that was killed is started again below.
  const earlier = underWay && (await wait(underWay.id).catch(() => null));
  if (underWay && earlier && runningIn(earlier)) return running(underWay.id);

  const known = await findConsensus(db, reviewed, false);
  if (known.check.status === "pass" && !isAwaited) return { found: "nothing new" };
  const isPartial = known.review?.decision === "agree" && known.check.status === "unknown";
  if (known.review && !isPartial) return findingOf(known, "blockers");
  // If every review outlasts its stop and the code moves on each time, this is the only way that any is heard.
  const late = findingOf(known, "late blockers");
  if (isAwaited && late.handover) return late;

  app.signal.throwIfAborted();
  const started = await detach(
    app,
    ["hook", "stop", ...(author ? [`--author=${author}`] : [])],
    JSON.stringify({ taskId, target }),
  );
  const run = runningIn(started);
  const ended = run ? await wait(run) : started;
  if (run && runningIn(ended)) return running(run);
  if (ended.failed) return { found: "no blockers", text: `The work was not reviewed. ${ended.text}` };
  return findingOf(await findConsensus(db, reviewed, false), "blockers");
}
