import type { Database } from "bun:sqlite";
import type { Candidate, Seat } from "../panel/seating.ts";
import type { Change } from "../repo/change.ts";
import { castBallot } from "../review/ballot.ts";
import type { CheckedReply } from "../review/checked-reply.ts";
import { isBlocker } from "../review/finding.ts";
import type { KnownIssue } from "../review/issues/issue.ts";
import { NO_NOTES } from "../review/notes.ts";
import type { PackContent } from "../review/pack/build.ts";
import { instruction } from "../review/pack/xml.ts";
import type { ReviewedState } from "../review/since.ts";
import { liveSources } from "../review/sources.ts";
import { unfinishedReview } from "../store/runs.ts";
import { memoized } from "../system/memoized.ts";
import { sum } from "../system/sum.ts";
import { isRead } from "../workspace/coverage.ts";
import type { ShownFile } from "../workspace/view.ts";
import type { ReviewResult } from "./converge.ts";
import { convergeFolder, readReplyFiles, readRound, type StoredRound, unlessDamaged } from "./folder.ts";
import type { Seated } from "./lineup.ts";
import type { PreparedRound } from "./prepare.ts";
import whatIsNew from "./prompts/what-is-new.md" with { type: "text" };
import { builtOnOtherLineage, type EarlierPass, type Reviewer } from "./record.ts";
import { asksNoMore, type PastRound } from "./rounds.ts";

const MAX_PASSES = 3;

export interface Pass extends StoredRound {
  reviewer: Reviewer;
  dismissals: EarlierPass["dismissals"];
}

/** What is left for an agent whose lineage has passed an earlier state of the change. */
export interface Remainder {
  pass: Pass;
  /** Undefined where nothing is left: the reply of that pass is then its reply. */
  pack: PackContent | undefined;
}

export interface Remainders {
  /** An agent that is not here reads it all. */
  byAgent: Map<Candidate, Remainder>;
  notes: string[];
}

export const NO_REMAINDERS: Remainders = { byAgent: new Map(), notes: [] };

export function isSameCode(state: ReviewedState | undefined, { tree, baseTree }: Change): boolean {
  return state?.tree === tree && state.baseTree === baseTree;
}

function isOfLineage(agent: Candidate, reviewer: Reviewer): boolean {
  // Whoever is asked for by name answers in person, and an unknown lineage could be any.
  return agent.named || agent.lineage === null ? reviewer.agent === agent.name : reviewer.lineage === agent.lineage;
}

/** The dismissals that made this a pass. One is let go once its code has left the change, in an edit that is read. */
function dismissalsBehind(
  { agent, earlier_pass }: Reviewer,
  result: ReviewResult,
  files: ShownFile[],
): Pass["dismissals"] {
  const own = result.issues
    .filter((issue) => result.per_agent[agent]?.overruled && issue.status === "dismissed" && isBlocker(issue))
    .filter(
      ({ raised_by, answers }) =>
        raised_by.includes(agent) || answers?.some((said) => said.agent === agent && said.answer === "open"),
    )
    .map(({ id, quote, verified, outside_change }) => ({ id, quote: verified && !outside_change ? quote : null }));
  const all = new Map([...(earlier_pass?.dismissals ?? []), ...own].map((one) => [one.id, one]));
  const isInChange = (line: string): boolean =>
    files.some(({ patch, withheld = patch }) => withheld.includes(line.trim()));
  return [...all.values()].filter(({ quote }) => quote === null || quote.trim().split(/\n+/).some(isInChange));
}

/**
 * Finds a lineage's passes that still stand, by deciding each round again with today's dismissals: the newest on each
 * base, back to one on the present base. A later pass may have been of less, such as only the uncommitted work.
 */
function passFinder({ reviewed, rounds, carried, given }: PreparedRound): (agent: Candidate) => Promise<Pass[]> {
  const stored = memoized((round: PastRound) => readRound(reviewed.repo.machine.paths, round));
  const decided = memoized(({ dir, record }: StoredRound) =>
    unlessDamaged(convergeFolder(dir, { ...record, dismissals: carried.dismissals })),
  );
  // Code that has gone back to an earlier state gets what was said of it then, a block as much as a pass.
  const returnedTo = rounds.findLastIndex(({ details }) => isSameCode(details.state, reviewed.change));
  return async (agent) => {
    const passes: Pass[] = [];
    for (const [at, round] of [...rounds.entries()].reverse()) {
      const earlier = await stored(round);
      if (!earlier || earlier.record.reviewers.some((one) => one.agent === agent.name && builtOnOtherLineage(one)))
        break;
      const own = earlier.record.reviewers.filter((reviewer) => isOfLineage(agent, reviewer));
      if (own.length === 0) continue;
      const result = await decided(earlier);
      if (!result) break;
      const voteOf = (reviewer: Reviewer): string | undefined => result.per_agent[reviewer.agent]?.vote;
      const said = own.filter((reviewer) => !reviewer.failure || voteOf(reviewer) === "block");
      const refusals = said.filter((reviewer) => voteOf(reviewer) !== "pass");
      // A refusal of an edit leaves the pass before it. A refusal of the whole change takes that back.
      if (refusals.some(({ earlier_pass }) => !earlier_pass)) break;
      const [reviewer] = said;
      const isUndone = returnedTo >= 0 && at > returnedTo;
      if (!reviewer || refusals.length > 0 || isUndone || !asksNoMore(given, round)) continue;
      const { baseTree } = earlier.state;
      if (passes.some(({ state }) => state.baseTree === baseTree)) continue;
      passes.push({ ...earlier, reviewer, dismissals: dismissalsBehind(reviewer, result, reviewed.view.files) });
      if (baseTree === reviewed.change.baseTree || passes.length === MAX_PASSES) break;
    }
    return passes;
  };
}

