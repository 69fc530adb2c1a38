// Compiled by sandbox.ts, because a helper that runs from source starts more slowly than the released one.
import type { SandboxLevel } from "../../src/workspace/sandbox/level.ts";

if (process.argv[2] === "__sandbox")
  (await import("../../src/workspace/sandbox/linux/helper.ts")).runHelper(process.argv.slice(3));

const { openRepo } = await import("../../src/repo/open.ts");
const { resolvePaths, scratchRoot } = await import("../../src/system/paths.ts");
const { sandboxSupport } = await import("../../src/workspace/sandbox/level.ts");
const { runTests, withCopy } = await import("../../src/workspace/tests.ts");
const { timeInTurns } = await import("./timing.ts");

const { env } = process;
const machine = { cwd: process.cwd(), env, paths: resolvePaths(env), signal: new AbortController().signal };
const repo = await openRepo(machine);
const all: SandboxLevel[] = ["full", "files", "none"];
const usual = {
  scratch: scratchRoot(machine.paths),
  subfolder: "",
  timeoutSeconds: 0,
  ignoredFiles: "dependencies",
} as const;
const run = (level: SandboxLevel): Promise<unknown> =>
  withCopy(repo, repo.headTree, { ...usual, sandbox: { level, grants: {} } }, (copy) => runTests(copy, "true"));
const levels = all.slice(all.indexOf((await sandboxSupport(machine)).level));
console.log(
  JSON.stringify(await timeInTurns(40, Object.fromEntries(levels.map((level) => [level, () => run(level)])))),
);
