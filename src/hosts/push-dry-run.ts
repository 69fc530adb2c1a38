import { basename } from "node:path";
import { ancestorCommands } from "../system/descendants.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { runProcess } from "../system/process.ts";
import { noList, type PushedRef } from "./push.ts";

// git gives its hook the list of refs once, and an empty one for a push that is up to date. A hook manager or an
// earlier command may have kept it. Only git can tell the two apart, so it is asked, by a dry run of the same push.

const SECONDS = 120;
/** They come last, to beat the user's own. Nothing rests on the first, which a dangling `-o` would take as its value. */
const DRY_RUN = ["--no-progress", "--dry-run", "--no-verify", "--porcelain", "--verbose", "--recurse-submodules=no"];
const TAKES_VALUE = /^(-[Cc]|--(git-dir|work-tree|namespace|config-env|attr-source))$/;

/** The dry run's arguments, if this command line is a push. git hands its own options to a hook as variables. */
function dryRunOf([program = "", ...words]: string[]): string[] | null {
  const at = words.findIndex((word, index) => !word.startsWith("-") && !TAKES_VALUE.test(words[index - 1] ?? ""));
  const isPush = basename(program) === "git" && words[at] === "push";
  if (!isPush && basename(program) !== "git-push") return null;
  const given = isPush ? words.slice(at + 1) : words;
  return ["push", ...given.toSpliced(given.includes("--") ? given.indexOf("--") : given.length, 0, ...DRY_RUN)];
}

/** The refs that would be made or moved. Those that are deleted, up to date or refused carry no commit. */
function parseDryRun(text: string): PushedRef[] {
  return [...text.matchAll(/^[ +*]\t(.+):([^:\t]+)\t(?:(\w+)\.\.)?/gm)].map(
    ([, localRef = "", remoteRef = "", remoteCommit = null]) => ({
      localRef,
      commit: localRef,
      remoteRef,
      remoteCommit,
    }),
  );
}

/** What the `git push` that runs this hook is about to send. */
export async function refsOfRunningPush({ cwd, env, signal }: Machine): Promise<PushedRef[]> {
  const args = ancestorCommands().map(dryRunOf).find(Boolean);
  if (!args) throw noList();
  const { code, stdout, stderr } = await runProcess(["git", "-c", "core.abbrev=no", ...args], {
    cwd,
    env,
    signal: AbortSignal.any([signal, AbortSignal.timeout(SECONDS * 1000)]),
    mayPrompt: true,
  }).catch(() => {
    signal.throwIfAborted();
    return { code: null, stdout: "", stderr: `no answer in ${SECONDS} s` };
  });
  const text = stdout.toString();
  // One refused ref is exit 1, and the others still go.
  if (code === 0 || (code === 1 && /^!\t/m.test(text))) return parseDryRun(text);
  const message = `Stdin names no refs, and a dry run of the push did not tell them: ${stderr.trim().slice(-500)}`;
  const hint = "Push again, or have git's list reach godmode first; in lefthook, that is use_stdin: true.";
  throw new GodmodeError("hook.no_refs", message, hint, Exit.noVerdict);
}
