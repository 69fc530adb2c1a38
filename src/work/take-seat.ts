import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { reported } from "../agents/failure.ts";
import type { Run } from "../panel/run.ts";
import type { Candidate, Seat } from "../panel/seating.ts";
import { askReviewer, type Review } from "../review/ask.ts";
import type { CheckedReply } from "../review/checked-reply.ts";
import { isSameCode, type Pass, passOf, settledIn } from "./carry.ts";
import { readReplyFiles } from "./folder.ts";
import type { PreparedRound } from "./prepare.ts";
import type { Reviewer } from "./record.ts";

import type { ReviewPlan } from "./review-plan.ts";

/** What one agent's part in a round comes to, whether it was asked or not. */
export interface TakenSeat {
  agent: Candidate;
  reviewer: Reviewer;
  reply: CheckedReply | null;
}

function reviewerOf({ answer, parts, unfinished, nextSteps }: Review, { seated, remainders }: ReviewPlan): Reviewer {
  const { agent, seat, lineage, model, failure, usage, milliseconds, touched, reused } = answer;
  const { pass, pack } = remainders.byAgent.get(agent) ?? {};
  const buildsOn = pack && pass;
  return {
    agent: agent.name,
    seat,
    lineage,
    model,
    milliseconds,
    touched,
    reused,
    inherits: seated.inherits(seat),
    files: [...parts.flatMap(({ files }) => files), ...unfinished],
    parts,
    unfinished,
    earlier_pass: buildsOn && passOf(buildsOn, "new"),
    truncated: false,
    failure: reported(failure),
    next_steps: nextSteps,
    usage: usage && { ...usage },
  };
}

/** Puts the reply of an earlier pass into this run's folder, so that the round is decided from that folder alone. */
function reuseReply(run: Run, { reviewed }: PreparedRound, pass: Pass): Reviewer {
  const { reviewer, dir, state } = pass;
  for (const file of reviewer.files) copyFileSync(join(dir, file), join(run.dir, file));
  run.progress.seat({ label: reviewer.agent, lineage: reviewer.lineage, state: "reused" });
  const earlier_pass = isSameCode(state, reviewed.change) ? reviewer.earlier_pass : passOf(pass, "nothing");
  return { ...reviewer, earlier_pass, reused: true, usage: null, milliseconds: 0, touched: [] };
}

/** A seat whose lineage has nothing left to read is not asked. */
export async function takeSeat(run: Run, prepared: PreparedRound, plan: ReviewPlan, seat: Seat): Promise<TakenSeat[]> {
  const { seated, question, remainders } = plan;
  const settled = settledIn(seat, remainders);
  if (!settled) {
    const reviews = await askReviewer(run, seat, question, seated.spares);
    return reviews.map((one) => ({ agent: one.answer.agent, reviewer: reviewerOf(one, plan), reply: one.reply }));
  }
  const reviewer = {
    ...reuseReply(run, prepared, settled.pass),
    seat: seat.name,
    inherits: seated.inherits(seat.name),
  };
  return [{ agent: settled.agent, reviewer, reply: await readReplyFiles(run.dir, reviewer, question.sources) }];
}
