import { competed } from "../forge/ranking.ts";
import type { Entry, ForgeResult, Proposal } from "../forge/result.ts";
import { WEIGHTS } from "../forge/score/score.ts";
import { shellWords } from "../system/shell-words.ts";
import { describeLevel } from "../workspace/sandbox/level.ts";
import type { Colour, Style } from "./style.ts";
import {
  counted,
  duration,
  excerpt,
  folderLine,
  hang,
  oneLine,
  plain,
  prose,
  sections,
  table,
  usageText,
  within,
} from "./text.ts";

const SHOWN_BLOCKERS = 3;
const BUDGET = { details: 4000, proposals: 6000 };

type Headline = [colour: Colour, word: string, detail: string];

function winnerHeadline({ winner, results, unreviewed, stage1_accepted }: ForgeResult): Headline {
  const [name, entry] = [oneLine(winner ?? ""), results[winner ?? ""]];
  if (unreviewed) return ["yellow", `? UNREVIEWED WINNER: ${name}`, "no reviewer gave a verdict, so read it yourself"];
  if (entry?.doubt)
    return ["yellow", `? UNPROVED WINNER: ${name}`, "the project's own tests could not show that it breaks nothing"];
  return ["green", `✓ WINNER: ${name}`, `${entry?.score} points${stage1_accepted ? ", accepted as the starter" : ""}`];
}

function headline(result: ForgeResult, { paint }: Style): string {
  const { outcome, proposals } = result;
  const choice = Object.values(proposals ?? {}).some(({ status }) => status === "ok")
    ? "nothing fails, so choose tests to race on"
    : "no proposed test is usable; give a --fitness that fails";
  const lines: Record<ForgeResult["outcome"], Headline> = {
    winner: winnerHeadline(result),
    all_failed: ["red", "✗ NO WINNER", "every patch failed or was blocked"],
    unproved: ["yellow", "? NO WINNER", "nothing could be proved"],
    refactor: ["yellow", "? NO WINNER", "a refactoring proves nothing; the green patches are ranked"],
    needs_tests: ["yellow", "? NO RACE YET", choice],
  };
  const [colour, word, detail] = lines[outcome];
  return `${paint(["bold", colour], word)}  ${detail}`;
}

function scoreboard({ ranking, results }: ForgeResult, style: Style): string {
  const { paint } = style;
  const parts = Object.keys(WEIGHTS) as (keyof typeof WEIGHTS)[];
  const rows = ranking.map((name) => {
    const entry = results[name] as Entry;
    const mark = entry.pass ? paint("green", "✓") : competed(entry) ? paint("red", "✗") : paint("yellow", "?");
    const points = parts.map((part) => (entry.parts ? String(Math.round(entry.parts[part] * 10) / 10) : "-"));
    return [
      `${mark} ${excerpt(name, 20)}`,
      entry.status.replace("_", " "),
      paint("bold", String(entry.score)),
      ...points,
    ];
  });
  const head = [
    ["", "", "score", ...parts],
    ["", "", "/100", ...parts.map((part) => `/${WEIGHTS[part]}`)],
  ];
  return rows.length > 0
    ? table([...head.map((row) => row.map((cell) => cell && paint("dim", cell))), ...rows], style, "  ")
    : "";
}

function verdictLines({ pass, reason, review }: Entry): string[] {
  if (!review) return [pass ? "not reviewed" : reason];
  if (review.decision === "agree") return [`passed review by ${review.reviewer}`];
  if (!review.reviewer) return [pass ? `unreviewed: ${review.reason}` : reason];
  return review.blockers.slice(0, SHOWN_BLOCKERS).map(({ file_path, line_number, claim }) => {
    const place = [file_path, line_number].filter(Boolean).join(":");
    return `blocked by ${review.reviewer}${place && ` at ${place}`}: ${claim}`;
  });
}

function details(name: string, entry: Entry, style: Style): string {
  const cost = [duration(entry.milliseconds), entry.turns > 1 && counted(entry.turns, "turn"), usageText(entry.usage)];
  const { passed, of } = entry.rival_tests;
  const size = `${counted(entry.diff_lines, "line")} in ${counted(entry.files_changed, "file")}, tests and docs aside`;
  const remarks = [
    entry.pass && `${size}${of > 0 ? `; passes ${passed} of ${of} rivals' new tests` : ""}`,
    ...verdictLines(entry),
    entry.review?.waived.length && `not shown to the reviewer: ${entry.review.waived.join(", ")}`,
    entry.pass && entry.failure && `its patch counts, though it ended with ${entry.failure.kind}`,
    entry.left_out.length > 0 && `left out of its patch: ${entry.left_out.join(", ")}`,
  ].filter((remark) => typeof remark === "string");
  const title = `  ${style.paint("bold", oneLine(name))}  ${style.paint("dim", cost.filter(Boolean).join(", "))}`;
  const next =
    entry.next &&
    `    ${entry.pass && entry.review?.reviewer !== null ? "to take those edits too" : "to judge it again"}: ${oneLine(entry.next)}`;
  return [title, ...remarks.map((remark) => prose("    ", excerpt(remark, 300), style)), next]
    .filter(Boolean)
    .join("\n");
}

