import { budgetFor, totalOf } from "../review/budget.ts";
import { shellWords } from "../system/shell-words.ts";
import type { Attempt, Race } from "./attempt.ts";
import type { Entry, ForgeResult, Status } from "./result.ts";
import { compareEntries, scoreOf } from "./score/score.ts";

function statusOf({ check, work, review }: Attempt): { status: Status; reason: string } {
  const { failure, turns, gaveUp } = work;
  if (review?.decision === "disagree") return { status: "blocked", reason: review.reason };
  if (check.onlyTests && review?.decision === "incomplete") {
    return {
      status: "unproved",
      reason: `changes only tests, and nobody said that they are the task: ${review.reason}`,
    };
  }
  if (["passed", "tampered", "unproved"].includes(check.status)) return check;
  // Silence after real edits is no outage: the patch speaks for itself.
  if (failure && turns === 1 && (failure.kind !== "empty" || check.status === "empty")) {
    return { status: "unavailable", reason: `${failure.kind}: ${failure.message}` };
  }
  return gaveUp === null ? check : { status: "gave_up", reason: `gave up: ${gaveUp}` };
}

const allowFlags = (paths: string[]): string[] => paths.flatMap((path) => ["--allow", path]);

/** The command that could admit a patch, or get it a verdict, with no new build. */
export function nextCommand({ run, config, spend }: Race, { check, review }: Attempt): string | null {
  const flags = [
    ...allowFlags(check.admits),
    ...(check.lacks ? ["--setup", check.lacks.install] : []),
    ...(check.onlyTests && !review && check.status === "failed" ? ["--class", "test"] : []),
  ];
  if (flags.length === 0 && review?.reviewer !== null) return null;
  if (totalOf(spend).estimated_tokens > run.config.budget) flags.push("--budget", String(budgetFor(spend)));
  if (config.copies.sandbox.level === "none") flags.push("--no-sandbox");
  return shellWords(["godmode", "forge", "judge", run.id, ...flags]);
}

export function entryOf(attempt: Attempt, rivalTests = { passed: 0, of: 0 }): Omit<Entry, "next"> {
  const { check, work, patch, review } = attempt;
  const { status, reason } = statusOf(attempt);
  const seen = status === "passed" ? check.inspection : null;
  const score = seen && scoreOf({ ...seen, milliseconds: check.milliseconds, rivalTests });
  return {
    agent: work.agent,
    lineage: work.lineage,
    status,
    reason,
    patch,
    tampered: check.tampered,
    pass: score !== null,
    score: score?.total ?? 0,
    parts: score?.parts ?? null,
    allow: status === "tampered" ? shellWords(allowFlags(check.tampered)) : null,
    review,
    doubt: check.doubt,
    left_out: [...work.leftOut, ...check.restored],
    diff_lines: seen?.lines ?? 0,
    files_changed: seen?.files ?? 0,
    lint_warnings: seen?.lint ?? 0,
    style_problems: seen?.style ?? 0,
    duration_sec: check.milliseconds / 1000,
    rival_tests: rivalTests,
    turns: work.turns,
    milliseconds: work.milliseconds,
    usage: work.usage,
    failure: work.failure,
  };
}

/** The winner, then the proved, each the best first. `order` is the order of entry, the last of the tie-breaks. */
export function ranked(entries: Record<string, Entry>, order: string[], winner: string | null): string[] {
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
  const tier = (name: string): number => {
    const { pass, doubt, status } = entries[name] as Entry;
    return [name === winner, pass && !doubt, pass, status === "blocked", true].indexOf(true);
  };
  return order
    .filter((name) => name in entries)
    .sort((a, b) => tier(a) - tier(b) || (entries[a]?.pass ? compareEntries(comparable(a), comparable(b)) : 0));
}

/** The best patch that review has not ruled out, and the next if it is within `spread` points. */
export function finalists({ ranking, results }: Pick<ForgeResult, "ranking" | "results">, spread: number): string[] {
  const open = ranking.filter((name) => results[name]?.pass && results[name].review?.decision !== "incomplete");
  const points = (name: string): number => results[name]?.score ?? 0;
  const [best = ""] = open;
  return open
    .slice(0, 2)
    .filter((name) => points(best) - points(name) <= spread && results[name]?.doubt === results[best]?.doubt);
}

export function competed({ status }: Entry): boolean {
  return status !== "unavailable" && status !== "unproved";
}

/** An outage is never a no, and a race on a green suite proves nothing. */
export function outcomeOf(entries: Entry[], refactor: boolean): ForgeResult["outcome"] {
  if (entries.some(({ pass }) => pass)) return refactor ? "refactor" : "winner";
  return entries.some(competed) && !entries.some(({ status }) => status === "unproved") ? "all_failed" : "unproved";
}

/** A starter is taken at once only for clean work that turned the fitness command itself from red to green. */
export function acceptsStarter(entry: Entry, baselinePasses: boolean, threshold: number): boolean {
  return entry.pass && !entry.doubt && !baselinePasses && entry.score >= threshold && entry.lint_warnings === 0;
}
