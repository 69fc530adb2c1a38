import { groupByLine } from "../../review/merge/same-line.ts";
import { flagged } from "../../talk/tribunal/citations.ts";
import { MODES, type ModeName } from "../../talk/tribunal/modes.ts";
import { type Argument, type Point, pointsCitedIn } from "../../talk/tribunal/record.ts";
import { optionsOf, positionOf } from "../../talk/tribunal/rules.ts";
import type { Tribunal, TribunalVerdict } from "../../talk/tribunal/tribunal.ts";
import { placeOf } from "../issues.ts";
import { claimText } from "../model-text.ts";
import type { Style } from "../style.ts";
import { counted, excerpt, folderLine, HOST_BYTES, oneLine, prose, sections, titled, within } from "../text.ts";
import { colourOf, noteLines, quoted } from "./reply.ts";

const BUDGET = { reasoning: 1400, steps: 1100, debaters: 900, struck: 500, notes: 900 };
/** Characters of each point, tried in turn until a host will take the report. */
const POINT_LENGTHS = [2000, 600, 400, 280, 200];
const MOST_POINTS = 32;

const HEADLINE: Partial<Record<ModeName, (outcome: string) => string>> = {
  socratic: (state) => `The assumptions are ${state}`,
  "red-team": (risk) => (risk === "none" ? "No attack held" : `The gravest risk is ${risk}`),
  postmortem: (state) =>
    state === "established"
      ? "The root cause is established"
      : `There is ${state === "likely" ? "a likely" : "no proven"} root cause`,
};

const POSTMORTEM_SECTIONS: Record<string, string> = {
  "root-cause": "Root cause",
  factor: "What contributed",
  event: "Timeline",
};

type ShownPoint = Point & Pick<Argument, "side" | "label"> & { section: string; tags: string[] };

const more = (count: number): string => `  ${count} more in transcript.md`;

function headline({ verdict, incomplete, mode }: Tribunal, style: Style): string {
  const { paint } = style;
  if (incomplete) return paint(["bold", "yellow"], `No verdict: ${incomplete}`);
  if (!verdict) return paint("bold", "No judge sat: the verdict is yours");
  if (verdict.outcome === "tie") {
    const why = verdict.flipped ? ". The ruling changed when the sides were swapped" : "";
    return paint(["bold", "yellow"], `Verdict: A tie${why}`);
  }
  const words = HEADLINE[mode]?.(verdict.outcome) ?? excerpt(verdict.position ?? verdict.outcome, 200);
  return prose(paint("bold", "Verdict: "), paint("bold", words), style);
}

/** Every side or option in words, with the winner ticked. */
function optionLines({ arguments: record, verdict, mode }: Tribunal, style: Style): string[] {
  return [...optionsOf(record, MODES[mode])].map(([name, argued]) => {
    const labels = [...new Set(argued.map(({ label }) => label))].join(", ");
    const by = style.paint("dim", `(${name}: ${mode === "synthesis" ? labels + argued[0]?.round : labels})`);
    const lead = name === verdict?.outcome ? `  ${style.paint("green", "✓")} ` : "  - ";
    return prose(lead, `${excerpt(positionOf(argued), 160)} ${by}`, style);
  });
}

/** The marked points, each with its repeats and with the others on its line. */
function markedPoints({ points }: TribunalVerdict, mode: ModeName, all: Map<string, ShownPoint>): ShownPoint[] {
  const distinct = points.flatMap(({ id, mark, repeats }) => {
    const point = all.get(id);
    const section = mode === "postmortem" ? (POSTMORTEM_SECTIONS[mark] ?? "Other points") : "Points";
    const others = repeats.flatMap((other) => all.get(other) ?? []);
    const isCopy = ({ claim, suggestion }: Point): boolean => claim === point?.claim && suggestion === point.suggestion;
    const also = others.filter(isCopy).map((copy) => `also ${copy.id}`);
    const reworded = others.filter((other) => !isCopy(other));
    const under = reworded.map((other) => ({ ...other, section, tags: [`same as ${id}`] }));
    return point ? { ...point, section, tags: [mark, ...also], others, under } : [];
  });
  // A timeline keeps its order, and opponents who quote one line do not agree about it.
  if (mode === "postmortem" || MODES[mode].perSide) return distinct.flatMap((point) => [point, ...point.under]);
  return groupByLine(distinct).flatMap((group) => {
    // A point that says the same may quote another line.
    const [quoting = []] = groupByLine(group.flatMap((point) => [point, ...point.others]));
    const { size } = new Set(quoting.map(({ label }) => label));
    if (size > 1) group[0].tags.push(`line flagged by ${size} debaters`);
    return group.flatMap((point) => [point, ...point.under]);
  });
}

