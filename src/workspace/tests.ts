import { realpathSync } from "node:fs";
import { basename, join, relative } from "node:path";
import type { Repo } from "../repo/open.ts";
import { type Env, inheritable } from "../system/environment.ts";
import { makePrivateFolder } from "../system/files.ts";
import { isInside } from "../system/paths.ts";
import { remove } from "../system/remove.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { maskCredentials } from "./credentials.ts";
import { copyIgnored, findIgnored, hasFile, untrackedSecrets } from "./dependencies.ts";
import { removeLeftovers } from "./leftovers.ts";
import { toAdd } from "./likely-setting.ts";
import { withEditableInstalls } from "./project-mentions.ts";
import { needsNoMask } from "./reader-tree.ts";
import { movedEnv } from "./relocate.ts";
import { confinedEnv } from "./sandbox/environment.ts";
import { makeTempFolder, type Sandbox } from "./sandbox/level.ts";
import { type Confinement, createPolicy, type Isolation } from "./sandbox/policy.ts";
import { runShell, type ShellResult } from "./shell.ts";
import { readTestRun, type TestRun } from "./test-outcome.ts";
import { createWorktree, type Worktree, withPaths } from "./worktree.ts";

export interface TestSetup {
  /** Copies are made here. The run removes it when it ends. */
  scratch: string;
  /** Where commands start, from the top of the repository. */
  subfolder: string;
  timeoutSeconds: number;
  sandbox: Sandbox;
  /** `all` includes secrets, so it is never for an agent. A `setup` command installs in place of copying, or `adds` to it. */
  ignoredFiles: "all" | "dependencies" | { setup: string; adds?: boolean };
  /** Other ignored paths, which `prepareTests` found that the untouched code needs. */
  needed?: string[];
  /** The `bin` folders of installations outside the project that the user's commands name. */
  programs?: string[];
}

/** A folder that tests run in: a copy, or the user's own. */
export interface TestFolder {
  repo: Repo;
  dir: string;
  /** Where commands see `dir`: at the project's own path, if it is mounted there. */
  seenAt: string;
  setup: TestSetup;
  /** Null where commands have all the user's rights. */
  confinement: Confinement | null;
  /** Set if the set-up command failed here. */
  setupFailure: TestRun | null;
}

export type Copy = TestFolder & Worktree;

const ownFolderOf = (dir: string): string => `${dir}.own`;

async function confine(repo: Repo, dir: string, seenAt: string, setup: TestSetup): Promise<Confinement | null> {
  const { level, grants } = setup.sandbox;
  if (level === "none" || grants === "everything") return null;
  const [dependencies, hasGo] = await Promise.all([
    findIgnored(repo, "dependencies"),
    level === "files" && hasFile(repo, "go.mod"),
  ]);
  return createPolicy(repo.machine, {
    level,
    hasGo,
    copy: { from: dir, at: seenAt },
    own: makePrivateFolder(ownFolderOf(dir)),
    projects: [repo.root, repo.mainRoot],
    programs: [...(setup.programs ?? []), ...dependencies.map((entry) => join(repo.root, entry, "bin"))],
    installs: typeof setup.ignoredFiles === "object",
    settings: grants,
  });
}

/** What `sandbox.read` names in the project. The user's folder is hidden, so these are copied. */
function grantedPaths({ root }: Repo, { sandbox: { grants } }: TestSetup): string[] {
  const named = grants === "everything" ? [] : [...(grants.read ?? []), ...(grants.write ?? [])];
  return named.filter((path) => isInside(root, path)).flatMap((path) => relative(root, path) || []);
}

/** Runs the set-up command, which has the network, and so gets no file that is secret by name. */
async function install(copy: Copy, command: string): Promise<TestRun> {
  const { repo, setup, confinement } = copy;
  const { grants } = setup.sandbox;
  if (!confinement || grants === "everything") return runTests(copy, command);
  const granted = grantedPaths(repo, setup);
  const secrets = await copy.withhold((path) => isSecretFile(path) && !granted.some((one) => isInside(one, path)));
  // A process that stayed behind would keep the network, and could write in an agent's copy after it is cleaned.
  const policy = { ...confinement.policy, network: true, staysInGroup: true };
  const run = await runTests({ ...copy, confinement: { ...confinement, policy } }, command);
  await secrets.putBack();
  const missed = secrets.paths.filter((path) => run.output.includes(basename(path)));
  if (missed.length === 0) return run;
  const paths = missed.map((path) => join(repo.root, path));
  const note = `Set-up has the network, so it ran without ${missed.join(", ")}. To let models' code read and send that, run ${toAdd(grants, "read", paths)}.`;
  return { ...run, output: `${run.output.trimEnd()}\n${note}\n` };
}

