import { basename } from "node:path";
import type { ShellResult } from "../../workspace/shell.ts";
import { readTestCounts } from "../../workspace/test-report.ts";
import { type Calls, type Files, looksLikeCheck } from "./calls.ts";

export interface Obstacle {
  cause: string;
  hint: string;
}

const FIX_COMMAND = "Correct the command, and check that it runs in this folder and needs no file that git ignores.";
const INSTALL = 'Install it in the project, or give the command that does with --setup "COMMAND".';

const NO_SUCH_TASK =
  /Missing script:.*|ERR_PNPM_NO_SCRIPT.*|(?:Command|Script not found) "[^"]+"(?: not found)?|Couldn't find a script named.*|Could not read package\.json|No rule to make target [`'][^']+'\.|No targets specified and no makefile found|does not contain recipe.*|No justfile found|could not find `Cargo\.toml`|go\.mod file not found|file or directory not found: .*|^Could not find '.*|could not determine executable to run|npx canceled due to missing packages|error: unrecognized arguments: --cov.*/m;
const NOT_STARTED =
  /^(?:\S*(?:sh|make(?:\[\d+\])?|env)|\S+: (?:line )?\d+): (?:(?:line )?\d+: )?(?:exec: )?['‘]?([^:\n]+?)['’]?: (?:(?:command )?not found|No such file or directory|Permission denied|cannot execute.*)$/gim;
const NO_MODULE = /(?:No module named|Cannot find (?:module|package)|can't open file|cannot open) ['"]?([^'"\s:]+)/g;
const RUNNER = /^(pytest|nose2?|tox|nox|coverage|mypy|ruff|jest|vitest|mocha|ava|tap|tsx|ts-node)$/;
const DECLARES_PACKAGES = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|Pipfile|requirements[^/]*\.txt)$/;

/** Why a command that failed on the untouched code could not have run at all. Null if it is merely red. */
export function obstacleOf(run: ShellResult, calls: Calls, files: Files): Obstacle | null {
  if (run.timedOut) return { cause: "it timed out", hint: "Allow longer with --fitness-timeout SECONDS." };
  if (run.code === 0) return null;
  const missing = [...run.output.matchAll(NO_MODULE)].map(([, name = ""]) => name);
  const counts = readTestCounts(run.output);
  const uninstalled = missing.find((name) => isDeclared(name, files) || (!counts && RUNNER.test(name)));
  if (uninstalled) return { cause: `${uninstalled} is not installed`, hint: INSTALL };
  if (counts && counts.passed + counts.failed > 0 && run.code !== 126 && run.code !== 127) return null;

  const task = NO_SUCH_TASK.exec(run.output)?.[0];
  if (task) return { cause: task, hint: FIX_COMMAND };
  const isAmong = (paths: Set<string>, name: string): boolean =>
    [...paths].some((path) => basename(path) === basename(name));
  const lostCheck = missing.find(
    (name) => looksLikeCheck(name) && isAmong(calls.checks, name) && !isAmong(files.paths, name),
  );
  if (lostCheck) return { cause: `${basename(lostCheck)} does not exist`, hint: FIX_COMMAND };

  const unstarted = [...run.output.matchAll(NOT_STARTED)].map(([, name = ""]) => name);
  const isOurs = (name: string): boolean => isAmong(calls.subjects, name) && !/node_modules|venv|^\//.test(name);
  const wasStopped = run.code === 126 || run.code === 127 || /\bError 12[67]$/m.test(run.output);
  // The program under test may be yet to be written, or may itself call something that is missing.
  if (
    !wasStopped ||
    unstarted.some(isOurs) ||
    [...calls.subjects].some((path) => run.output.includes(`${path}: `) && isOurs(path))
  ) {
    return null;
  }
  const program = unstarted.at(-1) ?? "a program";
  if (run.code === 126)
    return { cause: `${program} is not executable`, hint: "Run chmod +x on it, or start it with its interpreter." };
  return {
    cause: `${program} was not found`,
    hint: `${FIX_COMMAND} If a tool is missing, install it with --setup "COMMAND".`,
  };
}

/** Whether a manifest lists this as a package to install, and the project has no module of that name. */
function isDeclared(module: string, files: Files): boolean {
  if (/^[./]/.test(module) || /^[^@].*[./]|^@.*\/.*\//.test(module)) return false;
  const paths = [...files.paths];
  if (paths.some((path) => path.replace(/\.py$/, "").split("/").includes(module))) return false;
  const name = module.split(/[-_]/).map(RegExp.escape).join("[-_]");
  const ownName = new RegExp(`name"? *[=:] *["']?${name}["']?,?\\s`, "i");
  const inJson = new RegExp(`ependencies"\\s*:\\s*\\{[^}]*"${name}"\\s*:`);
  const inList = new RegExp(`(^\\s*|["'])${name}(\\s*[<>=~!;[]|["']|\\s*$)`, "im");
  return paths
    .filter((path) => DECLARES_PACKAGES.test(path))
    .some(
      (path) => (path.endsWith(".json") ? inJson : inList).test(files.read(path)) && !ownName.test(files.read(path)),
    );
}