/** What the report lists, and the ids that the judge's own words refer to. */
function pointsToShow({ arguments: record, verdict, readings, mode }: Tribunal): [ShownPoint[], string[]] {
  // The debaters take turns, so that a cut falls on all alike.
  const inTurn = record
    .filter(({ counted }) => counted || !verdict)
    .flatMap(({ findings, side, label }) =>
      findings.map((point, rank) => ({ ...point, side: MODES[mode].perSide ? side : "", label, rank })),
    )
    .filter(({ basis }) => basis !== "invented")
    .sort((a, b) => a.rank - b.rank);
  const all = new Map(inTurn.map((point) => [point.id, { ...point, section: "Points", tags: [] as string[] }]));
  const listed = verdict?.points.length ? markedPoints(verdict, mode, all) : [...all.values()];
  const judgeWrote = verdict ? [...reasonsOf(verdict, readings), ...verdict.steps] : [];
  const cited = pointsCitedIn(judgeWrote.join("\n"));

  const wanted = new Set([...cited, ...listed.map(({ id }) => id)]);
  for (const id of wanted) {
    for (const other of pointsCitedIn(`${all.get(id)?.claim} ${all.get(id)?.suggestion}`)) wanted.add(other);
  }
  for (const { id, repeats } of verdict?.points ?? []) for (const shown of [id, ...repeats]) wanted.delete(shown);
  const rest = verdict?.points.length ? [...all.values()].filter(({ id }) => wanted.has(id)) : [];
  const byId = rest.sort((a, b) => a.id.localeCompare(b.id)).map((point) => ({ ...point, section: "Also cited" }));
  return [[...listed, ...byId], cited];
}

function pointText(point: ShownPoint, most: number, style: Style): string {
  const { id, basis, evidence, claim, suggestion, citations, tags, side } = point;
  const place = excerpt(placeOf(evidence), 120);
  const support = { verified: `✓ ${place}`, "not checkable": `not checkable${place && `: ${place}`}` }[basis as string];
  const title = [
    tags.length > 0 && style.paint("bold", tags.join(", ")),
    style.paint("dim", `${side && `${side}, `}${support ?? "reasoning only"}`),
  ];
  return [
    prose(`  ${id}  `, title.filter(Boolean).join("  "), style),
    claimText("        ", flagged(claim, citations), style, most),
    suggestion && claimText("        → ", flagged(suggestion, citations), style, most / 2),
  ]
    .filter(Boolean)
    .join("\n");
}

function pointSections(points: ShownPoint[], most: number, style: Style): string[] {
  const bySection = Map.groupBy(points, ({ section }) => section);
  return [...new Set([...Object.values(POSTMORTEM_SECTIONS), ...bySection.keys()])].map((title) =>
    titled(title, (bySection.get(title) ?? []).map((point) => pointText(point, most, style)).join("\n"), style),
  );
}

function debaterText(turns: Argument[], seat: number, style: Style): string {
  const { label, agent, side, lineage } = turns[0] as Argument;
  const points = turns.flatMap(({ findings }) => findings);
  const tally = [...Map.groupBy(points, ({ basis }) => basis)].map(([basis, { length }]) => `${length} ${basis}`);
  const failures = turns.flatMap(({ failure, round }) =>
    failure
      ? style.paint("yellow", excerpt(`failed in round ${round} (${failure.kind}): ${failure.message}`, 140))
      : [],
  );
  const name = style.paint(["bold", colourOf(seat)], oneLine(agent));
  const record = [...tally, ...failures].join(", ") || "no points";
  return prose(`  ${label}  `, `${name} (${oneLine(lineage ?? "unknown lineage")}), ${side}: ${record}`, style);
}

