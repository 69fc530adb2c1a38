import type { Finding } from "../../review/finding.ts";
import { isLive, otherStatements } from "../../review/issues/issue.ts";
import { flaggedBy } from "../../review/merge/same-line.ts";
import type { Locale } from "../../vote/language/locale.ts";
import type { JudgeResult, VoteIssue, VoteResult } from "../../vote/result.ts";
import { type Content, codeHtml, type Html, html, modelHtml, page, phraseHtml } from "../html.ts";
import { placeOf } from "../issues.ts";
import { oneLine } from "../text.ts";
import * as say from "./phrases.ts";

const STYLES = html`
.pass, .yes, .fixed { --tone: var(--yes); }
.fail, .no, .critical, .high { --tone: var(--no); }
.incomplete, .unheard, .medium { --tone: var(--warn); }
.low { --tone: var(--accent); }
.result { padding: 2rem; text-align: center; border-top: .4rem solid var(--tone);
  background: radial-gradient(ellipse at top, color-mix(in srgb, var(--tone) 16%, var(--card)), var(--card) 70%); }
.result h1 { color: var(--tone); font-size: clamp(2rem, 7vw, 3.25rem); line-height: 1.4; }
.tally { max-width: 40rem; margin: 1.5rem auto .75rem; }
.sides { display: flex; justify-content: space-between; gap: 1rem; margin-bottom: .4rem; }
.sides b, .severity { color: var(--tone); font-weight: 700; }
.bar { display: flex; height: 1.25rem; border-radius: 1rem; overflow: hidden; }
.bar i { background: var(--tone); }
.bar .no { background: repeating-linear-gradient(135deg, var(--tone) 0 6px, var(--card) 6px 8px); }
.bar .unheard { background: var(--line); }
.mark { margin-block-start: -1.5rem; margin-inline-start: ${say.PASS_SHARE * 100}%; padding-block-start: 1.6rem;
  padding-inline-start: .4rem; border-inline-start: 2px solid var(--ink); text-align: start; position: relative; }
.jury { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(22rem, 100%), 1fr)); gap: 1rem; }
.judge { display: flex; flex-direction: column; gap: .5rem; }
.judge header, .judge footer { display: flex; align-items: center; gap: .75rem; }
.judge footer { margin-top: auto; padding-top: .75rem; border-top: 1px solid var(--line); flex-wrap: wrap; }
.face { flex: none; width: 3.5rem; border-radius: 50%; font-size: 1.75rem; line-height: 3.5rem; text-align: center;
  overflow: hidden; white-space: nowrap; background: color-mix(in srgb, var(--tone) 15%, var(--card)); }
.stars { color: var(--warn); font-size: 1.15rem; }
.pill { padding: .1rem .7rem; border-radius: 1rem; background: var(--tone); color: var(--card); font-weight: 700; }
footer .pill { margin-inline-start: auto; }
ul, ol { padding-inline-start: 1.4rem; }
li + li { margin-top: .35rem; }
li { break-inside: avoid; }
.liked ::marker { content: "+ "; color: var(--yes); }
.disliked ::marker { content: "− "; color: var(--no); }
ol ::marker { color: var(--accent); font-weight: 700; }
.issue { margin-bottom: .75rem; border-inline-start: .3rem solid var(--tone); }
.issue .more { margin-top: .6rem; padding-top: .6rem; border-top: 1px dashed var(--line); }
.fix { display: flex; gap: .4rem; }
.fix b { flex: none; }
.fix div { min-width: 0; }
.issue .pill { margin-inline-end: .15rem; font-size: .8rem; }
`;

function section(heading: string, body: Content): Content {
  return body && html`<section><h2>${heading}</h2>${body}</section>`;
}

function pill(text: string): Html {
  return html`<span class="pill">${text}</span> `;
}

function items(entries: Content[]): Html[] {
  return entries.map((entry) => html`<li>${entry}</li>`);
}

function problemTitle(severity: Finding["severity"], place: string, tags: string[], locale: Locale): Html {
  return html`<span class="severity ${severity}">${locale.severity[severity]}</span>
${place && html`<code>${place}</code>`} <span class="soft">${tags.map((tag) => `· ${tag} `)}</span>`;
}

function resultCard(result: VoteResult, locale: Locale): Html {
  const { decision } = result;
  const sides = say.sides(result, locale);
  return html`<header class="card result ${decision}">
<p class="soft">${say.dotted("godmode", decision !== "incomplete" && locale.heading.show)}</p>
<p class="about"><b>${phraseHtml(result.project)}</b> · ${locale.target.branch} <code>${oneLine(result.branch)}</code> · <time dir="ltr" datetime="${result.created_at}">${say.timeText(result.created_at)}</time></p>
<h1>${say.DECISION_EMOJI[decision]} ${locale.decision[decision]}</h1>
<p>${say.because(result, locale)}</p>
<div class="tally">
<p class="soft">${locale.tally.weight}</p>
<p class="sides">${sides.map(({ side, text }) => html`<b class="${side}">${text}</b> `)}</p>
<div class="bar" aria-hidden="true">${sides.map(({ side, share }) => html`<i class="${side}" style="width: ${(share * 100).toFixed(2)}%"></i>`)}</div>
<p class="mark soft">${locale.tally.needed}</p>
</div>
<p><b>${say.scoresText(result, locale)}</b></p>
<p class="soft">${say.changeText(result, locale)}</p>
<p class="soft">${locale.listing.rule}</p>
</header>`;
}

