import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { Sandbox } from "../../test/support/sandbox.ts";
import { fillRepository, LARGE, runBare, runGodmode, SMALL } from "./fixtures.ts";
import { atMost, type Row } from "./table.ts";
import { timeInTurns } from "./timing.ts";

const VOTE_ROUNDS = 5;
const CACHED_ROUNDS = 15;
const REPLY = "<findings><strength>Clear names.</strength><score>8</score></findings>\n## DONE";

/** Seats an agent that takes `seconds` over each judge, and returns its program. */
function seatAgent(box: Sandbox, seconds: number): string {
  const judge = box.program("judge", `cat > /dev/null\nsleep ${seconds}\necho '${REPLY}'`);
  box.configure({ agents: { judge: { cli: "command", command: [judge], lineage: "mistral" } } });
  return judge;
}

/** What any tool has to ask of git to learn whether the working files have changed. */
function snapshot(box: Sandbox): void {
  const env = { GIT_INDEX_FILE: join(box.root, "index") };
  copyFileSync(join(box.repo, ".git/index"), env.GIT_INDEX_FILE);
  runBare(box, ["git", "add", "--all"], env);
  runBare(box, ["git", "write-tree"], env);
}

async function runVote(box: Sandbox, cached: boolean): Promise<void> {
  const { stdout } = await runGodmode(box, ["vote", "--json", ...(cached ? [] : ["--fresh"])]);
  if (JSON.parse(stdout).cached !== cached) throw new Error(`The vote was ${cached ? "not " : ""}cached.`);
}

async function timeVote(box: Sandbox): Promise<Row> {
  const program = seatAgent(box, 4);
  const { judge, whole } = await timeInTurns(VOTE_ROUNDS, {
    judge: () => runBare(box, [program]),
    whole: () => runVote(box, false),
  });
  return atMost(1.03, { what: "whole vote / slowest judge", unit: "ms", measured: whole, baseline: judge });
}

async function timeCachedVote(box: Sandbox): Promise<Row> {
  seatAgent(box, 0);
  await runVote(box, false);
  const { git, whole } = await timeInTurns(CACHED_ROUNDS, {
    git: () => snapshot(box),
    whole: () => runVote(box, true),
  });
  return { what: "cached vote / bare snapshot", unit: "ms", measured: whole, baseline: git };
}

export async function vote(): Promise<Row[]> {
  const rows: Row[] = [];
  for (const size of [SMALL, LARGE]) {
    using box = new Sandbox({});
    await fillRepository(box, size);
    const measured = [...(size === SMALL ? [await timeVote(box)] : []), await timeCachedVote(box)];
    rows.push(...measured.map((row) => ({ ...row, what: `${size.label}: ${row.what}` })));
  }
  return rows;
}
