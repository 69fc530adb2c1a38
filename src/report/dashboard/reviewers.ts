import type { Figures, Share, Statistics } from "../../insights/statistics.ts";
import { type Html, html } from "../html.ts";
import { figureGrids, footnote, overlapGrid } from "../stats.ts";
import { oneLine } from "../text.ts";
import type { Bars } from "./chart.ts";
import { figure, folded, gridHtml } from "./figure.ts";

type Measure = [label: string, colour: string, value: (figures: Figures) => number | null];

const percent = ({ rate }: Share): number | null => (rate === null ? null : rate * 100);

/** `grid` is the title of the grid that has its figures, where that is not its own. */
const CHARTS: Record<string, { grid?: string; caption: string; unit: Bars["unit"]; measures: Measure[] }> = {
  Blockers: {
    caption: "What became of the blockers that each lineage raised",
    unit: "",
    measures: [
      ["Fixed", "--c2", ({ blockers }) => blockers.fixed.count],
      ["Dismissed", "--c3", ({ blockers }) => blockers.dismissed.count],
      ["Withdrawn", "--c1", ({ blockers }) => blockers.withdrawn.count],
      ["Open", "--c8", ({ blockers }) => blockers.open.count],
    ],
  },
  Findings: {
    caption: "The share of findings whose quotes are in the code",
    unit: "%",
    measures: [["Verified", "--c1", ({ verified }) => percent(verified)]],
  },
  Time: {
    grid: "Time and cost",
    caption: "The median time of a review",
    unit: "s",
    measures: [["Median", "--c4", ({ median_ms }) => median_ms && median_ms / 1000]],
  },
  Cost: {
    grid: "Time and cost",
    caption: "The cost of all turns, as far as it was reported",
    unit: "$",
    measures: [["Cost", "--c3", ({ cost_usd }) => cost_usd]],
  },
  Failures: {
    caption: "The share of turns that failed",
    unit: "%",
    measures: [["Failed", "--c5", ({ failed }) => percent(failed)]],
  },
};

function overlapFigure(stats: Statistics): Html {
  const grid = overlapGrid(stats);
  const values = stats.overlap.map(({ shared }) => percent(shared));
  const chart: Bars = {
    type: "bars",
    unit: "%",
    labels: grid.rows.map(([pair = ""]) => pair),
    series: [{ label: "Both found", colour: "--c6", values }],
  };
  const caption = "Of the issues that either lineage found, the share that both did. The lower, the more each adds.";
  return figure(grid.title, caption, chart, folded("Figures", gridHtml(grid)));
}

export function reviewersSection(stats: Statistics): Html {
  const { lineages, agents } = stats;
  if (agents.length === 0) {
    return html`<p class="card empty">No agent has been asked yet. Start with <code>godmode work review</code>.</p>`;
  }
  const grids = [...figureGrids(lineages, "Lineage"), ...figureGrids(agents, "Agent")];
  const figures = Object.entries(CHARTS).map(([title, { grid = title, caption, unit, measures }]) => {
    const series = measures.map(([label, colour, value]) => ({ label, colour, values: lineages.map(value) }));
    const chart: Bars = { type: "bars", unit, labels: lineages.map(({ name }) => oneLine(name)), series };
    const own = grids.filter((one) => one.title === grid);
    return figure(title, caption, chart, folded("Figures by lineage and agent", own.map(gridHtml)));
  });
  return html`<div class="figures">${figures}${stats.overlap.length > 0 && overlapFigure(stats)}</div>
<p class="soft note">${footnote(stats)}</p>`;
}
