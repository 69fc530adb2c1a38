import { listTree, type TreeEntry } from "../../repo/entries.ts";
import { GodmodeError } from "../../system/errors.ts";
import { textIn } from "../../workspace/folder-state.ts";
import { lastLines, type TestRun } from "../../workspace/test-outcome.ts";
import { type Copy, openCopy } from "../../workspace/tests.ts";
import { projectTester, type SuiteVerdict } from "../project-test.ts";
import { type RaceConfig, runAt, runOn } from "../race-config.ts";
import { type CommandFiles, commandFiles, type Files } from "./command-files.ts";
import { type CannotRun, whyCannotRun } from "./unrunnable.ts";
import { ownFailure } from "./verdict.ts";

/** What the checks show on the untouched code. */
export interface Baseline {
  passes: boolean;
  fitness: TestRun;
  holdout: TestRun | null;
  projectTest(tree: string): Promise<SuiteVerdict>;
  /** The base's copy, left in place. */
  copy: Copy;
  entries: TreeEntry[];
  files: Files;
  commands: CommandFiles;
}

function cannotRun(what: string, { cause, hint }: CannotRun, run: TestRun): GodmodeError {
  const message = `The ${what} command cannot run on the untouched code: ${cause.replace(/\.$/, "")}.\n${lastLines(run)}`;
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
  const files: Files = { paths, read: (path) => (paths.has(path) ? textIn(dir, path) : "") };
  const commands = commandFiles([config.fitness, config.holdout ?? "", config.setup ?? ""], config.subfolder, files);
  const checked = (what: string, run: TestRun): TestRun => {
    const why = whyCannotRun(run, commands, files);
    if (why) throw cannotRun(what, why, run);
    return run;
  };

  const known = (command: string): TestRun | undefined =>
    config.base === config.untouched ? config.prepared.get(command) : undefined;
  const fitness = checked("fitness", known(config.fitness) ?? (await runAt(config, copy, config.fitness)));
  const holdout = config.holdout
    ? checked("holdout", known(config.holdout) ?? (await runOn(config, config.base, config.holdout)))
    : null;
  const passes = ownFailure(fitness) === null;
  return {
    passes,
    fitness,
    holdout,
    projectTest: projectTester(
      config,
      passes ? new Set() : commandFiles([config.fitness], config.subfolder, files).checks,
    ),
    copy,
    entries,
    files,
    commands,
  };
}

export function failsHoldout({ holdout }: Baseline): boolean {
  return holdout !== null && ownFailure(holdout) !== null;
}

/** Whether what was red on the untouched code still is. If not, it was flaky, and any patch could have passed. */
export async function staysRed(config: RaceConfig, baseline: Baseline): Promise<boolean> {
  const { passes, copy } = baseline;
  const failed = [!passes && config.fitness, failsHoldout(baseline) && config.holdout];
  for (const command of failed) {
    if (!command) continue;
    // The base's copy costs nothing, but what an earlier run left there may be why a second passes.
    if (ownFailure(await runAt(config, copy, command)) !== null) return true;
    if (ownFailure(await runOn(config, config.base, command)) !== null) return true;
  }
  return false;
}
