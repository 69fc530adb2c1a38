import plotScript from "uplot/dist/uPlot.iife.min.js" with { type: "text" };
import plotStyles from "uplot/dist/uPlot.min.css" with { type: "text" };
import type { Overview } from "../../insights/overview.ts";
import type { Figures } from "../../insights/statistics.ts";
import { sum } from "../../system/sum.ts";
import { type Html, html, ownMarkup, page } from "../html.ts";
import { totalCost } from "../stats.ts";
// The query keeps these out of our own type check: they have theirs, against the DOM.
import chartsSource from "./browser/charts.ts?text" with { type: "text" };
import runListSource from "./browser/run-list.ts?text" with { type: "text" };
import { localTime } from "./figure.ts";
import { reviewersSection } from "./reviewers.ts";
import { runsSection } from "./runs.ts";
import styles from "./styles.css" with { type: "text" };
import { ratingsSection, votesSection } from "./trends.ts";

const SECTIONS: [name: string, render: (overview: Overview) => Html][] = [
  ["Reviewers", ({ stats }) => reviewersSection(stats)],
  ["Votes", votesSection],
  ["Ratings", ratingsSection],
  ["Runs", runsSection],
];

function totals({ totalRuns, stats }: Overview): Html {
  const total = (value: (figures: Figures) => number): number => sum(stats.agents.map(value));
  const whole = (count: number): string => count.toLocaleString("en");
  const tiles = [
    ["Runs", whole(totalRuns)],
    ["Reviews", whole(total((one) => one.reviews))],
    ["Findings verified", `${whole(total((one) => one.verified.count))} of ${whole(total((one) => one.verified.of))}`],
    ["Reported cost", totalCost(stats)],
  ];
  return html`<dl class="totals">${tiles.map(([name, value]) => html`<div class="card"><dt class="soft">${name}</dt><dd>${value}</dd></div>`)}</dl>`;
}

export function dashboardPage(overview: Overview): string {
  const transpiler = new Bun.Transpiler({ loader: "ts", target: "browser" });
  const ours = [runListSource, chartsSource].map((source) => `{\n${transpiler.transformSync(source)}}`);
  const body = html`<header><div><h1>godmode</h1><p class="soft">This machine's history, as of ${localTime(overview.writtenAt)}</p></div>
<nav aria-label="Sections">${SECTIONS.map(([name]) => html`<a href="#${name.toLowerCase()}">${name}</a>`)}</nav></header>
${totals(overview)}
${SECTIONS.map(([name, render]) => html`<section id="${name.toLowerCase()}"><h2>${name}</h2>${render(overview)}</section>`)}`;
  return page({
    title: "godmode dashboard",
    styles: ownMarkup(plotStyles + styles),
    script: [plotScript, ...ours].join("\n"),
    body,
  });
}
