import type { Database } from "bun:sqlite";
import type { Repo } from "../repo/open.ts";
import { findJury } from "../store/votes.ts";
import { digest } from "../system/digest.ts";
import { GodmodeError } from "../system/errors.ts";
import type { Paths } from "../system/paths.ts";
import { didYouMean } from "../system/suggest.ts";
import { type Judge, NAME_COUNT } from "./judge.ts";
import { BUILT_IN_JUDGES } from "./judges/built-in.ts";
import { committedJudges, userJudges, workingJudges } from "./judges/custom.ts";

export interface JuryRequest {
  judges: string[];
  count?: number;
  seed?: string;
  reshuffle: boolean;
}

export interface JuryOptions {
  db: Database;
  paths: Paths;
  repo: Repo | null;
  branch: string;
  /** The commit that the project's own judges are read from. */
  baseCommit: string | null;
  sensitive: boolean;
}

export interface ChosenJury {
  jury: Jury;
  members: { judge: Judge; name: number }[];
  kept: boolean;
}

/** A later judge replaces an earlier one of its type. */
export function byType(...lists: Judge[][]): Map<string, Judge> {
  return new Map(lists.flat().map((judge) => [judge.type, judge]));
}

function requireKnown(type: string, known: string[]): void {
  if (known.includes(type)) return;
  throw new GodmodeError(
    "vote.unknown_judge",
    `There is no judge "${type}".`,
    `${didYouMean(type, known)}See them all: godmode vote judges --list`,
  );
}

export async function chooseJury(options: JuryOptions, request: JuryRequest): Promise<ChosenJury> {
  const { db, paths, repo, branch, baseCommit, sensitive } = options;
  const [own, committed] = await Promise.all([userJudges(paths), repo ? committedJudges(repo, baseCommit) : []]);
  const drawable = byType(BUILT_IN_JUDGES, own, committed);
  const stored = repo && !request.reshuffle && request.seed === undefined ? findJury<Jury>(db, repo.id, branch) : null;

  const spelled = (typed: string): string => typed.toLowerCase().replace(/[-\s]/g, "_");
  const wanted = [...request.judges.map(spelled), ...(stored?.jurors.map(({ type }) => type) ?? [])];
  // A change must not draw its own judge, so one that is not on the base sits only when the user names it.
  const uncommitted = repo && wanted.some((type) => !drawable.has(type)) ? await workingJudges(repo.root) : [];
  const all = byType(uncommitted, [...drawable.values()]);
  const named = [
    ...new Set(
      request.judges.map((typed) => [...all.keys()].find((type) => spelled(type) === spelled(typed)) ?? typed),
    ),
  ];
  for (const type of named) requireKnown(type, [...all.keys()]);

  const most = Math.min(named.length > 0 ? all.size : drawable.size, NAME_COUNT - 1);
  const size = request.count ?? named.length;
  if (size > most || (named.length > 0 && size !== named.length)) {
    const cause = size > most ? `at most ${most} judges can sit` : `--judges names ${named.length}`;
    throw new GodmodeError("vote.bad_count", `A jury of ${size} is not possible: ${cause}.`, "Change or drop --count.");
  }

  const kept = stored?.jurors.every(({ type }) => all.has(type)) ? stored : null;
  const seed = request.seed ?? crypto.randomUUID();
  const jury = drawJury({ pool: [...drawable.keys()], named, count: request.count, seed, kept, sensitive });
  const members = jury.jurors.map(({ type, name }) => ({ judge: all.get(type) as Judge, name }));
  return { jury, members, kept: kept !== null && named.length === 0 && kept.count === jury.count };
}

export const SECURITY_JUDGE = "security_focused";
const USUAL_COUNT = 4;

interface Juror {
  type: string;
  /** Its place in each language's list of names. */
  name: number;
}

export interface Jury {
  jurors: Juror[];
  /** How many were drawn. The security judge may have joined since. */
  count: number;
}

export interface DrawRequest {
  /** The types that can be drawn. */
  pool: string[];
  /** `--judges`: exactly these. */
  named: string[];
  count?: number;
  seed: string;
  /** The branch's jury, if it is to be kept. */
  kept: Jury | null;
  sensitive: boolean;
}

/** The same order for the same seed, on any machine. */
function shuffled<T>(items: T[], seed: string): T[] {
  return items
    .map((item) => ({ item, key: digest([seed, item]) }))
    .sort((a, b) => (a.key < b.key ? -1 : 1))
    .map(({ item }) => item);
}

function chosenTypes({ pool, named, count, seed, kept, sensitive }: DrawRequest): { types: string[]; count: number } {
  if (named.length > 0) return { types: named, count: named.length };
  const required = sensitive ? [SECURITY_JUDGE] : [];
  if (kept && (count ?? kept.count) === kept.count) {
    return { types: [...new Set([...kept.jurors.map(({ type }) => type), ...required])], count: kept.count };
  }
  const size = count ?? USUAL_COUNT;
  return { types: [...new Set([...required, ...shuffled(pool, seed)])].slice(0, size), count: size };
}

/** A judge who stays on the jury keeps its name. */
export function drawJury(request: DrawRequest): Jury {
  const { types, count } = chosenTypes(request);
  const staying = new Map(
    request.kept?.jurors.filter(({ type }) => types.includes(type)).map(({ type, name }) => [type, name]),
  );
  const everyName = Array.from({ length: NAME_COUNT }, (_, index) => index);
  const free = shuffled(everyName, request.seed).filter((name) => ![...staying.values()].includes(name));
  return { count, jurors: types.map((type) => ({ type, name: staying.get(type) ?? free.pop() ?? 0 })) };
}
