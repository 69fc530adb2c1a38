import { listTree, type TreeEntry } from "../../repo/entries.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { TestRun } from "../../workspace/test-outcome.ts";
import type { TestCounts } from "../../workspace/test-report.ts";
import { type Copy, openCopy } from "../../workspace/tests.ts";
import { type RaceConfig, runAt, runOn, textAt } from "../race-config.ts";
import { type Calls, type Files, followCommands } from "./calls.ts";
import { type CannotRun, whyCannotRun } from "./unrunnable.ts";
import { ownFailure } from "./verdict.ts";

export interface Baseline {
  passes: boolean;
  /** Null without a holdout. */
  holdoutPasses: boolean | null;
  counts: TestCounts | null;
  output: string;
  /** The base's copy, left in place. */
  copy: Copy;
  holdoutOutput: string;
  entries: TreeEntry[];
  calls: Calls;
  /** The checking scripts that the fitness command runs. */
  programs: Set<string>;
}

const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 2000;

function cannotRun(what: string, { cause, hint }: CannotRun, { output }: TestRun): GodmodeError {
  const end = output.trimEnd().split("\n").slice(-SHOWN_LINES).join("\n").slice(-SHOWN_CHARACTERS);
  const message = `The ${what} command cannot run on the untouched code: ${cause.replace(/\.$/, "")}.\n${end}`;
  return new GodmodeError("forge.cannot_run", message.trimEnd(), hint);
}

/** Runs the checks on the untouched code, and throws if one of them cannot run at all. */
export async function runBaseline(config: RaceConfig): Promise<Baseline> {
  const [copy, entries] = await Promise.all([
    openCopy(config.repo, config.base, config.copies),
    listTree(config.repo.own, config.base),
  ]);
  const { dir, setupFailure } = copy;
  if (setupFailure) {
    const hint = setupFailure.timedOut ? "Allow longer with --fitness-timeout SECONDS." : "Correct --setup.";
    throw cannotRun("set-up", { cause: ownFailure(setupFailure) ?? "it failed", hint }, setupFailure);
  }
  const paths = new Set(entries.map(({ path }) => path));
  const files: Files = { paths, read: (path) => (paths.has(path) ? textAt(dir, path) : "") };
  const calls = followCommands(
    [config.fitness, config.holdout ?? "", config.setup ?? ""],
    config.copies.subfolder,
    files,
  );
  const { programs } = followCommands([config.fitness], config.copies.subfolder, files);
  const checked = (what: string, run: TestRun): TestRun => {
    const why = whyCannotRun(run, calls, files);
    if (why) throw cannotRun(what, why, run);
    return run;
  };

  const fitness = checked("fitness", await runAt(config, copy, config.fitness));
  const holdout = config.holdout ? checked("holdout", await runOn(config, config.base, config.holdout)) : null;
  return {
    passes: ownFailure(fitness) === null,
    holdoutPasses: holdout && ownFailure(holdout) === null,
    counts: fitness.counts,
    output: fitness.output,
    holdoutOutput: holdout?.output ?? "",
    copy,
    entries,
    calls,
    programs,
  };
}

/** Whether what was red on the untouched code still is. If not, it was flaky, and any patch could have passed. */
export async function staysRed(config: RaceConfig, { passes, holdoutPasses, copy }: Baseline): Promise<boolean> {
  const failed = [!passes && config.fitness, holdoutPasses === false && config.holdout];
  for (const command of failed) {
    if (!command) continue;
    // The used worktree costs nothing, but what the first run left there may be why a second passes.
    if (ownFailure(await runAt(config, copy, command)) !== null) return true;
    if (ownFailure(await runOn(config, config.base, command)) !== null) return true;
  }
  return false;
}
