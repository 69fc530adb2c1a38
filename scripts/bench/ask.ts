import { Sandbox } from "../../test/support/sandbox.ts";
import { fillRepository, runBare, runGodmode, SMALL } from "./fixtures.ts";
import { atMost, type Row } from "./table.ts";
import { timeInTurns } from "./timing.ts";

const ROUNDS = 7;

export async function ask(): Promise<Row[]> {
  using box = new Sandbox({});
  await fillRepository(box, SMALL);
  const program = box.program("talker", "cat > /dev/null\nsleep 2\necho An answer.");
  box.configure({ agents: { talker: { cli: "command", command: [program], lineage: "mistral" } } });
  const { agent, whole } = await timeInTurns(ROUNDS, {
    agent: () => runBare(box, [program]),
    whole: () => runGodmode(box, ["ask", "talker", "Why?"]),
  });
  return [atMost(1.05, { what: "whole ask / its agent", unit: "ms", measured: whole, baseline: agent })];
}
