import { detectHost } from "../agents/host.ts";
import { normalizeLineage } from "../agents/lineage.ts";
import { identify, listAgents } from "../agents/roster.ts";
import type { Context } from "../panel/run.ts";
import {
  availableAgents,
  countable,
  type Lineup,
  rankLineages,
  seatByLineage,
  seatByName,
  UNKNOWN_LINEAGE,
} from "../panel/seating.ts";
import { openIssues } from "../review/pack/history.ts";
import { agentStates } from "../store/agent-state.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { didYouMean } from "../system/suggest.ts";
import type { PreparedRound } from "./prepare.ts";
import type { Quorum } from "./record.ts";
import type { PanelRequest } from "./request.ts";

export interface Seated extends Lineup {
  quorum: Quorum;
  /** For each seat, the seats of earlier rounds that it takes over. */
  inherits(seat: string): string[];
  notes: string[];
}

function noOtherLineage(author: string, unnamed: string[]): GodmodeError {
  const naming = unnamed[0]
    ? ` Or name the model of ${unnamed[0]}: godmode config set agents.${unnamed[0]}.model MODEL`
    : "";
  return new GodmodeError(
    "work.no_other_lineage",
    `No agent is known to be of another lineage than the author's (${author}).`,
    `Add one (see godmode doctor), or accept a weaker check with --self-review; the user can allow that for good with: godmode config set self_review true${naming && `.${naming}`}`,
    Exit.noVerdict,
  );
}

const USUAL_AUTHORS = "anthropic claude openai codex google gemini alibaba qwen moonshot deepseek mistral".split(" ");

/** A mistyped author would let the real one pass its own work. Any other word, such as "human", is taken as it is. */
function refuseTypo(author: string, lineages: (string | null)[]): void {
  const suggestion = author.length > 3 && didYouMean(author, USUAL_AUTHORS);
  if (!suggestion || [...USUAL_AUTHORS, ...lineages].includes(author)) return;
  const hint = `${suggestion}Name a lineage, a model or an agent.`;
  throw new GodmodeError("usage.bad_value", `--author "${author}" is no known lineage.`, hint);
}

export async function seatReviewers(context: Context, prepared: PreparedRound, request: PanelRequest): Promise<Seated> {
  const { config } = prepared.reviewed;
  const everyone = await availableAgents(context, config, context.options.agents);
  const agents = [...new Map(everyone.map((agent) => [agent.name, agent])).values()];
  // `--author` may name an agent in place of a lineage.
  const roster = listAgents(context, config);
  const authorAgent = [...agents, ...roster].find(({ name }) => name === request.author);
  const typed = request.author && (authorAgent?.lineage ?? normalizeLineage(request.author));
  if (typed)
    refuseTypo(
      typed,
      [...agents, ...roster].map(({ lineage }) => lineage),
    );
  // An author's pass of its own work must not be carried into a round that does not know whose it is.
  const author = typed || (detectHost(context.env)?.lineage ?? prepared.lastRound?.details.selfReviewer ?? null);
  const rule = {
    lineages: request.lineages ?? config.lineages,
    author,
    selfReview: request.selfReview || config.self_review,
  };

  const holders = openIssues(prepared.carried).flatMap((issue) => issue.holders);
  const lastPanel = prepared.lastRound?.details.panel ?? [];
  const keep = [...holders, ...lastPanel];
  const ranked = rankLineages(agents, { states: agentStates(context.db), now: Date.now(), keep });
  const counted = countable(
    ranked.map(({ name }) => name),
    rule,
  );
  const unnamed = counted.includes(UNKNOWN_LINEAGE)
    ? []
    : agents.filter(({ lineage }) => !lineage).map(({ name }) => name);
  if (author && counted.length === 0) throw noOtherLineage(author, unnamed);

  const named = context.options.agents !== undefined;
  const atLeast = typeof request.lineages === "number" ? request.lineages : 1;
  const { seats, spares, needed } = named
    ? { ...seatByName(agents), needed: Math.max(counted.length, atLeast) }
    : seatByLineage(ranked, rule);
  const seatNames = [...new Set(seats.map(({ name }) => name))];
  const disabled = roster.flatMap(({ disabled, lineage }) =>
    disabled && lineage && !roster.some((peer) => peer.lineage === lineage && !peer.disabled) ? [lineage] : [],
  );
  const selfReview = rule.selfReview && (author === null || seatNames.includes(author));

  // Lineages that can serve are kept first, so a newcomer is here only because one of them cannot.
  const vacant = holders.map(({ seat }) => seat).filter((seat) => !seatNames.includes(seat));
  const inherits = (seat: string): string[] => {
    if (named) return [];
    const before = keep.some((kept) => kept.seat === seat);
    return [
      ...new Set(before ? lastPanel.filter((kept) => kept.seat === seat).flatMap((kept) => kept.inherits) : vacant),
    ];
  };

  // With `--agents`, an agent that was only left out of the list still answers for its own issues.
  const others =
    named && vacant.length > 0
      ? await Promise.all(roster.filter(({ disabled }) => !disabled).map((agent) => identify(context, agent)))
      : agents;
  const fillable = countable(
    others.map(({ lineage }) => lineage ?? UNKNOWN_LINEAGE),
    rule,
  );
  const vacated = [...new Set(vacant)].filter((seat) => !fillable.includes(seat));

  const notes = [
    needed > counted.length &&
      `${needed} lineages are needed, but only ${counted.length} can be seated. Add an agent: see godmode doctor.`,
    needed < 3 && `Only ${needed === 1 ? "1 lineage is" : "2 lineages are"} asked to agree; three catch more.`,
    !author && "The author's lineage is unknown, so it may be among the reviewers. Name it with --author.",
    ...unnamed.map(
      (name) => `${name} counts as no lineage until you name its model: godmode config set agents.${name}.model MODEL`,
    ),
  ].filter((note) => note !== false);
  const quorum = {
    needed,
    named,
    author,
    self_review: selfReview,
    seats: seatNames,
    disabled: [...new Set(disabled)],
    vacated,
  };
  return { seats, spares, quorum, inherits, notes };
}
