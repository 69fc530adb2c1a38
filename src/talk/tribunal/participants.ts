import type { Candidate } from "../../panel/seating.ts";
import { type Member, uniqueNames } from "../../panel/seating.ts";
import { GodmodeError } from "../../system/errors.ts";
import type { Mode } from "./modes.ts";

const MAX_INQUIRERS = 8;
const LINEAGES_TO_SPARE_ONE = 3;

export interface Debater extends Member {
  label: string;
  /** Several where an inquiry has more angles than debaters. */
  roles: string[];
}

export interface Participants {
  /** Opponents alternate, so that A faces B and C faces D. */
  debaters: Debater[];
  /** The judge, then its stand-ins. */
  judges: Candidate[];
}

export interface Choices {
  /** Who is to take each side; empty leaves it open. */
  sides: [Candidate[], Candidate[]];
  judge: Candidate | "none" | undefined;
}

function without(agents: Candidate[], taken: Candidate[]): Candidate[] {
  return agents.filter(({ name }) => !taken.some((other) => other.name === name));
}

/** One of each lineage before a second of any. */
function mixed(agents: Candidate[]): Candidate[] {
  const turn = (agent: Candidate): number => agents.filter(({ lineage }) => lineage === agent.lineage).indexOf(agent);
  return agents.toSorted((a, b) => turn(a) - turn(b));
}

/** The agent to keep out of the debate: from the smallest lineage that has no chosen debater. */
function heldBack(pool: Candidate[], chosen: Candidate[]): Candidate | undefined {
  const families = Map.groupBy([...chosen, ...pool], ({ lineage }) => lineage);
  families.delete(null);
  if (families.size < LINEAGES_TO_SPARE_ONE) return undefined;
  const free = [...families.values()].filter((family) => !family.some((agent) => chosen.includes(agent)));
  return free.toSorted((a, b) => b.length - a.length).at(-1)?.[0];
}

function cycle(agents: Candidate[], length: number): Candidate[] {
  return Array.from({ length }, (_, index) => agents[index % agents.length] ?? []).flat();
}

function opponents(free: Candidate[], [pro, con]: Choices["sides"], perSide: number): Candidate[] {
  const size = Math.max(pro.length, con.length) || Math.min(perSide, Math.max(1, Math.floor(free.length / 2)));
  const fill = cycle(free, size * 2);
  return Array.from({ length: size }, (_, index) => [pro[index] ?? fill.shift(), con[index] ?? fill.shift()])
    .flat()
    .filter((agent) => agent !== undefined);
}

function checkSides({ perSide }: Mode, [pro, con]: Choices["sides"]): void {
  const refuse = (message: string, hint: string): never => {
    throw new GodmodeError("usage.sides", message, hint);
  };
  const size = Math.max(pro.length, con.length);
  if (size > 0 && !perSide) refuse("This mode has no sides.", "Choose its debaters with --agents.");
  if (perSide && size > perSide) refuse(`A side in this mode seats at most ${perSide}.`, "Name fewer agents.");
  if (pro.length > 0 && con.length > 0 && pro.length !== con.length) {
    refuse(
      `The sides must be equal: --for names ${pro.length} and --against ${con.length}.`,
      "An agent may be named twice.",
    );
  }
}

export function chooseParticipants(mode: Mode, pool: Candidate[], { sides, judge }: Choices): Participants {
  checkSides(mode, sides);
  const chosen = sides.flat();
  const rest = mixed(without(pool, chosen));
  const firstJudge = judge === "none" ? undefined : (judge ?? heldBack(rest, chosen));
  const others = without(rest, firstJudge ? [firstJudge] : []);
  const unrelated = others.filter(({ lineage }) => lineage === null || lineage !== firstJudge?.lineage);
  const free = [unrelated, others, rest].find(({ length }) => length >= (chosen.length > 0 ? 1 : 2)) ?? pool;

  const { roles, perSide } = mode;
  const inquirers = free.length === 1 ? cycle(free, roles.length) : free.slice(0, MAX_INQUIRERS);
  const seated = perSide ? opponents(free, sides, perSide) : inquirers;
  const debaters = uniqueNames(seated).map((member, seat) => ({
    ...member,
    label: String.fromCharCode(65 + seat),
    roles: roles.filter((_, index) => index % seated.length === seat % roles.length),
  }));
  if (judge === "none") return { debaters, judges: [] };

  const isRelated = (agent: Candidate): number => Number(seated.some(({ lineage }) => lineage === agent.lineage));
  const idle = without(others, seated).toSorted((a, b) => isRelated(a) - isRelated(b));
  const judges = firstJudge ? [firstJudge, ...idle] : idle;
  return { debaters, judges: judges.length > 0 ? judges : seated.slice(-1) };
}

/** Those who answered, less as many of the larger side as keeps the sides equal. */
export function stillSeated({ perSide, roles }: Mode, answered: Debater[]): Debater[] {
  if (!perSide) return answered;
  const sides = roles.map((role) => answered.filter((debater) => debater.roles.includes(role)));
  const size = Math.min(...sides.map(({ length }) => length));
  return answered.filter((debater) => sides.some((side) => side.slice(0, size).includes(debater)));
}
