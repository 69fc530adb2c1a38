import { copyFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { AGREE } from "../../test/support/reviewers.ts";
import { Sandbox } from "../../test/support/sandbox.ts";
import { fillRepository, runGodmode, type Size, SMALL, sourcePath } from "./fixtures.ts";
import type { Row } from "./table.ts";
import { timeInTurns } from "./timing.ts";

const AGENTS = ["mistral", "xai", "deepseek"];
/** A race checks the project out seven times, so a larger one would only measure the disk. */
const MEDIUM: Size = { label: "1,000 files", files: 1000, changed: 20 };
const FITNESS = `grep -q mended ${sourcePath(0)}`;

/** The same race with nothing but git and the fitness command. What can run side by side does. */
async function bareRace(box: Sandbox, builder: string): Promise<void> {
  const scratch = join(box.root, "bare");
  const run = async (argv: string[], cwd: string, { env = {}, exit = 0 } = {}): Promise<string> => {
    const child = Bun.spawn(argv, { cwd, env: { ...box.env, ...env }, stderr: "inherit" });
    const [output, code] = await Promise.all([child.stdout.text(), child.exited]);
    if (code !== exit) throw new Error(`${argv.join(" ")}: exit ${code}`);
    return output.trim();
  };
  const capture = async (cwd: string, env = {}): Promise<string> => {
    await run(["git", "add", "--all"], cwd, { env });
    return run(["git", "write-tree"], cwd, { env });
  };
  // Not `git worktree add`, which can fail when two run at once.
  const checkOut = async (tree: string, name: string): Promise<string> => {
    const dir = join(scratch, name);
    await run(["git", "init", "-q", "--template=", dir], box.root);
    await run(["git", "read-tree", "--reset", "-u", tree], dir, { env: objects });
    return dir;
  };

  const objects = { GIT_OBJECT_DIRECTORY: join(box.repo, ".git/objects") };
  const index = { GIT_INDEX_FILE: join(box.root, "index") };
  copyFileSync(join(box.repo, ".git/index"), index.GIT_INDEX_FILE);
  const base = await capture(box.repo, index);
  await run(["sh", "-c", FITNESS], await checkOut(base, "baseline"), { exit: 1 });
  const compete = async (agent: string): Promise<void> => {
    const dir = await checkOut(base, agent);
    await run([builder], dir, { env: { GODMODE_AGENT: agent } });
    const tree = await capture(dir, objects);
    await run(["git", "diff-tree", "-r", "--patch", "--binary", base, tree], box.repo);
    await run(["sh", "-c", FITNESS], await checkOut(tree, `${agent}-clean`));
  };
  await Promise.all(AGENTS.map(compete));
  rmSync(scratch, { recursive: true });
}

async function wholeRace(box: Sandbox): Promise<void> {
  const { stdout } = await runGodmode(box, ["forge", "Mend it", "--fitness", FITNESS, "--all", "--json"]);
  const { results } = JSON.parse(stdout);
  if (!AGENTS.every((agent) => results[agent].pass)) throw new Error(`Not every agent passed:\n${stdout}`);
}

async function timeRace(size: Size, rounds: number): Promise<Row> {
  using box = new Sandbox({});
  await fillRepository(box, size);
  const builds = `echo "// mended by $GODMODE_AGENT" >> ${sourcePath(0)}`;
  const builder = box.program("builder", `[ "\${GODMODE_ROLE:-build}" = build ] && ${builds}\necho '${AGREE}'`);
  const agents = AGENTS.map((lineage) => [lineage, { cli: "command", command: [builder], lineage }]);
  box.configure({ agents: Object.fromEntries(agents), forge_enable_synthesis: false });
  const { bare, whole } = await timeInTurns(rounds, {
    bare: () => bareRace(box, builder),
    whole: () => wholeRace(box),
  });
  const what = `${size.label}: three-agent race / bare git and fitness`;
  return { what, unit: "ms", measured: whole, baseline: bare };
}

export async function forge(): Promise<Row[]> {
  return [await timeRace(SMALL, 15), await timeRace(MEDIUM, 5)];
}
