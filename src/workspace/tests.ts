import { mkdirSync } from "node:fs";
import { join } from "node:path";
import type { Repo } from "../repo/open.ts";
import { maskCredentials } from "./credentials.ts";
import { copyIgnored, findIgnored } from "./dependencies.ts";
import { runShell } from "./shell.ts";
import { readTestRun, type TestRun } from "./test-outcome.ts";
import { createWorktree, removeWorktree, type Worktree } from "./worktree.ts";

export interface TestSetup {
  /** Copies are made here. The run removes it when it ends. */
  scratch: string;
  /** Where commands start, from the top of the repository. */
  subfolder: string;
  timeoutSeconds: number;
  /** `all` includes secrets, so it is never for an agent. A `setup` command installs in place of copying. */
  ignoredFiles: "all" | "dependencies" | { setup: string };
}

/** A folder that tests run in: a copy, or the user's own. */
export interface TestFolder {
  repo: Repo;
  dir: string;
  setup: TestSetup;
  /** Set if the set-up command failed here. */
  setupFailure: TestRun | null;
}

export type Copy = TestFolder & Worktree;

/** A new copy of `tree`, with dependencies of its own. It lasts until the run ends. */
export async function openCopy(repo: Repo, tree: string, setup: TestSetup): Promise<Copy> {
  const worktree = await createWorktree(repo, tree, join(setup.scratch, crypto.randomUUID().slice(0, 8)));
  const copy = { ...worktree, repo, setup, setupFailure: null };
  const { ignoredFiles } = setup;
  if (typeof ignoredFiles === "string") {
    await copyIgnored(repo, await findIgnored(repo, ignoredFiles), copy.dir);
    return copy;
  }
  const installed = await runTests(copy, ignoredFiles.setup);
  return { ...copy, setupFailure: installed.code === 0 ? null : installed };
}

/** Like `openCopy`, but the copy goes as soon as `use` is done with it. */
export async function withCopy<T>(
  repo: Repo,
  tree: string,
  setup: TestSetup,
  use: (copy: Copy) => Promise<T>,
): Promise<T> {
  const copy = await openCopy(repo, tree, setup);
  try {
    return await use(copy);
  } finally {
    removeWorktree(copy.dir);
  }
}

/** The user's own folder, for a suite that cannot run from a copy. */
export function inPlace(repo: Repo, setup: TestSetup): TestFolder {
  return { repo, dir: repo.root, setup, setupFailure: null };
}

/** Runs a command and says what it showed, with its output masked. A failed set-up stands in for the command. */
export async function runTests({ repo, dir, setup, setupFailure }: TestFolder, command: string): Promise<TestRun> {
  if (setupFailure) return setupFailure;
  const cwd = join(dir, setup.subfolder);
  mkdirSync(cwd, { recursive: true });
  const { timeoutSeconds } = setup;
  const result = await runShell(repo.machine, command, { cwd, worktreeRoot: dir, userRoot: repo.root, timeoutSeconds });
  return readTestRun({ ...result, output: (await maskCredentials(result.output)).text });
}
