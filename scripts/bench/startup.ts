import { join } from "node:path";
import { BINARY, Sandbox } from "../../test/support/sandbox.ts";
import { compile } from "../compile.ts";
import { runBare } from "./fixtures.ts";
import { atMost, type Row } from "./table.ts";
import { timeInTurns } from "./timing.ts";

export async function startup(): Promise<Row[]> {
  using box = new Sandbox();
  const empty = join(box.bin, "empty");
  box.write({ "empty.ts": "" });
  await compile(join(box.repo, "empty.ts"), empty);
  const times = await timeInTurns(100, {
    baseline: () => runBare(box, [empty]),
    measured: () => runBare(box, [BINARY, "--version"]),
  });
  return [atMost(2, { what: "--version / an empty compiled Bun program", unit: "ms", ...times })];
}
