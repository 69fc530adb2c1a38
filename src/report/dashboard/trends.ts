import { type Branch, LIMITS, type Overview } from "../../insights/overview.ts";
import { type Html, html } from "../html.ts";
import { counted, oneLine } from "../text.ts";
import type { Lines } from "./chart.ts";
import { figure, folded, gridHtml, localTime } from "./figure.ts";

const CHARTED_AGENTS = 8;
const CHARTED_RACES = 300;

function branchFigure({ project, name, votes }: Branch): Html {
  // The score of a jury that was not all heard is no point on the trend.
  const values = votes.map(({ decision, weighted_score }) => (decision === "incomplete" ? null : weighted_score));
  const chart: Lines = {
    type: "lines",
    xLabel: "Attempt",
    x: votes.map(({ attempt }) => attempt),
    range: [0, 10],
    series: [{ label: "Score", colour: "--c1", values }],
  };
  const rows = votes.map(({ attempt, created_at, decision, weighted_score }) => [
    String(attempt),
    localTime(Date.parse(created_at)),
    decision,
    weighted_score?.toFixed(1) ?? "-",
  ]);
  const title = oneLine(name);
  const caption = `${oneLine(project)} · attempt ${votes.at(-1)?.attempt}: ${votes.at(-1)?.decision}`;
  const grid = { title, head: ["Attempt", "When", "Decision", "Weighted score"], rows };
  return figure(title, caption, chart, folded("Attempts", gridHtml(grid)));
}

export function votesSection({ branches, totalBranches }: Overview): Html {
  if (branches.length === 0)
    return html`<p class="card empty">No votes yet. Call one with <code>godmode vote</code>.</p>`;
  return html`<div class="figures small">${branches.map(branchFigure)}</div>
<p class="soft note">Weighted scores on the latest ${branches.length} of ${counted(totalBranches, "branch", "branches")}, up to ${LIMITS.attempts} attempts each.</p>`;
}

export function ratingsSection({ ratings, ratingHistory }: Overview): Html {
  if (ratings.length === 0) {
    return html`<p class="card empty">No ratings yet. A race of two or more agents earns them: <code>godmode forge</code>.</p>`;
  }
  const charted = ratings.slice(0, CHARTED_AGENTS);
  const moments = [...new Set(ratingHistory.map(({ at }) => at))].sort((a, b) => a - b);
  const stride = Math.ceil(moments.length / CHARTED_RACES);
  const sampled = moments.filter((_, index) => (moments.length - 1 - index) % stride === 0);
  const byAgent = Map.groupBy(ratingHistory, ({ agent }) => agent);
  const series = charted.map(({ agent }, index) => {
    const own = byAgent.get(agent) ?? [];
    const values = sampled.map((time) => own.findLast(({ at }) => at <= time)?.rating);
    const rounded = values.map((rating) => (rating === undefined ? null : Math.round(rating)));
    return { label: oneLine(agent), colour: `--c${index + 1}`, values: rounded };
  });
  const rows = ratings.map(({ agent, rating, games, provisional }) => {
    const past = [rating, ...(byAgent.get(agent) ?? []).map((point) => point.rating)].sort((a, b) => a - b);
    const marks = [rating, past[0] ?? rating, past.at(-1) ?? rating].map((value) => String(Math.round(value)));
    return [oneLine(agent), ...marks, `${games}${provisional ? " (provisional)" : ""}`];
  });
  const chart: Lines = { type: "lines", xLabel: "Time", x: sampled.map((time) => time / 1000), series };
  const grid = { title: "Ratings", head: ["Agent", "Now", "Lowest", "Highest", "Games"], rows };
  return figure("Overall rating", `The best ${counted(charted.length, "agent")} in forge races`, chart, gridHtml(grid));
}
