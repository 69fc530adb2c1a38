import { isBlocker } from "../../review/finding.ts";
import { gravity, type Issue, isLive, stands } from "../../review/issues/issue.ts";
import { unseenPaths } from "../../review/unreviewed.ts";
import type { Locale } from "../../vote/language/locale.ts";
import type { IssueSummary, JudgeResult, SeatedJudge, VoteIssue, VoteResult } from "../../vote/result.ts";
import { PASS_PERCENT } from "../../vote/tally.ts";
import { excerpt, oneLine } from "../text.ts";
import { byUrgency, dismissCommands } from "../unreviewed.ts";

export const PASS_SHARE = PASS_PERCENT / 100;
export const DECISION_EMOJI = { pass: "🎉", fail: "🚧", incomplete: "⏳" } as const;
export const MARK = { pass: "✓", fail: "✗", incomplete: "?", yes: "✓", no: "✗", unheard: "?" } as const;
const MAX_NAME_WIDTH = 60;
const MAX_PATH_WIDTH = 120;

type Part = string | false | null | undefined;

export function dotted(...parts: Part[]): string {
  return parts.filter(Boolean).join(" · ");
}

/** Keeps a path or a number in its own order inside right-to-left text. */
export function ltr(text: string, { direction }: Locale): string {
  return direction === "rtl" && text ? `\u2066${text}\u2069` : text;
}

/** Someone else's text, on one line and of a known size. */
export function short(text: string, width = MAX_NAME_WIDTH): string {
  return excerpt(text, width);
}

export function pathText(path: string, locale: Locale): string {
  return ltr(short(path, MAX_PATH_WIDTH), locale);
}

function formatted(value: number, { language }: Locale, options: Intl.NumberFormatOptions): string {
  // Digits match those of paths and line numbers, and `ltr` does the job of Intl's own direction marks.
  return value.toLocaleString(language, { numberingSystem: "latn", ...options }).replace(/\p{Cf}/gu, "");
}

/** Never rounded up: a 6.999 that says no must not read as 7. */
export function decimal(value: number, locale: Locale): string {
  const options = { minimumFractionDigits: 1, maximumFractionDigits: 2, roundingMode: "trunc" } as const;
  return formatted(Number(value.toFixed(8)), locale, options);
}

export function outOfTen(score: number, locale: Locale): string {
  return ltr(`${decimal(score, locale)}/10`, locale);
}

export function movement(change: number, locale: Locale): string {
  if (change === 0) return ltr(`±${decimal(0, locale)}`, locale);
  return ltr(`${change > 0 ? "▲ +" : "▼ -"}${decimal(Math.abs(change), locale)}`, locale);
}

export function stars(score: number): string {
  return "★".repeat(Math.floor(score)).padEnd(10, "☆");
}

export function judgeTitle({ emoji, name, title }: SeatedJudge): string {
  return `${short(emoji, 16)} ${dotted(short(name), short(title))}`;
}

export function weightText({ weight }: SeatedJudge, locale: Locale): string {
  return `${locale.label.weight} ${ltr(decimal(weight, locale), locale)}`;
}

export function agentText({ agent, model }: JudgeResult, locale: Locale): string {
  return ltr(model && !agent.includes(model) ? `${short(agent)} (${short(model)})` : short(agent), locale);
}

/** Why a judge has no vote; empty if it has one. */
export function unheardReason({ unheard, failure }: JudgeResult, locale: Locale): string {
  if (!unheard) return "";
  return locale.unheard[unheard === "failed" ? (failure?.kind ?? "crashed") : unheard];
}

export function because({ decision, vetoed, unreviewed }: VoteResult, locale: Locale): string {
  if (decision === "incomplete" && unseenPaths(unreviewed).length > 0) return locale.because.unseen;
  return locale.because[decision === "fail" && vetoed ? "vetoed" : decision];
}

function targetText({ kind, detail }: VoteResult["target"], locale: Locale): string {
  if (kind === "last") return Number(detail) > 1 ? locale.lastCommits(Number(detail)) : locale.lastCommit;
  const known: Record<string, string> = locale.target;
  return [known[kind], pathText(detail, locale)].filter(Boolean).join(" ");
}

export function changeText({ target, size, mode, attempt }: VoteResult, locale: Locale): string {
  const lines = ltr(`+${size.added}\u00a0-${size.removed}`, locale);
  const attemptText = attempt > 0 && locale.attempt(attempt);
  return dotted(targetText(target, locale), `${locale.files(size.files)} ${lines}`, locale.mode[mode], attemptText);
}

export interface Side {
  side: "yes" | "no" | "unheard";
  share: number;
  text: string;
}

