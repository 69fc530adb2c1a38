import { basename } from "node:path";
import { missingModules, missingPrograms, type TestRun } from "../../workspace/test-outcome.ts";
import { type Calls, type Files, looksLikeCheck } from "./calls.ts";

export interface CannotRun {
  cause: string;
  hint: string;
}

const FIX_COMMAND = "Correct the command, and check that it runs in this folder and needs no file that git ignores.";
const INSTALL = 'Install it in the project, or give the command that does with --setup "COMMAND".';

const DECLARES_PACKAGES = /(^|\/)(package\.json|pyproject\.toml|setup\.cfg|Pipfile|requirements[^/]*\.txt)$/;

/** Why a command that failed on the untouched code could not have run at all. Null if it is merely red. */
export function whyCannotRun(run: TestRun, calls: Calls, files: Files): CannotRun | null {
  if (run.timedOut) return { cause: "it timed out", hint: "Allow longer with --fitness-timeout SECONDS." };
  if (run.code === 0) return null;
  const { counts, startFailure } = run;
  const missing = missingModules(run.output);
  const uninstalled = missing.find((name) => isDeclared(name, files));
  if (uninstalled) return { cause: `${uninstalled} is not installed`, hint: INSTALL };
  if (counts && counts.passed + counts.failed > 0 && run.code !== 126 && run.code !== 127) return null;

  if (!startFailure) return null;
  const { kind, name, cause } = startFailure;
  if (kind === "runner") return { cause, hint: INSTALL };
  if (kind === "task") return { cause, hint: FIX_COMMAND };

  // The program under test may be yet to be written, or may itself call something that is missing.
  const isAmong = (paths: Set<string>, file: string): boolean =>
    [...paths].some((path) => basename(path) === basename(file));
  if (kind === "script") {
    const isLostCheck = looksLikeCheck(name) && isAmong(calls.checks, name) && !isAmong(files.paths, name);
    return isLostCheck ? { cause, hint: FIX_COMMAND } : null;
  }
  const isOurs = (file: string): boolean => isAmong(calls.underTest, file) && !/node_modules|venv|^\//.test(file);
  const speaks = (path: string): boolean => run.output.includes(`${path}: `) && isOurs(path);
  if (missingPrograms(run.output).some(isOurs) || [...calls.underTest].some(speaks)) return null;
  return kind === "not executable"
    ? { cause, hint: "Run chmod +x on it, or start it with its interpreter." }
    : { cause, hint: `${FIX_COMMAND} If a tool is missing, install it with --setup "COMMAND".` };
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
