import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import type { Context } from "../../panel/run.ts";
import type { Candidate } from "../../panel/seating.ts";
import { availableAgents, rankLineages } from "../../panel/seating.ts";
import { masked } from "../../review/documents.ts";
import { GodmodeError } from "../../system/errors.ts";
import { writePrivateFile } from "../../system/files.ts";
import { openPanel, openVenue } from "../venue.ts";
import { holdDebate } from "./argue.ts";
import { type Bench, seatBench } from "./bench.ts";
import { type Argument, type Decision, standing } from "./debate.ts";
import { hearJudges, type Reading } from "./judge.ts";
import { MODES, type Mode, type ModeName } from "./modes.ts";
import { transcriptOf } from "./transcript.ts";

export interface TribunalRequest {
  question: string;
  mode: ModeName;
  rounds?: number;
  /** Lists of agents, as typed. */
  for?: string;
  against?: string;
  /** An agent, or `none`. */
  judge?: string;
}

export interface TribunalVerdict extends Decision {
  judge: string;
  /** The judge's lineage is known, and no debater shares it. */
  independent: boolean;
  reasoning: string;
  steps: string[];
}

export interface Tribunal {
  run: string;
  dir: string;
  question: string;
  mode: ModeName;
  rounds: number;
  arguments: Argument[];
  readings: Reading[];
  verdict: TribunalVerdict | null;
  /** Why the tribunal came to nothing; null when it was judged, or left to the host. */
  incomplete: string | null;
  notes: string[];
}

async function convene(
  context: Context,
  config: Config,
  request: TribunalRequest,
): Promise<Bench & { pool: Candidate[] }> {
  const named = async (list?: string): Promise<Candidate[]> => (list ? availableAgents(context, config, list) : []);
  const isUnjudged = request.judge?.toLowerCase() === "none";
  const [found, pro, con, [judge, another]] = await Promise.all([
    availableAgents(context, config, context.options.agents).catch((error) => {
      // Agents named as CLI:MODEL need no others beside them.
      if (request.for && request.against && error?.code === "agents.none") return [];
      throw error;
    }),
    named(request.for),
    named(request.against),
    named(isUnjudged ? undefined : request.judge),
  ]);
  if (another) throw new GodmodeError("usage.one_judge", "--judge takes one agent.", "Name one, or none.");
  const awake = found.filter(({ resting }) => !resting);
  const ranked = rankLineages(awake, { states: new Map(), now: Date.now(), keep: [] }).flatMap(({ agents }) => agents);
  const pool = context.options.agents || awake.length === 0 ? found : ranked;
  return { ...seatBench(MODES[request.mode], pool, { sides: [pro, con], judge: isUnjudged ? "none" : judge }), pool };
}

/** Why the debate did not take place, if it did not. */
function collapse({ perSide, roles }: Mode, debate: Argument[]): string | null {
  if (debate.every(({ failure }) => failure)) return "every debater failed";
  const last = debate.filter(({ round, failure }) => round === debate.at(-1)?.round && !failure);
  const empty = roles.find((role) => !last.some(({ side }) => side === role));
  return perSide && empty ? `the "${empty}" side has nobody left` : null;
}

/** Why there is nothing to judge. Attacks that were all invented do not show that the target is sound. */
function emptiness(mode: Mode, debate: Argument[]): string | null {
  if (standing(debate).length > 0) return null;
  if (debate.some(({ counted, findings }) => counted && findings.length > 0))
    return "every point had an invented citation";
  return mode.mayFindNothing && !debate.some(({ failure }) => failure) ? null : "nobody made a point";
}

function verdictOf(mode: Mode, debate: Argument[], readings: Reading[]): TribunalVerdict | null {
  const rulings = readings.flatMap(({ ruling }) => ruling ?? []);
  const [[reading], [ruling]] = [readings, rulings];
  if (!reading || !ruling || rulings.length < readings.length) return null;
  const decision = mode.rule({ debate, rulings, roles: mode.roles, marks: mode.marks });
  const independent = reading.lineage !== null && debate.every(({ lineage }) => lineage !== reading.lineage);
  // Either reading's advice would take the side that the other rejected.
  const { reasoning, steps } = decision.flipped ? { reasoning: "", steps: [] } : ruling;
  return { ...decision, judge: reading.agent, independent, reasoning, steps };
}

function seatingNotes(
  { debaters, pool }: Bench & { pool: Candidate[] },
  readings: Reading[],
  wasNamed: boolean,
): string[] {
  const seats = Map.groupBy(debaters, ({ agent }) => agent.name);
  const idle = pool.filter(({ name }) => !seats.has(name) && !readings.some(({ agent }) => agent === name));
  return [
    ...[...seats].flatMap(([name, { length }]) =>
      length > 1 ? `${name} took ${length} seats. Its voices share their blind spots.` : [],
    ),
    ...(wasNamed && idle.length > 0 ? [`Named, but not heard: ${idle.map(({ name }) => name).join(", ")}.`] : []),
  ];
}

function judgeNote(verdict: TribunalVerdict | null, lineage: string | null | undefined): string | false {
  if (!verdict || verdict.independent) return false;
  const doubt = lineage
    ? `The judge's lineage, ${lineage}, also debated`
    : "The judge's lineage is unknown and may have debated";
  return `${doubt}, so the verdict is not independent.`;
}

export async function tribunal(context: Context, request: TribunalRequest): Promise<Tribunal> {
  const mode = MODES[request.mode];
  const venue = await openVenue(context);
  const bench = await convene(context, venue.config, request);
  const rounds = mode.rounds ?? request.rounds ?? venue.config.tribunal_rounds;
  const run = await openPanel(context, venue, request.question);
  const court = { run, venue, mode, question: await masked(request.question) };

  const debate = await holdDebate(court, bench.debaters, rounds);
  const isJudged = bench.judges.length > 0;
  const obstacle = collapse(mode, debate) ?? (isJudged ? emptiness(mode, debate) : null);
  const sittings = obstacle ? [] : await hearJudges(court, bench.judges, debate);
  const verdict = verdictOf(mode, debate, sittings.at(-1) ?? []);
  const readings = sittings.flat();

  const { id, dir } = run;
  writePrivateFile(join(dir, "transcript.md"), transcriptOf(court.question, debate, readings));
  const setAside = obstacle ? [] : debate.filter(({ counted, failure }) => !counted && !failure);
  const notes = [
    judgeNote(verdict, readings.at(-1)?.lineage),
    ...seatingNotes(bench, readings, Boolean(context.options.agents) && !obstacle),
    ...setAside.map(({ agent, round }) => `${agent} was set aside from round ${round}, to keep the sides equal.`),
    (request.rounds ?? rounds) !== rounds && `This mode always has ${rounds} rounds, so --rounds was not used.`,
    !venue.hasCode && "There is no git repository with a commit here, so every point stands as reasoning.",
  ].filter((note) => note !== false);
  const incomplete = obstacle ?? (isJudged && !verdict ? "no judge gave a ruling" : null);
  return {
    run: id,
    dir,
    question: request.question,
    mode: request.mode,
    rounds,
    arguments: debate,
    readings,
    verdict,
    incomplete,
    notes,
  };
}
