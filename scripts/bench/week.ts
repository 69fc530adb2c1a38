import { sum } from "../../src/system/sum.ts";
import { playWeek } from "../../test/support/week.ts";
import type { Row } from "./table.ts";

/** Seven times in the week there is something new, and three lineages must read it. */
const NEEDED_TURNS = 21;

export async function week(): Promise<Row[]> {
  const measured = sum(Object.values<number>(await playWeek()));
  const target = { text: `≤ ${NEEDED_TURNS} turns`, met: measured <= NEEDED_TURNS };
  return [{ what: "turns in a week on a team", unit: "turns", measured, target }];
}
