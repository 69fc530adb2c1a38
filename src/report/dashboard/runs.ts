import { LIMITS, type ListedRun, type Overview } from "../../insights/overview.ts";
import type { CodeLine, RunIssues, ShownIssue } from "../../insights/run-issues.ts";
import { otherStatements } from "../../review/issues/issue.ts";
import { groupByLine } from "../../review/merge/same-line.ts";
import { codeHtml, type Html, html, modelHtml } from "../html.ts";
import { issueTags, placeOf } from "../issues.ts";
import { outcomeOf } from "../runs.ts";
import { counted, duration, excerpt, plain } from "../text.ts";
import { localTime } from "./figure.ts";

/** The script shows the rest, as many at a time. */
const FIRST_RUNS = 20;
const MAX_LINE = 200;
const MAX_PROSE = 800;
const OUTCOME_NAMES: Record<string, string> = { yes: "yes (passed)", no: "no (blocked or failed)" };

function cut(text: string, most: number): string {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}

function codeLine({ number, text, quoted }: CodeLine): Html {
  const shown = plain(cut(text, MAX_LINE));
  return html`<span class="line"><b>${number}</b>${quoted ? html`<mark>${shown}</mark>` : html`<span>${shown}</span>`}</span>`;
}

function issueHtml(issue: ShownIssue): Html {
  const { id, severity, category, status, claim, suggestion, raised_by, blocking } = issue;
  const state = status === "new" || status === "open" ? blocking && "blocks" : status;
  const tags = [state, category, ...issueTags(issue)].filter(Boolean).join(" · ");
  const raisers = raised_by.length > 0 && ` · raised by ${excerpt(raised_by.join(", "), MAX_LINE)}`;
  const others = otherStatements(issue);
  const fixes = [suggestion, ...others.suggestions].filter(Boolean);
  return html`<p><span class="pill ${severity}">${severity}</span> <span class="soft">${tags}</span></p>
${[claim, ...others.claims].map((text) => modelHtml(cut(text, MAX_PROSE)))}
${fixes.map((fix) => html`<div class="soft fix"><b>Fix</b>${modelHtml(cut(fix, MAX_PROSE))}</div>`)}
<p class="soft"><code>${id}</code>${raisers}</p>`;
}

/** The issues on one line, beside its code. */
function lineHtml(issues: [ShownIssue, ...ShownIssue[]]): Html {
  const [issue] = issues;
  const { code } = issue;
  return html`<article class="issue"><div>${issues.map(issueHtml)}</div>
<div><p class="soft"><code>${excerpt(placeOf(issue), MAX_LINE)}</code></p>${code.length > 0 && html`<pre>${code.map(codeLine)}</pre>`}</div></article>`;
}

function issuesHtml({ shown, total }: RunIssues): Html {
  const more =
    total > shown.length &&
    html`<p class="soft">${counted(total - shown.length, "more issue")} in the run's folder.</p>`;
  return html`${groupByLine(shown).map(lineHtml)}${more}`;
}

function runHtml(run: ListedRun, index: number): Html {
  const { id, kind, title, project, started_at, finished_at, issues, reason } = run;
  const [colour, outcome] = outcomeOf(run);
  const facts = [kind, excerpt(project, 40), issues && counted(issues.total, "issue")].filter(Boolean).join(" · ");
  const took = finished_at !== null && `Took ${duration(finished_at - started_at)}. `;
  return html`<details class="run"${index >= FIRST_RUNS && html` hidden`}><summary><span class="pill ${colour}">${outcome}</span> <span class="title">${excerpt(title, 120)}</span> <span class="soft">${facts}</span> <time class="soft">${localTime(started_at)}</time></summary>${reason && codeHtml(reason)}${issues && issuesHtml(issues)}<p class="soft">${took}<code>godmode runs show ${id}</code></p></details>`;
}

export function runsSection({ runs, totalRuns }: Overview): Html {
  if (runs.length === 0)
    return html`<p class="card empty">No runs yet. <code>godmode demo</code> needs no account.</p>`;
  const outcomes = [...new Set(runs.map((run) => outcomeOf(run)[1]))].sort();
  return html`<div class="tools"><input id="filter" type="search" aria-label="Filter the runs" placeholder="Filter by title, command, file or claim">
<select id="outcome" aria-label="Outcome"><option value="">Any outcome</option>${outcomes.map((outcome) => html`<option value="${outcome}">${OUTCOME_NAMES[outcome] ?? outcome}</option>`)}</select>
<p id="matches" class="soft" role="status"></p></div>
<div id="run-list" class="card" data-step="${FIRST_RUNS}">${runs.map(runHtml)}</div>
<button id="more" type="button" hidden>Show more</button>
<p class="soft note">This page lists the newest ${runs.length} of ${counted(totalRuns, "run")}. Issues are shown as each run left them, for those of the
newest ${LIMITS.detailedRuns} that still have their folder: up to ${LIMITS.issuesPerRun} a run and ${LIMITS.issues} in all, with long lines cut and credentials masked.</p>`;
}
