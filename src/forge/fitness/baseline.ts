import { listTree, type TreeEntry } from "../../repo/entries.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { ShellResult } from "../../workspace/shell.ts";
import { readTestCounts, type TestCounts } from "../../workspace/test-report.ts";
import { type Arena, checkIn, openSite } from "../arena.ts";
import { type Calls, type Files, followCommands } from "./calls.ts";
import { runOn, textAt } from "./site.ts";
import { type Obstacle, obstacleOf } from "./unrunnable.ts";
import { ownFailure } from "./verdict.ts";

export interface Baseline {
  passes: boolean;
  /** Null without a holdout. */
  holdoutPasses: boolean | null;
  counts: TestCounts | null;
  output: string;
  /** The base's worktree, left in place. */
  dir: string;
  holdoutOutput: string;
  entries: TreeEntry[];
  calls: Calls;
  /** The checking scripts that the fitness command runs. */
  programs: Set<string>;
}

const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 2000;

function cannotRun(what: string, { cause, hint }: Obstacle, { output }: ShellResult): GodmodeError {
  const end = output.trimEnd().split("\n").slice(-SHOWN_LINES).join("\n").slice(-SHOWN_CHARACTERS);
  const message = `The ${what} command cannot run on the untouched code: ${cause.replace(/\.$/, "")}.\n${end}`;
  return new GodmodeError("forge.cannot_run", message.trimEnd(), hint);
}

/** Runs the checks on the untouched code, and throws if one of them cannot run at all. */
export async function runBaseline(arena: Arena): Promise<Baseline> {
  const [{ dir, setupFailure }, entries] = await Promise.all([
    openSite(arena, arena.base),
    listTree(arena.repo.own, arena.base),
  ]);
  if (setupFailure) {
    const hint = setupFailure.timedOut ? "Allow longer with --fitness-timeout SECONDS." : "Correct --setup.";
    throw cannotRun("set-up", { cause: ownFailure(setupFailure) ?? "it failed", hint }, setupFailure);
  }
  const paths = new Set(entries.map(({ path }) => path));
  const files: Files = { paths, read: (path) => (paths.has(path) ? textAt(dir, path) : "") };
  const calls = followCommands([arena.fitness, arena.holdout ?? "", arena.setup ?? ""], arena.subfolder, files);
  const { programs } = followCommands([arena.fitness], arena.subfolder, files);
  const checked = (what: string, run: ShellResult): ShellResult => {
    const obstacle = obstacleOf(run, calls, files);
    if (obstacle) throw cannotRun(what, obstacle, run);
    return run;
  };

  const fitness = checked("fitness", await checkIn(arena, dir, arena.fitness));
  const holdout = arena.holdout ? checked("holdout", await runOn(arena, arena.base, arena.holdout)) : null;
  return {
    passes: ownFailure(fitness) === null,
    holdoutPasses: holdout && ownFailure(holdout) === null,
    counts: readTestCounts(fitness.output),
    output: fitness.output,
    holdoutOutput: holdout?.output ?? "",
    dir,
    entries,
    calls,
    programs,
  };
}

/** Whether what was red on the untouched code still is. If not, it was flaky, and any patch could have passed. */
export async function staysRed(arena: Arena, { passes, holdoutPasses, dir }: Baseline): Promise<boolean> {
  const failed = [!passes && arena.fitness, holdoutPasses === false && arena.holdout];
  for (const command of failed) {
    if (!command) continue;
    // The used worktree costs nothing, but what the first run left there may be why a second passes.
    if (ownFailure(await checkIn(arena, dir, command)) !== null) return true;
    if (ownFailure(await runOn(arena, arena.base, command)) !== null) return true;
  }
  return false;
}
