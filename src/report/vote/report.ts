import { isLive } from "../../review/issues/issue.ts";
import type { Locale } from "../../vote/language/locale.ts";
import type { JudgeResult, VoteResult } from "../../vote/result.ts";
import type { Report, Wording } from "../report.ts";
import { voteHtml } from "./page.ts";
import * as say from "./phrases.ts";

const OUTCOME = { pass: "pass", fail: "fail", incomplete: "no verdict" } as const;

function wordingOf(result: VoteResult, locale: Locale): Wording {
  const agreed = new Set(result.issues.filter(({ consensus }) => consensus).map(({ id }) => id));
  return {
    ...locale.heading,
    direction: locale.direction,
    fix: locale.issue.fix,
    alsoPut: locale.issue.alsoPut,
    issue: locale.issue.name,
    severity: (severity) => locale.severity[severity],
    category: (category) => locale.category[category],
    status: (status) => locale.status[status],
    raisedBy: (types) => `${locale.issue.raisedBy}: ${say.namesOf(types, result, locale)}`,
    tags: (issue) => [
      ...(agreed.has(issue.id) ? [locale.issue.consensus] : []),
      ...say.evidenceTags(issue, locale),
      ...(result.attempt > 1 && isLive(issue) ? [locale.status[issue.status]] : []),
    ],
    more: locale.more,
  };
}

function judgeRow(judge: JudgeResult, locale: Locale): string[] {
  const side = judge.verdict ?? "unheard";
  return [
    say.judgeTitle(judge),
    say.decimal(judge.weight, locale),
    judge.score === null ? "" : say.outOfTen(judge.score, locale),
    `${say.MARK[side]} ${locale.verdict[side]}`,
    say.dotted(...judge.strengths),
    say.agentText(judge, locale),
  ];
}

export function voteReport(result: VoteResult, locale: Locale): Report {
  const { decision, judges } = result;
  const { judge, weight, score, verdict, liked, agent } = locale.label;
  const silent = judges
    .filter(({ unheard }) => unheard)
    .map((one) => say.dotted(say.judgeTitle(one), say.unheardReason(one, locale), one.failure?.message));
  const reasons = judges
    .filter(({ verdict, reasoning }) => verdict === "no" && reasoning)
    .map((one) => say.dotted(say.judgeTitle(one), locale.verdict.no, one.reasoning));
  return {
    outcome: OUTCOME[decision],
    headline: say.dotted(locale.decision[decision], ...say.sides(result, locale).map(({ text }) => text)),
    subject: `${say.because(result, locale)} ${say.dotted(say.scoresText(result, locale), say.changeText(result, locale))}`,
    issues: result.issues,
    panel: {
      title: locale.heading.jury,
      head: [judge, weight, score, verdict, liked, agent],
      rows: judges.map((one) => judgeRow(one, locale)),
      leads: true,
    },
    tips: {
      title: locale.heading.tips,
      items: result.tips.map(
        (tip) => `${tip.text}${tip.text.includes("\n") ? "\n" : " "}(${locale.judges(tip.judges)})`,
      ),
    },
    notes: [...silent, ...reasons, ...say.voteNotes(result, locale)],
    next: say.nextSteps(result),
    wording: wordingOf(result, locale),
    page: () => voteHtml(result, locale),
  };
}
