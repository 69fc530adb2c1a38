import { flagged } from "../../talk/tribunal/citations.ts";
import type { ModeName } from "../../talk/tribunal/modes.ts";
import type { Argument, Point } from "../../talk/tribunal/record.ts";
import type { Tribunal, TribunalVerdict } from "../../talk/tribunal/tribunal.ts";
import { placeOf } from "../issues.ts";
import type { Style } from "../style.ts";
import { counted, excerpt, folderLine, oneLine, prose, sections, within } from "../text.ts";
import { colourOf, noteLines, quoted } from "./reply.ts";

const BUDGET = { reasoning: 900, points: 3000, steps: 700, debaters: 900, struck: 500, notes: 900 };

const HEADLINE: Record<ModeName, (outcome: string) => string> = {
  adversarial: (side) => `The case ${side} wins`,
  steelman: (side) => `The case ${side} is the stronger`,
  synthesis: (option) => `The ${option} is the best of the four options`,
  socratic: (state) => `The assumptions are ${state}`,
  "red-team": (risk) => (risk === "none" ? "No attack held" : `The gravest risk is ${risk}`),
  postmortem: (state) =>
    state === "established"
      ? "The root cause is established"
      : `There is ${state === "likely" ? "a likely" : "no proven"} root cause`,
};

const more = (count: number): string => `  ${count} more in transcript.md`;

function headline({ verdict, incomplete, mode }: Tribunal, { paint }: Style): string {
  if (incomplete) return paint(["bold", "yellow"], `No verdict: ${incomplete}`);
  if (!verdict) return paint("bold", "No judge sat: the verdict is yours");
  if (verdict.outcome !== "tie") return paint("bold", `Verdict: ${HEADLINE[mode](verdict.outcome)}`);
  return paint(
    ["bold", "yellow"],
    `Verdict: A tie${verdict.flipped ? ". The ruling changed when the sides were swapped" : ""}`,
  );
}

function pointText(point: Point, tags: string[], style: Style): string {
  const basis = point.verified ? `✓ ${excerpt(placeOf(point.evidence), 120)}` : "reasoning only";
  const title = `${style.paint("bold", tags.join(", "))}  ${style.paint("dim", basis)}`;
  const claim = excerpt(flagged(point.claim, point.citations), 240);
  return `${prose(`  ${point.id}  `, title, style)}\n${prose("        ", claim, style)}`;
}

/** The points that the judge marked; failing that, the debaters' in turn, so that a cut falls on all alike. */
function pointList({ arguments: record, verdict }: Tribunal, style: Style): string[] {
  const all = record
    .flatMap(({ findings, side, counted }) => findings.map((point, rank) => ({ point, side, rank, counted })))
    .filter(({ point, counted }) => point.basis !== "invented" && (counted || !verdict));
  if (!verdict?.points.length) {
    return all.toSorted((a, b) => a.rank - b.rank).map(({ point, side }) => pointText(point, [side], style));
  }
  return verdict.points.flatMap(({ id, mark, repeats }) => {
    const also = repeats.length > 0 ? [`also ${excerpt(repeats.join(" "), 40)}`] : [];
    return all
      .filter(({ point }) => point.id === id)
      .map(({ point, side }) => pointText(point, [mark, side, ...also], style));
  });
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

function judgement({ judge, reasoning, flipped }: TribunalVerdict, { readings }: Tribunal, style: Style): string {
  const orders = readings.some(({ swapped }) => swapped) ? ", who read both orders" : "";
  const reasons = flipped ? readings.slice(-2).map(({ ruling }) => ruling?.reasoning ?? "") : [reasoning];
  const said = reasons.filter(Boolean).map((text) => quoted(text, 4, style, BUDGET.reasoning / reasons.length));
  return [prose("", `Judged by ${oneLine(judge)}${orders}`, style), said.join("\nand, with the sides swapped:\n")]
    .filter(Boolean)
    .join("\n");
}

export function tribunalText(result: Tribunal, style: Style): string {
  const { verdict, mode, rounds, question, readings } = result;
  const list = (title: string, bytes: number, entries: string[]): string | false =>
    entries.length > 0 && `${style.paint("bold", title)}\n${within(bytes, entries, "\n", more)}`;
  const about = `${mode}, ${counted(rounds, "round")}: ${excerpt(question, 200)}`;
  const debaters = [...Map.groupBy(result.arguments, ({ label }) => label).values()];
  const failedJudges = readings.flatMap(({ agent, failure }) =>
    failure ? oneLine(`${agent} gave no ruling (${failure.kind}): ${failure.message}`) : [],
  );
  const steps = (verdict?.steps ?? []).map((step) => prose("  - ", excerpt(step, 200), style));
  const notes = [...result.notes, ...new Set(failedJudges)].map((note) => noteLines([note], style));
  return sections(
    `${headline(result, style)}\n${prose("  ", style.paint("dim", about), style)}`,
    verdict && judgement(verdict, result, style),
    list(verdict && mode === "postmortem" ? "Timeline" : "Points", BUDGET.points, pointList(result, style)),
    list("Next", BUDGET.steps, steps),
    list("Invented citations, which count for nothing", BUDGET.struck, struckLines(result, style)),
    list(
      "Debaters",
      BUDGET.debaters,
      debaters.map((turns, seat) => debaterText(turns, seat, style)),
    ),
    list("Notes", BUDGET.notes, notes),
    `The whole debate is in transcript.md.\n${folderLine(result.dir, style)}`,
  );
}
