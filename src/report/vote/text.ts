import type { Finding } from "../../review/finding.ts";
import { gravity, isLive } from "../../review/issues/issue.ts";
import { sum } from "../../system/sum.ts";
import type { Locale } from "../../vote/language/locale.ts";
import type { JudgeResult, VoteIssue, VoteResult } from "../../vote/result.ts";
import { placeOf } from "../issues.ts";
import type { Style } from "../style.ts";
import { hang, oneLine, prose, sections } from "../text.ts";
import { block, COLOUR, type Limits, LOOSEST, listOf, problem, statusBlock } from "./lines.ts";
import * as say from "./phrases.ts";

/** Hosts cut longer output off. */
const MAX_BYTES = 7900;
const LIMITS: Limits[] = [LOOSEST, { entries: 3, width: 220 }, { entries: 2, width: 160 }, { entries: 1, width: 140 }];
const TIGHTEST: Limits = { entries: 1, width: 80 };
const MAX_BAR_WIDTH = 50;
const BAR_CELL = { yes: "█", unheard: "·", no: "░" } as const;
const GUTTER_WIDTH = 3;

function scoreText({ score, verdict }: JudgeResult, locale: Locale, { paint }: Style): string {
  const side = verdict ?? "unheard";
  const word = paint(["bold", COLOUR[side]], `${say.MARK[side]} ${locale.verdict[side]}`);
  return score === null ? word : `${paint("yellow", say.stars(score))}  ${say.outOfTen(score, locale)}  ${word}`;
}

function remarks(judge: JudgeResult, limits: Limits, locale: Locale, style: Style): string[] {
  const { paint } = style;
  const praise = (text: string): string => prose(`${paint("green", "+")} `, say.prepared(text, limits.width), style);
  const objection = (finding: Finding): string => {
    const about = { ...finding, ...finding.evidence, tags: say.findingTags(finding, locale) };
    return problem(`${paint("red", "-")} `, about, limits, locale, style);
  };
  const worstFirst = judge.findings.toSorted((a, b) => gravity(a.severity) - gravity(b.severity));
  return [
    block(locale.label.liked, listOf(judge.strengths, limits, praise, locale), style),
    block(locale.label.disliked, listOf(worstFirst, limits, objection, locale), style),
    judge.verdict === "yes" && worstFirst.length === 0 ? paint("dim", locale.label.content) : "",
    prose("", paint("yellow", say.unheardReason(judge, locale)), style),
    judge.failure ? prose("", paint("dim", say.prepared(judge.failure.message, limits.width)), style) : "",
  ].filter((text) => Bun.stripANSI(text));
}

/** Open on the right, where Arabic and emoji would put a border out of line. */
function card(judge: JudgeResult, limits: Limits, locale: Locale, style: Style): string {
  const { paint } = style;
  const inside = { paint, width: style.width - GUTTER_WIDTH };
  const edge = (line: string): string => paint(COLOUR[judge.verdict ?? "unheard"], line);
  const credits = say.dotted(say.weightText(judge, locale), say.agentText(judge, locale));
  const [title, ...body] = [
    prose("", paint("bold", say.judgeTitle(judge)), inside),
    prose("", paint("dim", say.prepared(judge.focus, limits.width)), inside),
    prose("", paint("dim", credits), inside),
    "",
    ...remarks(judge, limits, locale, inside),
  ].flatMap((text) => text.split("\n"));
  return [
    `${edge("╭─")} ${title}`,
    ...body.map((line) => `${edge("│")}  ${line}`.trimEnd()),
    prose(`${edge("╰─")} `, scoreText(judge, locale, style), style),
  ].join("\n");
}

export function judgeCard(judge: JudgeResult, locale: Locale, style: Style): string {
  return card(judge, LOOSEST, locale, style);
}

function tally(result: VoteResult, locale: Locale, style: Style): string {
  const { paint } = style;
  const sides = say.sides(result, locale);
  const width = Math.max(10, Math.min(MAX_BAR_WIDTH, Math.floor((style.width - 4) / 5) * 5));
  // Rounding up means that the yes side covers the mark exactly when it has more than the share.
  const endOf = (count: number): number =>
    Math.ceil(sum(sides.slice(0, count).map(({ share }) => share)) * width - 1e-9);
  const bar = sides.map(({ side }, index) =>
    paint(COLOUR[side], BAR_CELL[side].repeat(endOf(index + 1) - endOf(index))),
  );
  const mark = `${" ".repeat(width * say.PASS_SHARE + 2)}▲ `;
  const fits = Bun.stringWidth(mark + locale.tally.needed) <= style.width;
  const scores = say.scoresText(result, locale);
  return block(
    locale.heading.tally,
    [
      prose("  ", say.dotted(...sides.map(({ side, text }) => paint(COLOUR[side], text))), style),
      `  ${bar.join("")}`,
      paint("dim", fits ? mark + locale.tally.needed : `${mark.trimEnd()}\n${prose("  ", locale.tally.needed, style)}`),
      scores && prose("  ", scores, style),
    ],
    style,
  );
}

