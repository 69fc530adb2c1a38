import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../repo/open.ts";
import { copyIgnored } from "../workspace/dependencies.ts";
import { runShell, type ShellResult } from "../workspace/shell.ts";
import { createWorktree, type Worktree } from "../workspace/worktree.ts";

/** The rules of one race, and where it is run. */
export interface Arena {
  repo: Repo;
  /** Worktrees go here, and go with it when the run ends. */
  scratch: string;
  /** Where the user ran the command, from the top of the repository; commands run there too. */
  subfolder: string;
  /** The untouched code, with the chosen tests if agents proposed them. */
  base: string;
  fitness: string;
  holdout: string | null;
  /** Installs dependencies, in place of copying `dependencies`. */
  setup: string | null;
  dependencies: string[];
  timeoutSeconds: number;
  /** gitignore-style patterns, from the top of the repository. */
  protect: string[];
  allow: string[];
  /** Checks run one at a time, because suites that share a port or a database would fail each other. */
  inTurn: Queue;
}

type Queue = (run: () => Promise<ShellResult>) => Promise<ShellResult>;

export function createQueue(): Queue {
  let last: Promise<ShellResult> | undefined;
  return (run) => {
    last = last ? last.then(run, run) : run();
    return last;
  };
}

export interface Site extends Worktree {
  /** Set if the set-up command failed here. */
  setupFailure: ShellResult | null;
}

function runIn(arena: Arena, dir: string, command: string): Promise<ShellResult> {
  const { repo, subfolder, timeoutSeconds } = arena;
  const cwd = join(dir, subfolder);
  mkdirSync(cwd, { recursive: true });
  return runShell(repo.machine, command, { cwd, worktreeRoot: dir, userRoot: repo.root, timeoutSeconds });
}

export function checkIn(arena: Arena, dir: string, command: string): Promise<ShellResult> {
  return arena.inTurn(() => runIn(arena, dir, command));
}

/** A new worktree of `tree`, with dependencies of its own. */
export async function openSite(arena: Arena, tree: string): Promise<Site> {
  const worktree = await createWorktree(arena.repo, tree, join(arena.scratch, crypto.randomUUID().slice(0, 8)));
  if (!arena.setup) {
    await copyIgnored(arena.repo, arena.dependencies, worktree.dir);
    return { ...worktree, setupFailure: null };
  }
  const setUp = await runIn(arena, worktree.dir, arena.setup);
  return { ...worktree, setupFailure: setUp.code === 0 ? null : setUp };
}