async function createCopy(repo: Repo, tree: string, setup: TestSetup, user: "tests" | "agent"): Promise<Copy> {
  const dir = join(realpathSync(makePrivateFolder(setup.scratch)), crypto.randomUUID().slice(0, 8));
  const seenAt = user === "tests" && setup.sandbox.level === "full" ? repo.root : dir;
  const [worktree, confinement] = await Promise.all([
    createWorktree(repo, tree, dir, user === "agent" ? needsNoMask : undefined),
    confine(repo, dir, seenAt, setup),
  ]);
  const copy = { ...worktree, repo, seenAt, setup, confinement, setupFailure: null };
  // An agent's tree is without secret files, but names its submodules only by their commits.
  if (user === "agent") await copy.withhold((path, inSubmodule) => inSubmodule && isSecretFile(path));
  const { ignoredFiles } = setup;
  if (typeof ignoredFiles === "string") {
    await copyIgnored(repo, await findIgnored(repo, ignoredFiles), dir, seenAt);
    return copy;
  }
  if (ignoredFiles.adds) await copyIgnored(repo, await findIgnored(repo, "dependencies"), dir, seenAt);
  const installed = await install(copy, ignoredFiles.setup);
  return { ...copy, setupFailure: installed.code === 0 ? null : installed };
}

async function removeAfter<T>(copy: Copy, use: (copy: Copy) => Promise<T>): Promise<T> {
  try {
    return await use(copy);
  } finally {
    remove(copy.dir);
    remove(ownFolderOf(copy.dir));
  }
}

/** A new copy of `tree` to run tests in, with dependencies of its own. It lasts until the run ends. */
export async function openCopy(repo: Repo, tree: string, setup: TestSetup): Promise<Copy> {
  const { level, grants } = setup.sandbox;
  const secrets = level !== "none" && grants !== "everything" ? await untrackedSecrets(repo) : [];
  const copy = await createCopy(repo, await withPaths(repo, tree, repo.emptyTree, secrets), setup, "tests");
  // After the set-up command, which has the network.
  await copyIgnored(repo, [...(setup.needed ?? []), ...grantedPaths(repo, setup)], copy.dir, copy.seenAt);
  return copy;
}

/** Like `openCopy`, but the copy goes as soon as `use` is done with it. */
export async function withCopy<T>(
  repo: Repo,
  tree: string,
  setup: TestSetup,
  use: (copy: Copy) => Promise<T>,
): Promise<T> {
  return removeAfter(await openCopy(repo, tree, setup), use);
}

/** A copy for an agent to write in. It works at its own path, and has no ignored file but the dependencies. */
export async function withAgentCopy<T>(
  repo: Repo,
  tree: string,
  setup: TestSetup,
  use: (copy: Copy) => Promise<T>,
): Promise<T> {
  const copy = await createCopy(repo, tree, setup, "agent");
  if (typeof setup.ignoredFiles === "object" && copy.confinement) {
    removeLeftovers(copy.dir, setup.subfolder, copy.confinement.policy);
    await copy.resetGit();
  }
  return removeAfter(copy, use);
}

/** The user's own folder, for a suite that cannot run from a copy. */
export function inPlace(repo: Repo, setup: TestSetup): TestFolder {
  return { repo, dir: repo.root, seenAt: repo.root, setup, confinement: null, setupFailure: null };
}

/** A daemon that is already running sees the user's folder at that path, and would build that. */
function withoutDaemons(env: Env): Env {
  const GRADLE_OPTS = `${env.GRADLE_OPTS ?? ""} -Dorg.gradle.daemon=false`.trim();
  return {
    ...env,
    GRADLE_OPTS,
    NX_DAEMON: "false",
    TURBO_DAEMON: "false",
    MSBUILDDISABLENODEREUSE: "1",
    ...(env.RUSTC_WRAPPER?.includes("sccache") && { RUSTC_WRAPPER: "" }),
  };
}

async function runIn({ repo, dir, seenAt, setup, confinement }: TestFolder, command: string): Promise<ShellResult> {
  const { machine } = repo;
  const options = { cwd: join(seenAt, setup.subfolder), timeoutSeconds: setup.timeoutSeconds };
  const usual = inheritable(machine.env);
  const env =
    seenAt === repo.root ? usual : movedEnv(await withEditableInstalls(repo, usual), { from: repo.root, to: seenAt });
  if (!confinement) {
    if (seenAt === dir) return runShell(machine, command, { ...options, env });
    const isolation = { kind: "mount", copy: { from: dir, at: seenAt } } as const;
    return runShell(machine, command, { ...options, env: withoutDaemons(env), isolation });
  }
  const { policy } = confinement;
  if (confinement.level === "full") {
    const isolation = { kind: "full", policy } as const;
    return runShell(machine, command, { ...options, env: confinedEnv(env, confinement, "/tmp"), isolation });
  }
  const temp = makeTempFolder(machine);
  const isolation: Isolation = { kind: "files", policy: { ...policy, write: [...policy.write, temp] } };
  try {
    return await runShell(machine, command, { ...options, env: confinedEnv(env, confinement, temp), isolation });
  } finally {
    remove(temp);
  }
}

/**
 * Runs a command and says what it showed, with its output masked. A failed set-up stands in for the command.
 * A sandbox that does not start throws, so that it is never taken for a failed test.
 */
export async function runTests(folder: TestFolder, command: string): Promise<TestRun> {
  if (folder.setupFailure) return folder.setupFailure;
  const result = await runIn(folder, command);
  return readTestRun({ ...result, output: (await maskCredentials(result.output)).text });
}
