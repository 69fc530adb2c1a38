import { SEVERITIES } from "../../review/finding.ts";
import { groupMentions } from "../../review/merge/group.ts";
import { type Argument, countedPoints, type Decision, type MarkedPoint, type Ruling } from "./record.ts";

const UNRATED = "unrated";

export interface JudgedRecord {
  record: Argument[];
  /** One for each order in which the judge read the debate. */
  rulings: Ruling[];
  roles: string[];
  /** The weightiest first. */
  marks: string[];
}

/** A side wins if the judge prefers it in both orders and it has a point that stands. */
export function strongerSide({ record, rulings, roles }: JudgedRecord): Decision {
  const points = countedPoints(record);
  const [choice, ...others] = new Set(rulings.map(({ answer }) => answer));
  const flipped = others.length > 0;
  const preferred = flipped || choice === "partial" ? undefined : roles[choice === "agree" ? 0 : 1];
  const winner = points.find(({ side }) => side === preferred)?.side ?? null;
  const marked = points.flatMap(({ id }) => {
    const [mark, another] = new Set(rulings.map(({ marks }) => marks[id] ?? ""));
    return mark && another === undefined ? [{ id, mark, repeats: [] }] : [];
  });
  return { outcome: winner ?? "tie", winner, flipped, points: marked };
}

/** One of four: either side's proposal or its hybrid. Where the judge names only the side, its last word is taken. */
export function bestOption(judged: JudgedRecord): Decision {
  const side = strongerSide(judged);
  const own = countedPoints(judged.record).filter((point) => point.side === side.winner);
  const rounds = judged.rulings.map(({ marks }) => (own.find(({ id }) => marks[id]) ?? own.at(-1))?.round);
  const flipped = side.flipped || new Set(rounds).size > 1;
  if (!side.winner || flipped) return { outcome: "tie", winner: null, flipped, points: [] };
  const points = own.filter(({ round }) => round === rounds[0]).map(({ id }) => ({ id, mark: "best", repeats: [] }));
  return { ...side, outcome: `${side.winner} ${rounds[0] === 1 ? "proposal" : "hybrid"}`, points };
}

/** Each distinct point once, under the weightiest mark that it got. One that the judge passed over stays, unrated. */
function distinctPoints({ record, rulings, marks }: JudgedRecord): MarkedPoint[] {
  const points = countedPoints(record);
  const mentions = points.map(({ claim, label, round, evidence: { file_path: path, line_number: line } }) => ({
    text: claim,
    place: path && line ? { path, line, endLine: line } : null,
    source: `${label}${round}`,
  }));
  const order = [...marks, UNRATED];
  const byWeight = (a: { mark: string }, b: { mark: string }): number => order.indexOf(a.mark) - order.indexOf(b.mark);
  const marked = points.map(({ id }) => ({ id, mark: rulings[0]?.marks[id] ?? UNRATED }));
  return groupMentions(mentions)
    .flatMap((group) => {
      const [lead, ...rest] = group.flatMap((index) => marked[index] ?? []).toSorted(byWeight);
      return lead ? [{ ...lead, repeats: rest.map(({ id }) => id) }] : [];
    })
    .toSorted(byWeight);
}

function unopposed(outcome: string, points: MarkedPoint[]): Decision {
  return { outcome, winner: null, flipped: false, points };
}

/** The premises hold only if the judge says so and every assumption is safe. */
export function assumptions(judged: JudgedRecord): Decision {
  const points = distinctPoints(judged);
  const answer = judged.rulings[0]?.answer;
  if (answer === "disagree" || points.some(({ mark }) => mark === "risk")) return unopposed("at risk", points);
  return unopposed(answer === "agree" && points.every(({ mark }) => mark === "safe") ? "sound" : "unresolved", points);
}

/** The gravest severity that the judge gave. A debater's own rating plays no part. */
export function gravestRisk(judged: JudgedRecord): Decision {
  const points = distinctPoints(judged);
  const gravest = SEVERITIES.find((severity) => points.some(({ mark }) => mark === severity));
  const withstood = judged.rulings[0]?.answer === "agree" && points.every(({ mark }) => mark === "rejected");
  return unopposed(gravest ?? (withstood ? "none" : UNRATED), points);
}

/** The points in the judge's order of events. A cause needs a point that stands, and verified code to be established. */
export function rootCause(judged: JudgedRecord): Decision {
  const { answer, marks = {} } = judged.rulings[0] ?? {};
  const timeline = Object.keys(marks);
  const position = ({ id }: MarkedPoint): number => (id in marks ? timeline.indexOf(id) : timeline.length);
  const points = distinctPoints(judged).toSorted((a, b) => position(a) - position(b));
  const causes = countedPoints(judged.record).filter(({ id }) => marks[id] === "root-cause");
  if (causes.length === 0 || answer === "disagree") return unopposed("unknown", points);
  return unopposed(answer === "agree" && causes.some(({ verified }) => verified) ? "established" : "likely", points);
}
