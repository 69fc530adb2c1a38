import { MINUTE_MS } from "../../system/time.ts";
import { type Content, type Html, html } from "../html.ts";
import type { Grid } from "../stats.ts";
import type { Chart } from "./chart.ts";

/** It scrolls sideways on a narrow screen, so the keyboard must be able to reach it. */
export function gridHtml({ title, head, rows }: Grid): Html {
  const row = ([name, ...cells]: string[]): Html =>
    html`<tr><th scope="row">${name}</th>${cells.map((cell) => html`<td>${cell}</td>`)}</tr>`;
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${title}"><table>
<thead><tr>${head.map((cell) => html`<th scope="col">${cell}</th>`)}</tr></thead>
<tbody>${rows.map(row)}</tbody></table></div>`;
}

export function folded(summary: string, content: Content): Html {
  return html`<details class="fold"><summary>${summary}</summary>${content}</details>`;
}

function drawing(title: string, chart: Chart): Html {
  if (chart.series.every(({ values }) => values.every((value) => value === null))) {
    return html`<p class="empty">${chart.type === "bars" && chart.unit === "$" ? "None was reported." : "Too little to tell."}</p>`;
  }
  const keys = chart.series.map(
    ({ label, colour }) => html`<li><i style="background: var(${colour})"></i>${label}</li>`,
  );
  return html`<div class="chart" role="img" aria-label="${title}: the table below has the figures" data-chart="${JSON.stringify(chart)}"></div>
${chart.type === "bars" && keys.length > 1 && html`<ul class="keys">${keys}</ul>`}`;
}

/** A chart, and the same figures as text. */
export function figure(title: string, caption: string, chart: Chart, figures: Html): Html {
  return html`<figure class="card"><figcaption><h3>${title}</h3><p class="soft">${caption}</p></figcaption>
${drawing(title, chart)}${figures}</figure>`;
}

/** In the zone of the machine that wrote the page. */
export function localTime(time: number): string {
  return new Date(time - new Date(time).getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16).replace("T", " ");
}
