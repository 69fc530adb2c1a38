import { lstatSync, readdirSync, readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { MAX_FILE_BYTES } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { expandHome, isInside } from "../system/paths.ts";
import { remove } from "../system/remove.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { maskCredentials } from "./credentials.ts";
import { findIgnored, untrackedSecrets } from "./dependencies.ts";
import { type Agrees, fewest, likelySetting, neededSecrets } from "./likely-setting.ts";
import { cachesNamingProject, linksToProject } from "./project-mentions.ts";
import type { SandboxSettings } from "./sandbox/policy.ts";
import { isInstallation } from "./sandbox/toolchains.ts";
import { describeRun, firstError, lastLines, OUT_OF_REACH, steady, type TestRun } from "./test-outcome.ts";
import { runTests, type TestSetup, withCopy } from "./tests.ts";

type Comparison = (confined: TestRun, gate: TestRun) => boolean;

function missingIn({ output }: TestRun): string[] {
  return output
    .split("\n")
    .filter((line) => line.length < 500 && OUT_OF_REACH.test(line))
    .map(steady);
}

const showTheSame: Comparison = (confined, gate) => {
  if (confined.outcome !== gate.outcome || !Bun.deepEquals(confined.counts, gate.counts)) return false;
  // Two runs can be red for different reasons.
  return gate.outcome === "passed" || missingIn(confined).length === 0 || missingIn(gate).length > 0;
};

/** Finer than is safe to stop for: it also tells a missing generated file from a module that is yet to be written. */
const failsAlike: Comparison = (confined, gate) => {
  if (confined.outcome === "passed") return true;
  const known = new Set(missingIn(gate));
  return (
    steady(firstError(confined.output)) === steady(firstError(gate.output)) &&
    missingIn(confined).every((line) => known.has(line))
  );
};

/** A set-up command installs what the user's folder may lack, so there the gate's run can be the worse one. */
function isNoWorse(confined: TestRun, gate: TestRun): boolean {
  if (gate.outcome === "passed" && confined.outcome !== "passed") return false;
  if (gate.outcome === "failed" && confined.outcome === "did not start") return gate.failedToLoad;
  return (confined.counts?.passed ?? 0) >= (gate.counts?.passed ?? 0);
}

async function holdsCredential(file: string): Promise<boolean> {
  const content = readFileSync(file);
  if (content.includes(0)) return false;
  const text = content.toString();
  return (await maskCredentials(text)).text !== text;
}

/** An ignored path as the largest parts of it that hold no secret, and the files that do. */
async function splitSecrets(root: string, entry: string): Promise<{ plain: string[]; secret: string[] }> {
  const stats = lstatSync(join(root, entry), { throwIfNoEntry: false });
  if (!stats?.isDirectory()) {
    const isSmall = stats?.isFile() && stats.size <= MAX_FILE_BYTES;
    const isSecret = isSecretFile(entry) || (isSmall && (await holdsCredential(join(root, entry))));
    return isSecret ? { plain: [], secret: [entry] } : { plain: [entry], secret: [] };
  }
  const parts = [];
  for (const name of readdirSync(join(root, entry))) parts.push(await splitSecrets(root, join(entry, name)));
  const secret = parts.flatMap((part) => part.secret);
  return { secret, plain: secret.length === 0 ? [entry] : parts.flatMap((part) => part.plain) };
}

/** The untouched code as the gate runs it, less what would lead back to the user's folder. */
function runAsGate(repo: Repo, tree: string, setup: TestSetup, command: string, unsafe: string[]): Promise<TestRun> {
  const sandbox = { level: setup.sandbox.level, grants: "everything" } as const;
  return withCopy(repo, tree, { ...setup, sandbox, ignoredFiles: "all", needed: [] }, async (copy) => {
    const links = copy.seenAt === repo.root ? [] : await linksToProject(repo, tree, copy.dir);
    for (const path of [...unsafe, ...links]) remove(join(copy.dir, path));
    return runTests(copy, command);
  });
}

/** As in `~/venvs/shop/bin/pytest`, or `. ../env/bin/activate`. */
function programsNamedIn(command: string, { root, machine }: Repo, subfolder: string): string[] {
  const words = [...command.matchAll(/"([^"]*)"|'([^']*)'|[^\s"';&|()=]+/g)].map(
    ([word, double, single]) => double ?? single ?? word,
  );
  return words
    .map((word) => dirname(resolve(root, subfolder, expandHome(word, machine.paths.home))))
    .filter((folder) => basename(folder) === "bin" && !isInside(root, folder) && isInstallation(dirname(folder)));
}

