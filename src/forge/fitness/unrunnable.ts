import { basename } from "node:path";
import type { TestRun } from "../../workspace/test-outcome.ts";
import { type CommandFiles, type Files, looksLikeCheck } from "./command-files.ts";
import { uninstalledPackage } from "./dependencies.ts";

export interface CannotRun {
  cause: string;
  hint: string;
}

const FIX_COMMAND = "Correct the command, and check that it runs in this folder.";
const INSTALL = 'Install it in the project, or give the command that does with --setup "COMMAND".';

/** Why a command that failed on the untouched code could not have run at all. Null if it is merely red. */
export function whyCannotRun(run: TestRun, { named, checks }: CommandFiles, files: Files): CannotRun | null {
  if (run.timedOut) return { cause: "it timed out", hint: "Allow longer with --fitness-timeout SECONDS." };
  if (run.code === 0) return null;
  const uninstalled = uninstalledPackage(run, files);
  if (uninstalled) return { cause: `${uninstalled} is not installed`, hint: INSTALL };
  const { counts, startFailure } = run;
  if (!startFailure || (counts && counts.passed + counts.failed > 0 && run.code !== 126 && run.code !== 127))
    return null;

  const { kind, name, cause } = startFailure;
  if (kind === "runner") return { cause, hint: INSTALL };
  if (kind === "task") return { cause, hint: FIX_COMMAND };
  // The program under test may be yet to be written, or may itself call something that is missing.
  const isCheck = looksLikeCheck(basename(name)) || [...checks].some((path) => basename(path) === basename(name));
  if (kind === "script") return isCheck ? { cause, hint: FIX_COMMAND } : null;
  const isUnderTest = !isCheck && name.includes("/") && !/node_modules|venv|^\//.test(name);
  const complains = (path: string): boolean => files.paths.has(path) && run.output.includes(`${path}: `);
  if (isUnderTest || [...named.difference(checks)].some(complains)) return null;
  return kind === "not executable"
    ? { cause, hint: "Run chmod +x on it, or start it with its interpreter." }
    : { cause, hint: `${FIX_COMMAND} If a tool is missing, install it with --setup "COMMAND".` };
}
