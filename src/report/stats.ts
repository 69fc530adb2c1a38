import type { Figures, Share, Statistics } from "../insights/statistics.ts";
import { sum } from "../system/sum.ts";
import type { Style } from "./style.ts";
import { clip, counted, duration, hang, oneLine, sections, table } from "./text.ts";

export interface Grid {
  title: string;
  head: string[];
  rows: string[][];
}

type Column = [head: string, cell: (figures: Figures) => string];

const NONE = "-";
const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });

/** The count, then its rate, or a star where that would mislead. */
function rated({ count, of, rate }: Share, withTotal = true): string {
  if (of === 0) return NONE;
  return `${count}${withTotal ? `/${of}` : ""} ${rate === null ? "*" : `(${Math.round(rate * 100)}%)`}`;
}

function medianText({ median_ms, timed_turns }: Figures): string {
  if (timed_turns === 0) return NONE;
  return median_ms === null ? "*" : duration(median_ms);
}

/** A total is a floor when some answered turn reported nothing. */
function isFloor(reported: number, { failed }: Figures): boolean {
  return reported < failed.of - failed.count;
}

export function totalCost({ agents }: Statistics): string {
  if (agents.every(({ cost_usd }) => cost_usd === null)) return "none";
  const plus = agents.some((one) => isFloor(one.turns_with_cost, one)) ? "+" : "";
  return `$${sum(agents.map(({ cost_usd }) => cost_usd ?? 0)).toFixed(2)}${plus}`;
}

function spent(text: string, reported: number, figures: Figures): string {
  if (reported === 0) return NONE;
  return isFloor(reported, figures) ? `${text}+` : text;
}

function tokens(key: "input_tokens" | "output_tokens"): Column[1] {
  return (one) => spent(compact.format(one[key] ?? 0), one.turns_with_tokens, one);
}

function failureKinds({ failures }: Figures): string {
  return Object.entries(failures)
    .map(([kind, count]) => `${kind} ${count}`)
    .join(", ");
}

const COLUMNS: Record<string, Column[]> = {
  Findings: [
    ["Reviews", ({ reviews }) => String(reviews)],
    ["Quotes verified", ({ verified }) => rated(verified)],
    ["Fixed, found alone", ({ only_it_found }) => rated(only_it_found)],
  ],
  Blockers: [
    ["Raised", ({ blockers }) => String(blockers.fixed.of)],
    ["Fixed", ({ blockers }) => rated(blockers.fixed, false)],
    ["Dismissed", ({ blockers }) => rated(blockers.dismissed, false)],
    ["Withdrawn", ({ blockers }) => rated(blockers.withdrawn, false)],
    ["Open", ({ blockers }) => String(blockers.open.count)],
  ],
  "Time and cost": [
    ["Median review", medianText],
    ["Tokens in", tokens("input_tokens")],
    ["Tokens out", tokens("output_tokens")],
    ["Cost", (one) => spent(`$${(one.cost_usd ?? 0).toFixed(2)}`, one.turns_with_cost, one)],
  ],
  Failures: [
    ["Turns failed", ({ failed }) => rated(failed)],
    ["By kind", failureKinds],
  ],
};

export function figureGrids(figures: Figures[], noun: string): Grid[] {
  return Object.entries(COLUMNS).map(([title, columns]) => ({
    title,
    head: [noun, ...columns.map(([head]) => head)],
    rows: figures.map((one) => [oneLine(one.name), ...columns.map(([, cell]) => cell(one))]),
  }));
}

export function overlapGrid({ overlap }: Statistics): Grid {
  return {
    title: "Overlap",
    head: ["Lineages", "Rounds together", "Issues that both found"],
    rows: overlap.map(({ lineages, rounds, shared }) => [oneLine(lineages.join(" + ")), String(rounds), rated(shared)]),
  };
}

export function footnote({ minimum }: Statistics): string {
  return `* Too little to tell: a rate or a median needs ${minimum} cases. A + marks a total that some turns did not report.`;
}

/** A long name gives way to the figures, but keeps its end, which is what tells models apart. */
function fitted(name: string, width: number): string {
  const excess = Bun.stringWidth(name) - width;
  return excess > 0 ? clip(name, 7) + Bun.sliceAnsi(name, excess + 7) : name;
}

/** Grids with the same columns, aligned as one under the first's title. */
function gridText([first, ...others]: [Grid, ...Grid[]], style: Style): string {
  const body = [first.head, ...first.rows, ...others.flatMap(({ head, rows }) => [head.slice(0, 1), ...rows])];
  const widths = first.head.map((_, column) => Math.max(...body.map((row) => row[column]?.length ?? 0)) + 2);
  const taken = 2 + sum(widths.slice(1).map((width) => Math.min(width, 26)));
  const lines = body.map((row) => {
    const cells = first.head.map((_, column) => row[column] ?? "");
    if (row === first.head || row.length === 1) return cells.map((cell) => cell && style.paint("dim", cell));
    return cells.with(0, fitted(row[0] ?? "", Math.max(14, style.width - taken)));
  });
  return `${style.paint("bold", first.title)}\n${table(lines, style, "  ")}`;
}

export function statsText(stats: Statistics, style: Style): string {
  const period = stats.since ? ` since ${stats.since.slice(0, 16).replace("T", " ")} UTC` : "";
  if (stats.agents.length === 0) {
    return hang("", `No agent has been asked anything${period || " yet"}. Start with: godmode work review`, style);
  }
  const byAgent = figureGrids(stats.agents, "Agent");
  return sections(
    `${counted(stats.runs, "run")} on this machine${period}.`,
    ...figureGrids(stats.lineages, "Lineage").map((grid, index) => gridText([grid, byAgent[index] as Grid], style)),
    stats.overlap.length > 0 ? gridText([overlapGrid(stats)], style) : "No two lineages have reviewed the same round.",
    style.paint("dim", hang("", footnote(stats), style)),
  );
}