function struckLines({ arguments: record }: Tribunal, style: Style): string[] {
  return record
    .flatMap(({ findings }) => findings.filter(({ basis }) => basis === "invented"))
    .map(({ id, evidence, verify_reason }) =>
      prose(`  ${id}  `, excerpt([evidence.file_path, verify_reason].filter(Boolean).join(": "), 160), style),
    );
}

function reasonsOf({ flipped, reasoning }: TribunalVerdict, readings: Tribunal["readings"]): string[] {
  return (flipped ? readings.slice(-2).map(({ ruling }) => ruling?.reasoning ?? "") : [reasoning]).filter(Boolean);
}

function judgement(verdict: TribunalVerdict, { readings }: Tribunal, bytes: number, style: Style): string {
  const orders = readings.some(({ swapped }) => swapped) ? ", who read both orders" : "";
  const said = reasonsOf(verdict, readings).map((text, _, all) => quoted(text, 4, style, bytes / all.length));
  return [
    prose("", `Judged by ${oneLine(verdict.judge)}${orders}`, style),
    said.join("\nand, with the sides swapped:\n"),
  ]
    .filter(Boolean)
    .join("\n");
}

/** Whole for a person at a terminal. For a host the points are shortened, and at last those that the judge did not cite go. */
export function tribunalText(result: Tribunal, style: Style, isWhole = false): string {
  const { verdict, mode, rounds, question, readings } = result;
  const allowed = (bytes: number): number => (isWhole ? Number.POSITIVE_INFINITY : bytes);
  const list = (title: string, bytes: number, entries: string[]): string =>
    titled(title, within(allowed(bytes), entries, "\n", more), style);
  const about = `${mode}, ${counted(rounds, "round")}: ${excerpt(question, 200)}`;
  const debaters = [...Map.groupBy(result.arguments, ({ label }) => label).values()];
  const failedJudges = readings.flatMap(({ agent, failure }) =>
    failure ? oneLine(`${agent} gave no ruling (${failure.kind}): ${failure.message}`) : [],
  );
  const steps = (verdict?.steps ?? []).map((step) => claimText("  - ", step, style, allowed(400)));
  const notes = [...result.notes, ...new Set(failedJudges)].map((note) => noteLines([note], style));
  const opening = sections(
    `${headline(result, style)}\n${prose("  ", style.paint("dim", about), style)}`,
    titled(mode === "synthesis" ? "Options" : "Positions", optionLines(result, style).join("\n"), style),
    verdict && judgement(verdict, result, allowed(BUDGET.reasoning), style),
    list("Next", BUDGET.steps, steps),
  );
  const closing = sections(
    list("Invented citations, which count for nothing", BUDGET.struck, struckLines(result, style)),
    list(
      "Debaters",
      BUDGET.debaters,
      debaters.map((turns, seat) => debaterText(turns, seat, style)),
    ),
    list("Notes", BUDGET.notes, notes),
    `The whole debate is in transcript.md.\n${folderLine(result.dir, style)}`,
  );

  const [points, cited] = pointsToShow(result);
  const byNeed = points.toSorted((a, b) => Number(cited.includes(b.id)) - Number(cited.includes(a.id)));
  const withPoints = (count: number, most: number): string => {
    const kept = new Set(byNeed.slice(0, count));
    const shown = pointSections(
      points.filter((point) => kept.has(point)),
      most,
      style,
    );
    return sections(opening, ...shown, kept.size < points.length && more(points.length - kept.size), closing);
  };
  if (isWhole) return withPoints(points.length, Number.POSITIVE_INFINITY);
  const count = Math.min(points.length, MOST_POINTS);
  const shortest = Math.min(...POINT_LENGTHS);
  const attempts = [
    ...POINT_LENGTHS.map((most) => [count, most] as const),
    ...Array.from({ length: count }, (_, dropped) => [count - dropped, shortest] as const),
  ];
  const [fitting = 0, most = shortest] =
    attempts.find((one) => Buffer.byteLength(withPoints(...one)) <= HOST_BYTES) ?? [];
  return withPoints(fitting, most);
}
