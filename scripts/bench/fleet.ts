import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { fleetTmux } from "../../test/support/panes.ts";
import { BINARY, until } from "../../test/support/sandbox.ts";
import { ScriptedFleet } from "../../test/support/scripted-fleet.ts";
import { runBare, runGodmode } from "./fixtures.ts";
import { atMost, type Row } from "./table.ts";
import { median, timeInTurns } from "./timing.ts";

const ROUNDS = 5;
const WAIT_MS = 30_000;
const CLOCK_TICK_MS = 10;

function under(limit: number, row: Row): Row {
  return { ...row, target: { text: `< ${limit} ${row.unit}`, met: row.measured < limit } };
}

/** A change to the code, so that the next round of the same task finds no stored reply. */
function edit(box: ScriptedFleet): void {
  box.write({ "src/cart.js": `${box.read("src/cart.js")}// again\n` });
}

async function timeRounds(box: ScriptedFleet): Promise<Row[]> {
  const stamp = join(box.root, "replied");
  // All three answer together, and stamp the moment before their reply is whole.
  box.everyone({ sh: `sleep 4; reply=$(tail -n 1 "$pack"; say); echo > '${stamp}'; echo "$reply" > "$findings"` });
  const lags: number[] = [];
  const { agent, round } = await timeInTurns(ROUNDS, {
    agent: () => runBare(box, ["sleep", "4"]),
    async round() {
      edit(box);
      await runGodmode(box, ["work", "review"]);
      lags.push(Date.now() - statSync(stamp).mtimeMs);
    },
  });
  return [
    atMost(1.15, { what: "warm round / slowest agent", unit: "ms", measured: round, baseline: agent }),
    under(50, { what: "last reply to exit", unit: "ms", measured: median(lags.slice(1)) }),
  ];
}

/** Of the process and the children that it has waited for. */
function cpuOf(pid: number): number {
  const stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  const ticks = stat
    .slice(stat.lastIndexOf(")") + 2)
    .split(" ")
    .slice(11, 15);
  return ticks.reduce((sum, count) => sum + Number(count), 0) * CLOCK_TICK_MS;
}

async function measureWait(box: ScriptedFleet): Promise<Row[]> {
  const log = join(box.root, "debug.log");
  const calls = box.calls();
  box.everyone({ sh: `sleep ${WAIT_MS / 1000 + 3}; answer` });
  edit(box);
  const child = Bun.spawn([BINARY, "work", "review"], {
    cwd: box.repo,
    env: { ...box.env, GODMODE_DEBUG: "1" },
    stdout: "ignore",
    stderr: Bun.file(log),
  });
  await until(() => Object.entries(box.calls()).every(([name, count]) => count > (calls[name] ?? 0)));
  await Bun.sleep(500);

  const server = Number(fleetTmux(box, "display-message", "-p", "#{pid}"));
  const sample = () => ({ cpu: cpuOf(child.pid) + cpuOf(server), started: box.read(log).split("[debug]").length });
  const before = sample();
  await Bun.sleep(WAIT_MS);
  const after = sample();
  if ((await child.exited) !== 0) throw new Error(`The review failed:\n${box.read(log)}`);
  return [
    { what: "CPU in a 30 s wait, tmux included", unit: "ms", measured: after.cpu - before.cpu },
    under(10, { what: "started in a 30 s wait", unit: "processes", measured: after.started - before.started }),
  ];
}

/** Three scripted agents in a warm fleet. The wait is read from /proc, so it is measured on Linux only. */
export async function fleet(): Promise<Row[]> {
  using box = new ScriptedFleet();
  await runGodmode(box, ["fleet", "up"]);
  return [...(await timeRounds(box)), ...(process.platform === "linux" ? await measureWait(box) : [])];
}