/** Code that the user is about to run or apply. Stripping an escape sequence would hide the code within it. */
export function legibleCode(code: string): string {
  return code
    .replaceAll("\r\n", "\n")
    .replace(
      /[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu,
      (odd) => `<U+${odd.charCodeAt(0).toString(16).padStart(4, "0").toUpperCase()}>`,
    )
    .trimEnd();
}

export function proposalText(name: string, proposal: Proposal, style: Style, withDiff: boolean): string {
  const { status, reason, run_cmd, needs_review, files, patch, diff, next } = proposal;
  const title = `  ${style.paint("bold", oneLine(name))}`;
  if (status !== "ok") return `${title}\n${prose("    ", excerpt(reason, 300), style)}`;
  return [
    title,
    // In full and unwrapped: this is what the user agrees to run.
    `    runs: ${oneLine(run_cmd ?? "")}`,
    needs_review &&
      `    ${style.paint("yellow", "That is more than a plain call of a test runner. Read it with care.")}`,
    prose("    adds: ", excerpt(files.join(", "), 300), style),
    `    read: ${oneLine(patch ?? "")}`,
    withDiff &&
      legibleCode(diff.replace(/^index \w+\.\.\w+\n/gm, "")).replace(/^/gm, `    ${style.paint("dim", "│")} `),
    next && `    race: ${plain(next)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** Why the project's own tests left the race without a verdict. */
function doubtOf({ winner, results }: ForgeResult): string | undefined {
  const open = Object.entries(results).filter(([name, { status }]) =>
    winner ? name === winner : status !== "blocked",
  );
  return open.flatMap(([, { doubt }]) => doubt ?? [])[0];
}

function judgeSteps(result: ForgeResult): string[] {
  const { run, sandbox, outcome, results } = result;
  const command = `  godmode forge judge ${run}${sandbox === "none" ? " --no-sandbox" : ""}`;
  if (doubtOf(result))
    return ["An old failure can hide a new one. Name tests that leave the old ones out:", `${command} --test COMMAND`];
  const isUnfinished = outcome === "unproved" && Object.values(results).some(({ pass }) => pass);
  return isUnfinished ? ["To judge the saved patches again:", command] : [];
}

function nextSteps({ winner, run, ranking, results }: ForgeResult): string[] {
  const green = ranking.filter((name) => results[name]?.pass);
  const best = winner ?? green.find((name) => results[name]?.review?.decision === "agree") ?? green[0];
  if (!best) {
    const admissible = ranking.find((name) => results[name]?.next);
    const tried = admissible ?? ranking.find((name) => results[name]?.patch);
    if (!tried) return [];
    return [
      admissible ? "Read a patch before you have it judged again:" : "Read a patch, or race again with more --context:",
      `  ${oneLine(shellWords(["godmode", "forge", "diff", run, "--agent", tried]))}`,
    ];
  }
  const which = winner ? run : `${run} --agent ${oneLine(best)}`;
  return [
    "Your files are untouched. To read the patch, and to take it:",
    `  godmode forge diff ${which}`,
    `  godmode forge apply ${which}`,
  ];
}

export function forgeText(result: ForgeResult, style: Style): string {
  const { paint } = style;
  const { comparison, synthesis, proposals, tests_from, fitness } = result;
  const more = (count: number): string => `  ${count} more in forge.json, in the run folder`;
  const about = [
    `${excerpt(result.task, 200)} (${result.class})`,
    fitness && `Fitness, run ${describeLevel(result.sandbox)}: ${excerpt(fitness, 200)}`,
  ];
  const offered = Object.entries(result.outcome === "needs_tests" ? (proposals ?? {}) : {});
  const notes = [
    tests_from && `The tests by ${tests_from} are part of every patch.`,
    comparison && `A close race: ${comparison.reason}${comparison.preferred ? "" : ", so the score decides"}.`,
    synthesis &&
      `Synthesis: ${synthesis.reason}. ${synthesis.stands ? `The refined patch (${synthesis.score} points) is the winner's.` : "The first patch stands."}`,
    Object.values(result.results).some(({ status }) => status === "failed" || status === "unproved") &&
      "What the tests printed is in AGENT-fitness.log, in the run folder.",
    doubtOf(result),
    ...result.notes,
    result.usage && `In all, with reviews: ${usageText(result.usage)}.`,
  ];
  return sections(
    [headline(result, style), ...about.flatMap((line) => (line ? hang("  ", paint("dim", line), style) : []))].join(
      "\n",
    ),
    scoreboard(result, style),
    within(
      BUDGET.details,
      result.ranking.map((name) => details(name, result.results[name] as Entry, style)),
      "\n",
      more,
    ),
    within(
      BUDGET.proposals,
      offered.map(([name, proposal]) => proposalText(name, proposal, style, false)),
      "\n\n",
      more,
    ),
    notes.flatMap((note) => (note ? prose("  - ", excerpt(note, 400), style) : [])).join("\n"),
    judgeSteps(result).join("\n"),
    nextSteps(result).join("\n"),
    folderLine(result.dir, style),
  );
}
