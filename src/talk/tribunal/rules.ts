import { SEVERITIES } from "../../review/finding.ts";
import type { Mode } from "./modes.ts";
import { type Argument, countedPoints, type Decision, type MarkedPoint, type Point, type Ruling } from "./record.ts";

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

function optionName(side: string, round: number | undefined): string {
  return `${side} ${round === 1 ? "proposal" : "hybrid"}`;
}

/** One of four: either side's proposal or its hybrid. Where the judge names only the side, its last word is taken. */
export function bestOption(judged: JudgedRecord): Decision {
  const side = strongerSide(judged);
  const own = countedPoints(judged.record).filter((point) => point.side === side.winner);
  const rounds = judged.rulings.map(({ marks }) => (own.find(({ id }) => marks[id]) ?? own.at(-1))?.round);
  const flipped = side.flipped || new Set(rounds).size > 1;
  if (!side.winner || flipped) return { outcome: "tie", winner: null, flipped, points: [] };
  const points = own.filter(({ round }) => round === rounds[0]).map(({ id }) => ({ id, mark: "best", repeats: [] }));
  return { ...side, outcome: optionName(side.winner, rounds[0]), points };
}

/** The ids in groups: those that the judge called the same, and those that are so word for word. */
function samePoints(points: Point[], sameAs: Ruling["same_as"]): string[][] {
  const groups = new Map(points.map(({ id }) => [id, [id]]));
  const copies = Map.groupBy(points, ({ claim, evidence }) =>
    JSON.stringify([claim, evidence.file_path, evidence.line_number]),
  );
  const copied = [...copies.values()].flatMap((all) => all.map(({ id }) => [all[0]?.id ?? id, id] as const));
  for (const [one, other] of [...copied, ...Object.entries(sameAs)]) {
    const [kept, joined] = [groups.get(one), groups.get(other)];
    if (!kept || !joined || kept === joined) continue;
    kept.push(...joined);
    for (const id of joined) groups.set(id, kept);
  }
  return [...Map.groupBy(groups.keys(), (id) => groups.get(id)).values()];
}

/** Each distinct point once, under the weightiest mark that it got. One that the judge passed over stays, unrated. */
function distinctPoints({ record, rulings: [ruling], marks }: JudgedRecord): MarkedPoint[] {
  const order = [...marks, UNRATED];
  const byWeight = (a: { mark: string }, b: { mark: string }): number => order.indexOf(a.mark) - order.indexOf(b.mark);
  return samePoints(countedPoints(record), ruling?.same_as ?? {})
    .flatMap((ids) => {
      const [lead, ...rest] = ids.map((id) => ({ id, mark: ruling?.marks[id] ?? UNRATED })).toSorted(byWeight);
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

/** What the arguments argue or propose: as their debater last named it, or else in the words of their first point. */
export function positionOf(argued: Argument[]): string {
  return argued.findLast(({ position }) => position)?.position ?? countedPoints(argued)[0]?.claim ?? "";
}

/** The positions that a verdict chooses among, by the outcome that names each. None where there are no sides. */
export function optionsOf(
  record: Argument[],
  { rule, perSide }: Pick<Mode, "rule" | "perSide">,
): Map<string, Argument[]> {
  const outcomeOf = ({ side, round }: Argument): string => (rule === bestOption ? optionName(side, round) : side);
  return Map.groupBy(perSide ? record.filter(({ counted }) => counted) : [], outcomeOf);
}
