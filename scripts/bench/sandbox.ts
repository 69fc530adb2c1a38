import { join } from "node:path";
import { Scripted } from "../../test/support/reviewers.ts";
import { compile } from "../compile.ts";
import { atMost, type Row } from "./table.ts";
import { timeInTurns } from "./timing.ts";

/** What the sandbox adds to one test run, its copy included, and what the canary and the mount add to a gate. */
export async function sandbox(): Promise<Row[]> {
  using box = new Scripted().plantBug();
  const timer = join(box.bin, "timer");
  await compile(join(import.meta.dir, "sandbox-timer.ts"), timer);
  const runs: Record<string, number> = await Bun.$`${timer}`.cwd(box.repo).env(box.env).json();
  const { none: baseline = 0, ...levels } = runs;

  await box.review();
  const gate = (...flags: string[]): Promise<unknown> => box.godmode(["work", "gate", "--test", "true", ...flags]);
  const gates = await timeInTurns(20, { baseline: () => gate("--no-sandbox"), measured: () => gate() });
  return [
    ...Object.entries(levels).map(([level, measured]) =>
      atMost(1, { what: `A test run at ${level} / with no sandbox`, unit: "ms", measured, baseline }, 50),
    ),
    { what: "The gate, with its canary / with --no-sandbox", unit: "ms", ...gates },
  ];
}
