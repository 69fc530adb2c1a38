import { basename } from "node:path";
import { withPaths } from "../workspace/worktree.ts";
import type { Trees } from "./edits.ts";
import type { Baseline } from "./fitness/baseline.ts";
import { commandFiles } from "./fitness/command-files.ts";
import type { RaceConfig } from "./race-config.ts";

/** Any other folder, such as `tests`, is likely to hold what the fitness command runs too. */
const HOLDOUT_FOLDER = /hold-?out|held-?out|hidden/i;

/** The project's checks that only the holdout names or leads to. */
export function holdoutFiles({ holdout, fitness, setup, subfolder }: RaceConfig, { files }: Baseline): string[] {
  if (!holdout) return [];
  const { paths } = files;
  const reachedBy = (commands: string[]): Set<string> => {
    const { named, checks } = commandFiles(commands, subfolder, files);
    const folders = [...named].filter((path) => path !== subfolder && HOLDOUT_FOLDER.test(basename(path)));
    return new Set([
      ...[...checks].filter((path) => !/(make|just)file$/i.test(path)),
      ...[...paths].filter((path) => folders.some((folder) => path.startsWith(`${folder}/`))),
    ]);
  };
  return [
    ...reachedBy([holdout])
      .difference(reachedBy([fitness, setup ?? ""]))
      .intersection(paths),
  ];
}

export async function hiding({ repo }: RaceConfig, start: Trees, paths: string[]): Promise<Trees> {
  return { ...start, visible: await withPaths(repo, start.visible, repo.emptyTree, paths) };
}