/** The open issues that stay open unless this agent answers. A spare may be given any seat. */
function issuesFor(agent: Candidate, { pack }: PreparedRound, seated: Seated): KnownIssue[] {
  const seat = seated.seats.find(({ agents }) => agents.includes(agent))?.name;
  const seats = seat ? [seat, ...seated.inherits(seat), ...(seated.quorum.vacated ?? [])] : null;
  return pack.issues.filter(({ holders }) =>
    holders.some((holder) => holder.agent === agent.name || (seats?.includes(holder.seat) ?? true)),
  );
}

/** The reply of a pass, if it would be a pass of this round too. One that was argued out of a blocker would not. */
async function stillPassing(prepared: PreparedRound, { dir, record, reviewer }: Pass): Promise<CheckedReply | null> {
  const { reviewed, documents, carried, inputs, position } = prepared;
  const reply = await readReplyFiles(dir, reviewer, liveSources(reviewed.view, documents));
  const isSameRound = record.round_key === `${inputs}:${position.number}`;
  return reply && (isSameRound || castBallot(reply, { key: "", ...carried }).vote === "pass") ? reply : null;
}

function narrowed(pack: PackContent, files: ShownFile[]): PackContent {
  const instructions = [...pack.instructions, instruction("what-is-new", whatIsNew)];
  return { ...pack, instructions, files, since: [], notes: NO_NOTES };
}

/** Undefined where it has to read it all. */
async function remainderAfter(
  prepared: PreparedRound,
  pass: Pass,
  files: ShownFile[],
  issues: KnownIssue[],
): Promise<Remainder | undefined> {
  const { pack, inputs } = prepared;
  const reply = files.length === 0 ? await stillPassing(prepared, pass) : null;
  const isAnswered = ({ id }: KnownIssue): boolean =>
    reply?.answers[id] !== undefined && (reply.answers[id] !== "open" || pass.round.inputs === inputs);
  const unanswered = issues.filter((issue) => !isAnswered(issue));
  if (reply && unanswered.length === 0) return { pass, pack: undefined };

  // Nobody can say that an issue is fixed without its code. One raised on this very question was raised without it.
  const asked = unanswered.filter(({ raised_in }) => files.length === 0 || !raised_in.startsWith(inputs));
  const paths = new Set(asked.map(({ file_path }) => file_path)).difference(new Set(files.map(({ path }) => path)));
  const all = [...files, ...pack.files.filter((file) => isRead(file) && paths.has(file.path))];
  return all.length > 0 ? { pass, pack: narrowed(pack, all) } : undefined;
}

function lengthOf(files: ShownFile[]): number {
  return sum(files.map(({ patch }) => patch.length));
}

/** Works out what each agent that could be asked has not passed yet. It asks nobody. */
export async function findRemainders(db: Database, prepared: PreparedRound, seated: Seated): Promise<Remainders> {
  const { reviewed, stage, taskId, lastRound } = prepared;
  const byAgent = new Map<Candidate, Remainder>();
  // A review that was killed may have had a blocker in its hands.
  if (stage !== "code" || !lastRound || unfinishedReview(db, reviewed.repo.id, taskId, lastRound.run))
    return NO_REMAINDERS;

  const { change, config } = reviewed;
  const passesOf = passFinder(prepared);
  const notes = new Set<string>();
  for (const agent of [...seated.seats, ...seated.spares].flatMap(({ agents }) => agents)) {
    const left: { pass: Pass; files: ShownFile[] }[] = [];
    for (const pass of await passesOf(agent)) {
      if (!config.carry && passOf(pass, "new").base_tree !== change.baseTree) continue;
      const since = await prepared.sinceRound(pass.state);
      if ("lapsed" in since) {
        if (left.length === 0) notes.add(`All of the change is read again: ${since.lapsed}.`);
        break;
      }
      left.push({ pass, files: since.files });
    }
    const [least] = left.sort((a, b) => lengthOf(a.files) - lengthOf(b.files));
    const remainder =
      least && (await remainderAfter(prepared, least.pass, least.files, issuesFor(agent, prepared, seated)));
    if (remainder) byAgent.set(agent, remainder);
  }
  return { byAgent, notes: [...notes] };
}

/** The pass that leaves this seat nothing to read, if there is one. */
export function settledIn({ agents }: Seat, { byAgent }: Remainders): { agent: Candidate; pass: Pass } | undefined {
  const settled = agents.flatMap((agent) => {
    const remainder = byAgent.get(agent);
    return remainder && !remainder.pack ? [{ agent, pass: remainder.pass }] : [];
  });
  return settled.find(({ agent, pass }) => agent.name === pass.reviewer.agent) ?? settled[0];
}

/** A pass that was only handed on still names the round in which it was given. */
export function passOf({ record, reviewer, dismissals }: Pass, read: EarlierPass["read"]): EarlierPass {
  const before = reviewer.earlier_pass;
  const { run, round, tree } = before?.read === "nothing" ? before : record;
  return {
    run,
    round,
    tree,
    lineage: reviewer.lineage,
    base_tree: before?.base_tree ?? record.base_tree,
    read,
    dismissals,
  };
}
