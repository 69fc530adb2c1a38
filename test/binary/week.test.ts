import { expect, test } from "bun:test";
import { playWeek } from "../support/week.ts";

test("a week on a team buys no turn twice", async () => {
  expect(await playWeek()).toEqual({ a: 7, b: 7, c: 7 });
}, 180_000);
