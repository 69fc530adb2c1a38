import { flaggedBy } from "../../review/merge/same-line.ts";
import { sum } from "../../system/sum.ts";
import { summaryOf } from "../../vote/attempts.ts";
import type { Locale } from "../../vote/language/locale.ts";
import type { JudgeResult, VoteIssue, VoteResult } from "../../vote/result.ts";
import { placeOf } from "../issues.ts";
import { claimText } from "../model-text.ts";
import type { Style } from "../style.ts";
import { HOST_BYTES, hang, oneLine, prose, sections } from "../text.ts";
import { block, COLOUR, type Limits, LOOSEST, listOf, problemLines, statusBlocks } from "./lines.ts";
import * as say from "./phrases.ts";

const LIMITS: Limits[] = [
  LOOSEST,
  { entries: 6, width: 320 },
  { entries: 3, width: 220 },
  { entries: 2, width: 160 },
  { entries: 1, width: 140 },
];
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
  const praise = (text: string): string => claimText(`${paint("green", "+")} `, text, style, limits.width);
  const objections = say.objectionsOf(judge, locale);
  const objection = (problem: say.Problem): string =>
    problemLines(`${paint("red", "-")} `, [problem], limits, locale, style);
  return [
    claimText("", judge.reasoning, style, limits.width),
    block(locale.label.liked, listOf(judge.strengths, limits, praise, locale), style),
    block(locale.label.disliked, listOf(objections, limits, objection, locale), style),
    judge.verdict === "yes" && objections.length === 0 ? paint("dim", locale.label.content) : "",
    prose("", paint("yellow", say.unheardReason(judge, locale)), style),
    judge.failure ? prose("", paint("dim", say.short(judge.failure.message, limits.width)), style) : "",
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
    prose("", paint("dim", say.short(judge.focus, limits.width)), inside),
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
    say.dotted(locale.heading.tally, locale.tally.weight),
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

/** Vetoes, what is still serious in a pass, and the lines that most judges flagged. */
function issueSections(result: VoteResult, limits: Limits, locale: Locale, style: Style): string {
  const show = (line: VoteIssue[]): string => {
    const { length } = flaggedBy(line);
    const problems = line.map((issue) => ({ ...summaryOf(issue), tags: length > 1 ? [locale.judges(length)] : [] }));
    return problemLines(`  ${style.paint("red", "!")} `, problems, limits, locale, style);
  };
  const listed = (heading: string, lines: VoteIssue[][]): string =>
    block(heading, listOf(lines, limits, show, locale, "    "), style);
  const { blockers, serious, others } = say.openLines(result);
  return sections(
    listed(locale.heading.blockers, blockers),
    listed(locale.heading.serious, serious),
    listed(
      locale.issue.consensus,
      others.filter(([first]) => first?.consensus),
    ),
  );
}

function sinceLastAttempt({ attempt, issues }: VoteResult, limits: Limits, locale: Locale, style: Style): string {
  const summaries = issues.map((issue) => ({ ...summaryOf(issue), group: issue.group }));
  const moved = statusBlocks(summaries, limits, locale, { paint: style.paint, width: style.width - 2 });
  const indented = moved.map((text) => text.replace(/^(?=.)/gm, "  "));
  return attempt > 1 ? block(locale.heading.since, indented, style) : "";
}

function advice(result: VoteResult, limits: Limits, locale: Locale, style: Style): string {
  const { paint } = style;
  const tips = result.tips.map(({ issue: id, text, judges }, index) => {
    const issue = result.issues.find((candidate) => candidate.id === id);
    const source = say.dotted(issue && say.pathText(placeOf(issue), locale), locale.judges(judges));
    return `${claimText(`  ${index + 1}. `, text, style, limits.width * 1.5)}\n${prose("     ", paint("dim", source), style)}`;
  });
  const notes = say.voteNotes(result, locale, limits.entries).map((note) => prose("  • ", note, style));
  // Commands are neither wrapped nor isolated, so that they can be copied.
  const steps = say.firstOf(say.nextSteps(result), limits.entries * 3, (step) => say.short(step, 200), locale);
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
export function voteResultText(result: VoteResult, locale: Locale, style: Style): string {
  return sections(
    sinceLastAttempt(result, LOOSEST, locale, style),
    issueSections(result, LOOSEST, locale, style),
    tally(result, locale, style),
    verdict(result, locale, style),
    advice(result, LOOSEST, locale, style),
  );
}

/** The whole vote, verdict first. The judges' text is shortened, and at last their cards, until a host will take it. */
export function voteText(result: VoteResult, locale: Locale, style: Style): string {
  const around = (limits: Limits, jury: string[], withSince = true): string =>
    sections(
      verdict(result, locale, style),
      tally(result, locale, style),
      issueSections(result, limits, locale, style),
      ...jury,
      withSince && sinceLastAttempt(result, limits, locale, style),
      advice(result, limits, locale, style),
    );
  const fits = (text: string): boolean => Buffer.byteLength(text) <= HOST_BYTES;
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
    const text = around(TIGHTEST, [block(locale.heading.jury, rows, style)], entries > 0);
    if (fits(text)) return text;
  }
  return sections(verdict(result, locale, style), tally(result, locale, style), oneLine(result.dir));
}
