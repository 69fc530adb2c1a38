import { reported } from "../agents/failure.ts";
import { shellWords } from "../system/shell-words.ts";
import { sum } from "../system/sum.ts";
import { type Attempt, gaveUp, totalUsage } from "./attempt.ts";
import type { Entry, ForgeResult, Status } from "./result.ts";
import { compareEntries, scoreOf } from "./score/score.ts";

export const NO_RIVAL_TESTS = { passed: 0, of: 0 };

function statusOf(attempt: Attempt): { status: Status; reason: string } {
  const { check, answers } = attempt;
  const failure = answers[0]?.failure;
  // Silence after real edits is no outage: the patch speaks for itself.
  const isOutage = failure && (failure.kind !== "empty" || check.status === "empty");
  if (check.status === "passed" || check.status === "tampered") return check;
  if (isOutage) return { status: "unavailable", reason: `${failure.kind}: ${failure.message}` };
  const excuse = gaveUp(attempt);
  return excuse === undefined ? check : { status: "gave_up", reason: `gave up: ${excuse}` };
}

export function entryOf(attempt: Attempt, rivalTests: Entry["rival_tests"]): Entry {
  const { agent, check, built, answers, patch } = attempt;
  const { status, reason } = statusOf(attempt);
  const seen = status === "passed" ? check.inspection : null;
  const score = seen && scoreOf({ ...seen, milliseconds: check.milliseconds, rivalTests });
  const failure = answers.find((answer) => answer.failure)?.failure;
  return {
    agent: agent.name,
    lineage: agent.lineage,
    status,
    reason,
    patch,
    tampered: check.tampered,
    pass: score !== null,
    score: score?.total ?? 0,
    parts: score?.parts ?? null,
    allow: status === "tampered" ? shellWords(check.tampered.flatMap((path) => ["--allow", path])) : null,
    left_out: [...built.leftOut, ...check.restored],
    diff_lines: seen?.lines ?? 0,
    files_changed: seen?.files ?? 0,
    lint_warnings: seen?.lint ?? 0,
    style_problems: seen?.style ?? 0,
    duration_sec: check.milliseconds / 1000,
    rival_tests: rivalTests,
    turns: answers.length,
    milliseconds: sum(answers.map(({ milliseconds }) => milliseconds)),
    usage: totalUsage(attempt),
    failure: reported(failure),
  };
}

/** Best first. `order` is the order of entry, the last of the tie-breaks. */
export function ranked(entries: Record<string, Entry>, order: string[]): string[] {
  const comparable = (name: string): Parameters<typeof compareEntries>[0] => {
    const { score, lint_warnings, style_problems, diff_lines, files_changed, duration_sec } = entries[name] as Entry;
    return {
      score,
      lint: lint_warnings,
      style: style_problems,
      lines: diff_lines,
      files: files_changed,
      milliseconds: duration_sec * 1000,
      order: order.indexOf(name),
    };
  };
  const passes = (name: string): number => Number(entries[name]?.pass);
  return order
    .filter((name) => name in entries)
    .sort((a, b) => passes(b) - passes(a) || (passes(a) ? compareEntries(comparable(a), comparable(b)) : 0));
}

export function competed({ status }: Entry): boolean {
  return status !== "unavailable";
}

/** An outage is never a no, and a race on a green suite proves nothing. */
export function outcomeOf(entries: Entry[], refactor: boolean): ForgeResult["outcome"] {
  if (entries.some(({ pass }) => pass)) return refactor ? "refactor" : "winner";
  return entries.some(competed) ? "all_failed" : "unproved";
}

/** A starter is taken at once only for clean work that turned the fitness command itself from red to green. */
export function acceptsStarter(entry: Entry, baselinePasses: boolean, threshold: number): boolean {
  return entry.pass && !baselinePasses && entry.score >= threshold && entry.lint_warnings === 0;
}
