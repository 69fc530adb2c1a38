import type Plot from "uplot";
import type { Bars, Chart, Lines } from "../chart.ts";

declare const uPlot: typeof Plot;

type Drawing = [options: Plot.Options, data: Plot.AlignedData];

const BAR_HEIGHT = 30;
const CHARACTER_WIDTH = 6.6;
const WHOLE_STEPS = [1, 10, 100, 1000, 10_000, 100_000].flatMap((power) => [power, 2 * power, 5 * power]);

function colour(property: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(property);
}

function axis(settings: Plot.Axis): Plot.Axis {
  const grid = { stroke: colour("--line"), width: 1 };
  return { stroke: colour("--soft"), font: "12px system-ui, sans-serif", grid, ticks: { show: false }, ...settings };
}

function bars({ labels, series, unit }: Bars, width: number): Drawing {
  const room = Math.floor((width * 0.45) / CHARACTER_WIDTH);
  const names = labels.map((label, row) => {
    const star = series.every(({ values }) => values[row] === null) ? (unit === "$" ? " (none)" : " *") : "";
    return (label.length > room ? `${label.slice(0, room - 1)}…` : label) + star;
  });
  const rows = labels.map((_, row) => row);
  // Each bar runs from zero to its running total, so the longest is drawn first.
  const stacked = series
    .map((one, index) => ({
      fill: colour(one.colour),
      ends: rows.map((row) => series.slice(0, index + 1).reduce((sum, { values }) => sum + (values[row] ?? 0), 0)),
    }))
    .reverse();
  const paths = uPlot.paths.bars?.({ size: [0.62] });
  const options: Plot.Options = {
    width,
    height: labels.length * BAR_HEIGHT + 36,
    padding: [4, 18, 0, 0],
    legend: { show: false },
    cursor: { show: false },
    scales: {
      x: { time: false, ori: 1, dir: -1, range: () => [-0.5, labels.length - 0.5] },
      y: { ori: 0, range: (_plot, _min, max) => [0, unit === "%" ? 100 : max * 1.05 || 1] },
    },
    axes: [
      axis({
        side: 3,
        splits: () => rows,
        values: () => names,
        grid: { show: false },
        size: Math.max(...names.map((name) => name.length)) * CHARACTER_WIDTH + 14,
      }),
      axis({
        side: 2,
        size: 28,
        space: 44,
        ...(unit === "" && { incrs: WHOLE_STEPS }),
        values: (_plot, marks) => marks.map((mark) => (unit === "$" ? `$${mark}` : `${mark}${unit}`)),
      }),
    ],
    series: [{}, ...stacked.map(({ fill }) => ({ fill, paths, width: 0, points: { show: false } }))],
  };
  return [options, [rows, ...stacked.map(({ ends }) => ends)]];
}

function lines({ x, xLabel, series, range }: Lines, width: number): Drawing {
  const time = xLabel === "Time";
  const options: Plot.Options = {
    width,
    height: time ? 260 : 150,
    cursor: { y: false, drag: { x: false } },
    scales: {
      x: time ? { time } : { time, range: () => [(x[0] ?? 0) - 0.5, (x.at(-1) ?? 0) + 0.5] },
      y: range ? { range } : {},
    },
    axes: [
      axis({ grid: { show: false }, size: time ? 44 : 26, ...(!time && { incrs: WHOLE_STEPS, space: 28 }) }),
      axis({ size: time ? 48 : 28, space: 20, incrs: WHOLE_STEPS }),
    ],
    series: [
      { label: xLabel },
      ...series.map((one) => {
        const stroke = colour(one.colour);
        return { label: one.label, stroke, width: 2, spanGaps: true, points: { fill: stroke, size: 6 } };
      }),
    ],
  };
  return [options, [x, ...series.map(({ values }) => values)]];
}

for (const holder of document.querySelectorAll<HTMLElement>("[data-chart]")) {
  const chart: Chart = JSON.parse(holder.dataset.chart ?? "");
  let plot: Plot | undefined;
  const draw = (): void => {
    plot?.destroy();
    const width = holder.clientWidth;
    plot = new uPlot(...(chart.type === "bars" ? bars(chart, width) : lines(chart, width)), holder);
  };
  draw();
  // A frame later, since drawing resizes what is being observed.
  new ResizeObserver(() => requestAnimationFrame(() => holder.clientWidth !== plot?.width && draw())).observe(holder);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
}