/** The jury's weight in the order of the bar: yes, not heard if there is any, no. */
export function sides({ weighted_yes, weighted_no, total_weight }: VoteResult, locale: Locale): Side[] {
  // Next to the threshold, a whole percentage would hide which side of it the vote is on.
  const maximumFractionDigits = Math.abs(weighted_yes / total_weight - PASS_SHARE) < 0.01 ? 2 : 0;
  const sideOf = (side: Side["side"], weight: number): Side => {
    const share = weight / total_weight;
    const percentage = formatted(share, locale, { style: "percent", maximumFractionDigits });
    return {
      side,
      share,
      text: `${locale.verdict[side]} ${ltr(`${decimal(weight, locale)} (${percentage})`, locale)}`,
    };
  };
  const unheard = Math.round((total_weight - weighted_yes - weighted_no) * 100) / 100;
  return [sideOf("yes", weighted_yes), ...(unheard > 0 ? [sideOf("unheard", unheard)] : []), sideOf("no", weighted_no)];
}

export function scoresText({ weighted_score, average_score, previous_score }: VoteResult, locale: Locale): string {
  if (weighted_score === null) return "";
  const { weighted, average, previous } = locale.tally;
  return dotted(
    `${weighted} ${outOfTen(weighted_score, locale)}`,
    average_score !== null && `${average} ${decimal(average_score, locale)}`,
    previous_score !== null &&
      `${previous} ${decimal(previous_score, locale)} (${movement(weighted_score - previous_score, locale)})`,
  );
}

/** Swedish is the locale that writes local time in ISO order. */
export function timeText(time: string): string {
  return new Date(time).toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}

/** The issues on each line, in their order. */
export function byLine<T extends IssueSummary>(issues: T[]): T[][] {
  return [...Map.groupBy(issues, ({ group, id }) => group ?? id).values()];
}

/** The lines that have an issue which vetoes; on a pass, those with a serious one; and all other open ones. */
export function openLines({ issues, decision }: VoteResult): Record<"blockers" | "serious" | "others", VoteIssue[][]> {
  const lines = Object.groupBy(byLine(issues.filter(isLive)), (line) => {
    if (line.some(({ blocking }) => blocking)) return "blockers";
    return decision === "pass" && line.some((issue) => isBlocker(issue) && stands(issue)) ? "serious" : "others";
  });
  return { blockers: [], serious: [], others: [], ...lines };
}

export function namesOf(types: string[], { judges }: VoteResult, locale: Locale): string {
  const names = types.map((type) => short(judges.find((judge) => judge.type === type)?.name ?? type));
  return new Intl.ListFormat(locale.language).format(names);
}

export function evidenceTags(
  {
    verified,
    file_path,
    quote,
    removed,
    outside_change,
    pre_existing,
  }: Pick<Issue, "verified" | "file_path" | "quote" | "removed" | "outside_change" | "pre_existing">,
  { issue }: Locale,
): string[] {
  const unverified = !verified && (file_path !== null || quote !== null);
  const outside = outside_change === true && (pre_existing ? issue.preExisting : issue.outside);
  return [unverified && issue.unverified, removed && issue.removed, outside].filter((tag) => tag !== false);
}

export interface Problem extends Omit<IssueSummary, "id" | "status"> {
  tags?: string[];
}

/** What a judge holds against the change, now and from earlier attempts, the gravest first. */
export function objectionsOf({ findings, open_issues }: JudgeResult, locale: Locale): Problem[] {
  const found = findings.map(({ evidence, ...finding }) => {
    const { file_path, line_number, quoted_line: quote, removed = false } = evidence;
    return {
      ...finding,
      file_path,
      line_number,
      tags: evidenceTags({ ...finding, file_path, quote, removed }, locale),
    };
  });
  const kept = open_issues.map((issue) => ({ ...issue, tags: [locale.status.open] }));
  return [...found, ...kept].sort((a, b) => gravity(a.severity) - gravity(b.severity));
}

/** The first few, then a count of the rest. */
export function firstOf<T>(items: T[], most: number, show: (item: T) => string, locale: Locale): string[] {
  const rest = items.length - most;
  return [...items.slice(0, most).map(show), ...(rest > 0 ? [`… ${locale.more(rest)}`] : [])];
}

export function voteNotes(result: VoteResult, locale: Locale, mostFiles = Number.POSITIVE_INFINITY): string[] {
  const { note } = locale;
  const listed = (files: string[]): string => dotted(...firstOf(files, mostFiles, String, locale));
  const unseen = byUrgency(result.unreviewed).map(
    ({ path, state }) => `${pathText(path, locale)} (${locale.unreviewed[state ?? "not_in_snapshot"]})`,
  );
  const policy = result.policy_files.map((path) => pathText(path, locale));
  return [
    result.cached && note.cached,
    result.security_judge && note[result.security_judge],
    unseen.length > 0 && note.unseen(listed(unseen)),
    policy.length > 0 && note.policy(listed(policy)),
    result.shared && note.shared(pathText(result.shared, locale)),
  ].filter((text) => typeof text === "string");
}

export function nextSteps({ judges, decision, unreviewed }: VoteResult): string[] {
  return [
    ...new Set(judges.flatMap(({ next_steps }) => next_steps.map(oneLine))),
    ...(decision === "incomplete" ? dismissCommands(unreviewed) : []),
  ];
}
