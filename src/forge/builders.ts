import type { Agent } from "../agents/driver.ts";
import type { Context } from "../panel/run.ts";
import { type Candidate, DEFAULT_PRIORITY, type Member, uniqueNames } from "../panel/seating.ts";
import { NEWCOMER } from "../ratings/elo.ts";
import { ratings } from "../ratings/ledger.ts";
import { Exit, GodmodeError } from "../system/errors.ts";

export type Builder = Member;

/** Everyone who can build, the starter first: the one named, or the best rated for this class of task. */
export function chooseBuilders(
  context: Context,
  all: Candidate[],
  taskClass: string,
  starter: string | undefined,
): Builder[] {
  const blind = all.find(({ seesFiles }) => !seesFiles);
  const able = all.filter(({ seesFiles }) => seesFiles);
  if (blind && (context.options.agents || able.length === 0)) {
    const message = `${blind.name} is an API agent: it sees no files, so it cannot build.`;
    throw new GodmodeError(
      "forge.cannot_build",
      message,
      "Race agent CLIs: see godmode agents list",
      context.options.agents ? Exit.usage : Exit.noVerdict,
    );
  }
  if (starter && !able.some(({ name }) => name === starter)) {
    const hint = `Choose one of: ${able.map(({ name }) => name).join(", ")}.`;
    throw new GodmodeError("forge.unknown_starter", `--starter ${starter} is not in this race.`, hint);
  }

  const table = ratings(context.db);
  const ratingOf = ({ name }: Agent, among: string): number =>
    table.find((row) => row.agent === name && row.class === among)?.rating ?? NEWCOMER.rating;
  return uniqueNames(
    able.toSorted(
      (a, b) =>
        Number(b.name === starter) - Number(a.name === starter) ||
        Number(a.resting) - Number(b.resting) ||
        ratingOf(b, taskClass) - ratingOf(a, taskClass) ||
        ratingOf(b, "overall") - ratingOf(a, "overall") ||
        (a.priority ?? DEFAULT_PRIORITY) - (b.priority ?? DEFAULT_PRIORITY),
    ),
  );
}
