import { basename, join } from "node:path";
import { withPaths } from "../workspace/worktree.ts";
import type { Trees } from "./edits.ts";
import type { Baseline } from "./fitness/baseline.ts";
import { type Files, followCommands, looksLikeCheck } from "./fitness/calls.ts";
import type { RaceConfig } from "./race-config.ts";
import { textAt } from "./race-config.ts";

/** Any other folder, such as `tests`, is likely to hold what the fitness command runs too. */
const HOLDOUT_FOLDER = /hold-?out|held-?out|hidden/i;

/** The project's checks that only the holdout names or leads to. */
export function holdoutFiles(
  { holdout, fitness, setup, copies: { subfolder } }: RaceConfig,
  { copy, entries }: Baseline,
): string[] {
  if (!holdout) return [];
  const paths = new Set(entries.map(({ path }) => path));
  const files: Files = { paths, read: (path) => (paths.has(path) ? textAt(copy.dir, path) : "") };
  const reachedBy = (commands: string[]): Set<string> => {
    const words = commands.flatMap((command) => command.split(/[\s"'=:;&|()<>]+/));
    const named = words.map((word) => join(subfolder, word).replace(/\/$/, ""));
    const folders = named.filter((path) => path !== subfolder && HOLDOUT_FOLDER.test(basename(path)));
    return new Set([
      ...[...named, ...followCommands(commands, subfolder, files).checks].filter(looksLikeCheck),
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