export interface PreparedTests {
  /** With the ignored paths that the command needs. */
  setup: TestSetup;
  /** The untouched code under that setup. */
  run: TestRun;
}

/**
 * Runs the untouched code confined and as the gate would, and finds the ignored paths that make the two agree.
 * Throws if none do. Neither `tree` nor `command` may be a model's work: one of the runs is not confined.
 */
export async function prepareTests(
  repo: Repo,
  tree: string,
  wanted: TestSetup,
  command: string,
): Promise<PreparedTests> {
  const install = typeof wanted.ignoredFiles === "object" ? wanted.ignoredFiles.setup : null;
  const programs = [
    ...(wanted.programs ?? []),
    ...programsNamedIn(`${command} ${install ?? ""}`, repo, wanted.subfolder),
  ];
  const setup = { ...wanted, programs };
  const { level, grants } = setup.sandbox;
  const settings = grants === "everything" ? {} : grants;
  const runConfined = (paths: string[], more: SandboxSettings = {}): Promise<TestRun> => {
    const widened = { ...settings, ...more, env: [...(settings.env ?? []), ...(more.env ?? [])] };
    const needed = [...(setup.needed ?? []), ...paths];
    return withCopy(repo, tree, { ...setup, sandbox: { level, grants: widened }, needed }, (copy) =>
      runTests(copy, command),
    );
  };

  const [all, dependencies] = await Promise.all([findIgnored(repo, "all"), findIgnored(repo, "dependencies")]);
  const caches = level === "full" ? [] : await cachesNamingProject(repo, all);
  const unsafe = all.filter((entry) => caches.some((cache) => isInside(entry, cache)));
  // First, because it also fills the user's download and build caches, which the confined runs can only read.
  const gate = await runAsGate(repo, tree, setup, command, unsafe);
  const [first, setupFailure] = await withCopy(
    repo,
    tree,
    setup,
    async (copy) => [await runTests(copy, command), copy.setupFailure] as const,
  );
  const coarse = install ? isNoWorse : showTheSame;
  const fine: Comparison = (confined) => coarse(confined, gate) && failsAlike(confined, gate);
  if (setupFailure || fine(first, gate)) return { setup, run: first };

  const others = all.filter((entry) => !dependencies.includes(entry) && !unsafe.includes(entry));
  const parts = await Promise.all(others.map((entry) => splitSecrets(repo.root, entry)));
  const plain = parts.flatMap((part) => part.plain);
  const secret = [...parts.flatMap((part) => part.secret), ...(await untrackedSecrets(repo))];
  const widest = plain.length > 0 ? await runConfined(plain) : first;
  const matches = fine(widest, gate) ? fine : coarse;
  const agrees: Agrees = async (paths, more) => matches(await runConfined(paths, more), gate);
  if (matches(first, gate)) return { setup, run: first };
  if (matches(widest, gate)) {
    const needed = [...(setup.needed ?? []), ...(await fewest(plain, agrees))];
    return { setup: { ...setup, needed }, run: widest };
  }

  const message = `The untouched code gives another result in the sandbox (${describeRun(widest)}) than outside it (${describeRun(gate)}).`;
  const difference = { repo, settings, plain, secret, agrees };
  const hint =
    (await neededSecrets(difference)) ??
    (level !== "none" && `${await likelySetting(difference, widest)} Or give --no-sandbox.`);
  if (!hint) return { setup, run: first };
  throw new GodmodeError("sandbox.differs", `${message}\n${lastLines(widest)}`.trimEnd(), hint, Exit.noVerdict);
}
