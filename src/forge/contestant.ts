import type { Agent } from "../agents/driver.ts";
import { DRIVERS } from "../agents/registry.ts";
import type { Config } from "../config/schema.ts";
import { candidates } from "../panel/candidates.ts";
import { type Member, roll } from "../panel/roll.ts";
import { DEFAULT_PRIORITY } from "../panel/seating.ts";
import type { Session } from "../panel/session.ts";
import { NEWCOMER } from "../ratings/elo.ts";
import { ratings } from "../ratings/ledger.ts";
import { agentStates, isResting } from "../store/agent-state.ts";
import { Exit, GodmodeError } from "../system/errors.ts";

export type Contestant = Member;

/** Everyone who can build, the starter first: the one named, or the best rated for this class of task. */
export async function contestants(
  session: Session,
  config: Config,
  taskClass: string,
  starter: string | undefined,
): Promise<Contestant[]> {
  const all = await candidates(session, config, session.agents);
  const blind = all.find(({ cli }) => !DRIVERS[cli].seesFiles);
  const builders = all.filter(({ cli }) => DRIVERS[cli].seesFiles);
  if (blind && (session.agents || builders.length === 0)) {
    const message = `${blind.name} is an API agent: it sees no files, so it cannot build.`;
    throw new GodmodeError(
      "forge.cannot_build",
      message,
      "Race agent CLIs: see godmode agents list",
      session.agents ? Exit.usage : Exit.noVerdict,
    );
  }
  if (starter && !builders.some(({ name }) => name === starter)) {
    const hint = `Choose one of: ${builders.map(({ name }) => name).join(", ")}.`;
    throw new GodmodeError("forge.unknown_starter", `--starter ${starter} is not in this race.`, hint);
  }

  const table = ratings(session.db);
  const states = agentStates(session.db);
  const ratingOf = ({ name }: Agent, among: string): number =>
    table.find((row) => row.agent === name && row.class === among)?.rating ?? NEWCOMER.rating;
  const resting = ({ name }: Agent): number => Number(isResting(states.get(name)));
  return roll(
    builders.toSorted(
      (a, b) =>
        Number(b.name === starter) - Number(a.name === starter) ||
        resting(a) - resting(b) ||
        ratingOf(b, taskClass) - ratingOf(a, taskClass) ||
        ratingOf(b, "overall") - ratingOf(a, "overall") ||
        (a.priority ?? DEFAULT_PRIORITY) - (b.priority ?? DEFAULT_PRIORITY),
    ),
  );
}