function judgeCard(judge: JudgeResult, locale: Locale): Html {
  const { label } = locale;
  const { score, failure } = judge;
  const side = judge.verdict ?? "unheard";
  const objections = say.objectionsOf(judge, locale).map((problem) => {
    const title = problemTitle(problem.severity, placeOf(problem), problem.tags ?? [], locale);
    return html`${title}${[problem.claim, ...(problem.other_claims ?? [])].map(modelHtml)}`;
  });
  const list = (kind: "liked" | "disliked", entries: Html[]): Content =>
    entries.length > 0 && html`<div><h4>${label[kind]}</h4><ul class="${kind}">${items(entries)}</ul></div>`;
  return html`<article class="card judge ${side}">
<header><span class="face" aria-hidden="true">${oneLine(judge.emoji)}</span><div>
<h3>${phraseHtml(judge.name)} · ${phraseHtml(judge.title)}</h3>
<p class="soft">${phraseHtml(judge.focus)}<br>${say.dotted(say.weightText(judge, locale), say.agentText(judge, locale))}</p>
</div></header>
${modelHtml(judge.reasoning)}
${list("liked", judge.strengths.map(modelHtml))}
${list("disliked", objections) || (side === "yes" && html`<p class="soft">${label.content}</p>`)}
${judge.unheard && html`<p>${say.unheardReason(judge, locale)}</p>`}
${failure && html`<p class="soft">${phraseHtml(failure.message)}</p>`}
<footer>${score !== null && html`<span class="stars" aria-hidden="true">${say.stars(score)}</span> <b>${say.outOfTen(score, locale)}</b>`}
<span class="pill">${say.MARK[side]} ${locale.verdict[side]}</span></footer>
</article>`;
}

/** `quote` is what is left to show of its own. */
function issueHtml(issue: VoteIssue, quote: string | null, badges: Content, result: VoteResult, locale: Locale): Html {
  const live = isLive(issue);
  const status = result.attempt > 1 || !live ? [locale.status[issue.status]] : [];
  const tags = [locale.category[issue.category], ...status, ...(live ? say.evidenceTags(issue, locale) : [])];
  const others = otherStatements(issue);
  const fixes = live ? [issue.suggestion, ...others.suggestions].filter(Boolean) : [];
  return html`<p>${issue.blocking && pill(locale.issue.veto)}${badges}${problemTitle(issue.severity, placeOf(issue), tags, locale)}</p>
${live && quote && codeHtml(quote)}
${[issue.claim, ...others.claims].map(modelHtml)}
${fixes.map((fix) => html`<div class="fix"><b>${locale.issue.fix}:</b><div>${modelHtml(fix)}</div></div>`)}
<p class="soft">${locale.issue.raisedBy}: ${say.namesOf(issue.raised_by, result, locale)} · <code>${oneLine(issue.id)}</code></p>`;
}

/** All the issues on one line, under one quote. */
function lineCard(line: VoteIssue[], result: VoteResult, locale: Locale): Html {
  const [first, ...rest] = line as [VoteIssue, ...VoteIssue[]];
  const consensus = first.consensus && pill(say.dotted(locale.issue.consensus, locale.judges(flaggedBy(line).length)));
  const under = (issue: VoteIssue): Html =>
    html`<div class="more">${issueHtml(issue, issue.quote === first.quote ? null : issue.quote, false, result, locale)}</div>`;
  return html`<article class="card issue ${isLive(first) ? first.severity : "fixed"}">
${issueHtml(first, first.quote, consensus, result, locale)}${rest.map(under)}
</article>`;
}

export function voteHtml(result: VoteResult, locale: Locale): string {
  const { heading } = locale;
  const { blockers, serious, others } = say.openLines(result);
  const issues = (title: string, lines: VoteIssue[][]): Content =>
    section(title, lines.length > 0 && lines.map((line) => lineCard(line, result, locale)));
  const tips = result.tips.map(
    ({ text, judges }) => html`${modelHtml(text)}<p class="soft">${locale.judges(judges)}</p>`,
  );
  const notes = say.voteNotes(result, locale);
  const steps = say.nextSteps(result).join("\n");
  const body = [
    resultCard(result, locale),
    issues(heading.blockers, blockers),
    issues(heading.serious, serious),
    section(heading.jury, html`<div class="jury">${result.judges.map((judge) => judgeCard(judge, locale))}</div>`),
    section(`💡 ${heading.tips}`, tips.length > 0 && html`<div class="card"><ol>${items(tips)}</ol></div>`),
    issues(heading.others, others),
    issues(heading.closed, say.byLine(result.issues.filter((issue) => !isLive(issue)))),
    section(heading.notes, notes.length > 0 && html`<ul>${items(notes)}</ul>`),
    section(heading.next, steps && html`<div class="card"><pre>${steps}</pre></div>`),
  ];
  return page({
    title: say.dotted("godmode", locale.decision[result.decision], oneLine(result.project), oneLine(result.branch)),
    language: locale.language,
    direction: locale.direction,
    styles: STYLES,
    body: html`${body}`,
  });
}
