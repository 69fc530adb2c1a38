import { copyFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { AGREE, answerAll, finding, reply, Scripted } from "../../test/support/reviewers.ts";
import { fillRepository, LARGE, runBare, runGodmode, type Size, SMALL, sourceLine, sourcePath } from "./fixtures.ts";
import { atMost, type Row } from "./table.ts";
import { timeInTurns } from "./timing.ts";

const ROUNDS = 5;
const MEMORY_LIMIT_MB = 100;

/** What any tool has to ask of git to freeze the working files and compare them with the base. */
function snapshotAndDiff(box: Scripted): void {
  const env = { GIT_INDEX_FILE: join(box.root, "index") };
  copyFileSync(join(box.repo, ".git/index"), env.GIT_INDEX_FILE);
  runBare(box, ["git", "add", "--all"], env);
  const tree = runBare(box, ["git", "write-tree"], env);
  runBare(box, ["git", "diff", box.git("merge-base", "main", "HEAD"), tree]);
}

async function timeReview(box: Scripted, size: Size): Promise<Row[]> {
  const sleeper = box.program("sleeper", `cat > /dev/null\nsleep 4\necho '${AGREE}'`);
  const agents = Object.entries(box.settings.agents).map(([name, agent]) => [name, { ...agent, command: [sleeper] }]);
  box.configure({ agents: Object.fromEntries(agents) });
  const peaks: number[] = [];
  const { agent, git, whole } = await timeInTurns(ROUNDS, {
    agent: () => runBare(box, [sleeper]),
    git: () => snapshotAndDiff(box),
    // A new task each time, so that it is a first round and no stored reply fits.
    whole: async () => peaks.push((await runGodmode(box, ["work", "review", "--task-id", `t${peaks.length}`])).peakMB),
  });

  const peak = Math.max(...peaks);
  return [
    size === SMALL
      ? atMost(1.03, { what: "whole review / slowest agent", unit: "ms", measured: whole, baseline: agent })
      : { what: "time added / bare snapshot and diff", unit: "ms", measured: whole - agent, baseline: git },
    {
      what: "peak memory",
      unit: "MB",
      measured: peak,
      target: { text: `< ${MEMORY_LIMIT_MB} MB`, met: peak < MEMORY_LIMIT_MB },
    },
  ];
}

async function comparePacks(box: Scripted): Promise<Row[]> {
  const packBytes = async (exit: number): Promise<number> => {
    const { stdout } = await runGodmode(box, ["work", "review", "--json"], exit);
    return statSync(join(JSON.parse(stdout).dir, "pack.xml")).size;
  };
  const [path, quote] = [sourcePath(0), sourceLine(0, 70)];
  box.script("a", reply(false, [finding({ path, line: 70, quote })]), reply(true, [answerAll("fixed")]));
  for (const name of ["b", "c"]) box.script(name, AGREE, reply(true, [answerAll("fixed")]));
  const baseline = await packBytes(1);
  const sent = Buffer.byteLength(box.prompts("b").join(""));
  const diff = Buffer.byteLength(runBare(box, ["git", "diff", "main"]));
  box.write({ [path]: box.read(path).replace(quote, sourceLine(1, 70)) });
  const measured = await packBytes(0);
  box.git("commit", "-qam", "Mend the loop");
  return [
    { what: "sent to one reviewer / git diff", unit: "bytes", measured: sent, baseline: diff },
    { what: "pack of round 2 / round 1", unit: "bytes", measured, baseline },
  ];
}

export async function review(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const size of [SMALL, LARGE]) {
    using box = new Scripted(undefined, {});
    await fillRepository(box, size);
    const packs = await comparePacks(box);
    rows.push(
      ...[...(await timeReview(box, size)), ...packs].map((row) => ({ ...row, what: `${size.label}: ${row.what}` })),
    );
  }
  return rows;
}
