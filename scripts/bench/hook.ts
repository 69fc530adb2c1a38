import { mkdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { AGREE, Scripted } from "../../test/support/reviewers.ts";
import { fillRepository, runGodmode, SMALL } from "./fixtures.ts";
import type { Row } from "./table.ts";
import { median } from "./timing.ts";

const ROUNDS = 15;
const TARGET_MS = 150;

/** Stops that have nothing new: each is in the session that `session` names. */
async function measure(box: Scripted, what: string, session: (round: number) => string): Promise<Row[]> {
  async function stop(round: number, env = {}): Promise<{ wall: number; cpu: number }> {
    const start = performance.now();
    const { child, result } = box.start(["hook", "stop"], {
      stdin: JSON.stringify({ session_id: session(round) }),
      env,
    });
    const { stdout } = await result;
    if (stdout !== "") throw new Error(`hook stop had something to say: ${stdout}`);
    return { wall: performance.now() - start, cpu: Number(child.resourceUsage()?.cpuTime.total) / 1000 };
  }
  await stop(0);
  const stops = [];
  for (let round = 1; round <= ROUNDS; round++) stops.push(await stop(round));
  const log = join(box.root, "git-calls");
  writeFileSync(log, "");
  const counting = join(box.root, "counting");
  mkdirSync(counting, { recursive: true });
  writeFileSync(join(counting, "git"), `#!/bin/sh\necho >> ${log}\nexec ${box.bin}/git "$@"\n`, { mode: 0o755 });
  await stop(ROUNDS + 1, { PATH: `${counting}:${box.env.PATH}` });
  const wall = median(stops.map((one) => one.wall));
  return [
    { what, unit: "ms", measured: wall, target: { text: `≤ ${TARGET_MS} ms`, met: wall <= TARGET_MS } },
    { what: "  CPU, git's included", unit: "ms", measured: median(stops.map((one) => one.cpu)) },
    { what: "  git", unit: "processes", measured: statSync(log).size },
  ];
}

export async function hook(): Promise<Row[]> {
  using box = new Scripted();
  box.everyone(AGREE);
  await fillRepository(box, SMALL);
  await runGodmode(box, ["work", "review"]);
  const rows = [
    ...(await measure(box, "hook stop, work as at the last stop", () => "same")),
    ...(await measure(box, "hook stop, agreed work in a new session", (round) => `new ${round}`)),
  ];
  box.git("switch", "-q", "main");
  return [...rows, ...(await measure(box, "hook stop, no change", (round) => `clean ${round}`))];
}
