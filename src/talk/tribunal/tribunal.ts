import { join } from "node:path";
import type { Config } from "../../config/schema.ts";
import type { Context } from "../../panel/run.ts";
import type { Candidate } from "../../panel/seating.ts";
import { availableAgents, rankLineages } from "../../panel/seating.ts";
import { GodmodeError } from "../../system/errors.ts";
import { writePrivateFile } from "../../system/files.ts";
import { masked } from "../../workspace/credentials.ts";
import { changeNotes } from "../change.ts";
import { openProject, startTalk } from "../conversation.ts";
import { runRounds } from "./argue.ts";
import { askJudges, type JudgeTurn } from "./judge.ts";
import { MODES, type Mode, type ModeName } from "./modes.ts";
import { chooseParticipants, type Participants } from "./participants.ts";
import { type Argument, countedPoints, type Decision } from "./record.ts";
import { optionsOf, positionOf } from "./rules.ts";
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
  /** The position that won, in its debater's words. Null for a tie, and where there are no sides. */
  position: string | null;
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
  readings: JudgeTurn[];
  verdict: TribunalVerdict | null;
  /** Why the tribunal came to nothing; null when it was judged, or left to the host. */
  incomplete: string | null;
  notes: string[];
}

async function findParticipants(
  context: Context,
  config: Config,
  request: TribunalRequest,
): Promise<Participants & { pool: Candidate[] }> {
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
  return {
    ...chooseParticipants(MODES[request.mode], pool, { sides: [pro, con], judge: isUnjudged ? "none" : judge }),
    pool,
  };
}

/** Why the debate did not take place, if it did not. */
function whyNoDebate({ perSide, roles }: Mode, record: Argument[]): string | null {
  if (record.every(({ failure }) => failure)) return "every debater failed";
  const last = record.filter(({ round, failure }) => round === record.at(-1)?.round && !failure);
  const empty = roles.find((role) => !last.some(({ side }) => side === role));
  return perSide && empty ? `the "${empty}" side has nobody left` : null;
}

/** Why there is nothing to judge. Attacks that were all invented do not show that the target is sound. */
function whyNothingToJudge(mode: Mode, record: Argument[]): string | null {
  if (countedPoints(record).length > 0) return null;
  if (record.some(({ counted, findings }) => counted && findings.length > 0))
    return "every point had an invented citation";
  return mode.mayFindNothing && !record.some(({ failure }) => failure) ? null : "nobody made a point";
}

function verdictOf(mode: Mode, record: Argument[], readings: JudgeTurn[]): TribunalVerdict | null {
  const rulings = readings.flatMap(({ ruling }) => ruling ?? []);
  const [[reading], [ruling]] = [readings, rulings];
  if (!reading || !ruling || rulings.length < readings.length) return null;
  const decision = mode.rule({ record, rulings, roles: mode.roles, marks: mode.marks });
  const independent = reading.lineage !== null && record.every(({ lineage }) => lineage !== reading.lineage);
  // Either reading's advice would take the side that the other rejected.
  const { reasoning, steps } = decision.flipped ? { reasoning: "", steps: [] } : ruling;
  const position = positionOf(optionsOf(record, mode).get(decision.outcome) ?? []) || null;
  return { ...decision, position, judge: reading.agent, independent, reasoning, steps };
}

function seatingNotes(
  { debaters, pool }: Participants & { pool: Candidate[] },
  readings: JudgeTurn[],
  wasNamed: boolean,
): string[] {
  const seats = Map.groupBy(debaters, ({ agent }) => agent.name);
  const idle = pool.filter(({ name }) => !seats.has(name) && !readings.some(({ agent }) => agent === name));
  return [
    ...[...seats].flatMap(([name, { length }]) =>
      length > 1 ? `${name} took ${length} seats. Its answers share their blind spots.` : [],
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
  const project = await openProject(context, { showsChange: true });
  const participants = await findParticipants(context, project.config, request);
  const rounds = mode.rounds ?? request.rounds ?? project.config.tribunal_rounds;
  const run = await startTalk(context, project, request.question);
  const debate = { run, project, mode, question: await masked(request.question) };

  const record = await runRounds(debate, participants.debaters, rounds);
  const isJudged = participants.judges.length > 0;
  const obstacle = whyNoDebate(mode, record) ?? (isJudged ? whyNothingToJudge(mode, record) : null);
  const attempts = obstacle ? [] : await askJudges(debate, participants.judges, record);
  const verdict = verdictOf(mode, record, attempts.at(-1) ?? []);
  const readings = attempts.flat();

  const { id, dir } = run;
  writePrivateFile(join(dir, "transcript.md"), transcriptOf(debate.question, record, readings));
  const setAside = obstacle ? [] : record.filter(({ counted, failure }) => !counted && !failure);
  const notes = [
    judgeNote(verdict, readings.at(-1)?.lineage),
    ...changeNotes(run, project.change, participants.debaters),
    ...seatingNotes(participants, readings, Boolean(context.options.agents) && !obstacle),
    ...setAside.map(({ agent, round }) => `${agent} was set aside from round ${round}, to keep the sides equal.`),
    (request.rounds ?? rounds) !== rounds && `This mode always has ${rounds} rounds, so --rounds was not used.`,
    !project.hasCode && "There is no git repository with a commit here, so every point stands as reasoning.",
  ].filter((note) => note !== false);
  const incomplete = obstacle ?? (isJudged && !verdict ? "no judge gave a ruling" : null);
  return {
    run: id,
    dir,
    question: request.question,
    mode: request.mode,
    rounds,
    arguments: record,
    readings,
    verdict,
    incomplete,
    notes,
  };
}