function verdict(result: VoteResult, locale: Locale, style: Style): string {
  const { decision } = result;
  return [
    `${say.DECISION_EMOJI[decision]} ${style.paint(["bold", COLOUR[decision]], locale.decision[decision])}`,
    prose("   ", say.because(result, locale), style),
    prose("   ", style.paint("dim", say.changeText(result, locale)), style),
  ].join("\n");
}

/** Vetoes, what most judges agree on, and how the issues have moved since the attempt before. */
function issueSections(result: VoteResult, limits: Limits, locale: Locale, style: Style): string {
  const live = result.issues.filter(isLive);
  const show = (issue: VoteIssue): string => {
    const tags = issue.raised_by.length > 1 ? [locale.judges(issue.raised_by.length)] : [];
    return problem(`  ${style.paint("red", "!")} `, { ...issue, tags }, limits, locale, style);
  };
  const listed = (heading: string, issues: VoteIssue[]): string =>
    block(heading, listOf(issues, limits, show, locale, "    "), style);
  const moved = (["fixed", "withdrawn", "open", "new"] as const).map((status) => {
    const issues = result.issues.filter((issue) => issue.status === status);
    const text = statusBlock(status, issues, limits, locale, { paint: style.paint, width: style.width - 2 });
    return text.replace(/^(?=.)/gm, "  ");
  });
  return sections(
    listed(
      locale.heading.blockers,
      live.filter(({ blocking }) => blocking),
    ),
    listed(
      locale.issue.consensus,
      live.filter(({ consensus, blocking }) => consensus && !blocking),
    ),
    result.attempt > 1 && block(locale.heading.since, moved, style),
  );
}

function advice(result: VoteResult, limits: Limits, locale: Locale, style: Style): string {
  const { paint } = style;
  const tips = result.tips.map(({ issue: id, text, judges }, index) => {
    const issue = result.issues.find((candidate) => candidate.id === id);
    const source = say.dotted(issue && say.pathText(placeOf(issue), locale), locale.judges(judges));
    return prose(`  ${index + 1}. `, `${say.prepared(text, limits.width * 1.5)}\n${paint("dim", source)}`, style);
  });
  const notes = say.voteNotes(result, locale, limits.entries).map((note) => prose("  • ", note, style));
  // Commands are neither wrapped nor isolated, so that they can be copied.
  const steps = say.firstOf(say.nextSteps(result), limits.entries * 3, (step) => say.prepared(step, 200), locale);
  return sections(
    block(`💡 ${locale.heading.tips}`, tips, style),
    block(locale.heading.notes, notes, style),
    block(
      locale.heading.next,
      steps.map((step) => `  ${step}`),
      style,
    ),
    hang("", paint("dim", locale.note.folder(`\n${oneLine(result.dir)}`)), style).replace(/ +\n/, "\n"),
  );
}

/** What follows the cards on a terminal. */
export function voteFinale(result: VoteResult, locale: Locale, style: Style): string {
  return sections(
    issueSections(result, LOOSEST, locale, style),
    tally(result, locale, style),
    verdict(result, locale, style),
    advice(result, LOOSEST, locale, style),
  );
}

/** The whole vote, verdict first. The judges' text is shortened, and at last their cards, until a host will take it. */
export function voteText(result: VoteResult, locale: Locale, style: Style): string {
  const around = (limits: Limits, jury: string[]): string =>
    sections(
      verdict(result, locale, style),
      tally(result, locale, style),
      ...jury,
      issueSections(result, limits, locale, style),
      advice(result, limits, locale, style),
    );
  const fits = (text: string): boolean => Buffer.byteLength(text) <= MAX_BYTES;
  for (const limits of [...LIMITS, TIGHTEST]) {
    const text = around(
      limits,
      result.judges.map((judge) => card(judge, limits, locale, style)),
    );
    if (fits(text)) return text;
  }
  const row = (judge: JudgeResult): string =>
    prose("  ", `${say.judgeTitle(judge)}\n   ${scoreText(judge, locale, style)}`, style);
  for (let entries = result.judges.length; entries >= 0; entries--) {
    const rows = listOf(result.judges, { ...TIGHTEST, entries }, row, locale);
    const text = around(TIGHTEST, [block(locale.heading.jury, rows, style)]);
    if (fits(text)) return text;
  }
  return sections(verdict(result, locale, style), tally(result, locale, style), oneLine(result.dir));
}
