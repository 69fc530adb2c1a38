import type { Context } from "../panel/run.ts";
import type { Candidate } from "../panel/seating.ts";
import { type Spend, spendOf } from "../review/budget.ts";
import type { PackContent } from "../review/pack/build.ts";
import type { ReviewQuestion } from "../review/question.ts";
import { type LiveSources, liveSources } from "../review/sources.ts";
import { findRemainders, NO_REMAINDERS, type Remainders, settledIn } from "./carry.ts";
import { type Seated, seatReviewers } from "./lineup.ts";
import { emptyPanel } from "./minor-bug.ts";
import type { PreparedRound } from "./prepare.ts";
import type { PanelRequest } from "./request.ts";

export interface ReviewPlan {
  seated: Seated;
  question: ReviewQuestion & { sources: LiveSources };
  remainders: Remainders;
  /** The most that any seat is to read. */
  pack: PackContent;
  spend: Spend[];
}

/** Who would be asked what, and what that would take. It calls nobody. */
export async function planReview(
  context: Context,
  prepared: PreparedRound,
  options: PanelRequest,
): Promise<ReviewPlan> {
  const { reviewed } = prepared;
  const seated =
    prepared.mode === "minor-bug" ? emptyPanel(reviewed.view.files) : await seatReviewers(context, prepared, options);
  const remainders = options.fresh ? NO_REMAINDERS : await findRemainders(context.db, prepared, seated);
  const narrowedPack = (agent: Candidate): PackContent | undefined => remainders.byAgent.get(agent)?.pack;
  const edits = [...remainders.byAgent.values()].flatMap(({ pack }) => pack?.files ?? []);
  const question: ReviewPlan["question"] = {
    reviewed,
    sources: liveSources(reviewed.view, prepared.documents, edits),
    role: "review",
    endsIn: "verdict",
    pack: prepared.pack,
    narrowedPack,
    cacheKey: prepared.inputs,
    fresh: options.fresh,
    conversation: prepared.taskId,
  };
  const planning = { ...context, config: reviewed.config };
  const spares = seated.spares.flatMap(({ agents }) => agents);
  const spend = seated.seats.flatMap((seat) => {
    const { agent } = settledIn(seat, remainders) ?? {};
    if (!agent) return spendOf(planning, question, [...seat.agents, ...spares]);
    return [{ agent: agent.name, lineage: agent.lineage, turns: 0, estimated_tokens: 0 }];
  });
  const packs = seated.seats
    .filter((seat) => !settledIn(seat, remainders))
    .map(({ agents: [first] }) => (first && narrowedPack(first)) ?? prepared.pack);
  const [largest = prepared.pack] = packs.sort((a, b) => b.files.length - a.files.length);
  return { seated, question, remainders, pack: packs.includes(prepared.pack) ? prepared.pack : largest, spend };
}
