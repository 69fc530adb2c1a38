import type { Database } from "bun:sqlite";
import { appendRace, listSeeds, type RaceEntry, type RatingSeed, ratedRaces, saveSeed } from "../store/races.ts";
import { type Elo, type EloTable, NEWCOMER, outcome, PROVISIONAL_GAMES, playRace, pooled } from "./elo.ts";
import { TASK_CLASSES, type TaskClass } from "./task-class.ts";

export const RATING_CLASSES = ["overall", ...TASK_CLASSES] as const;

export interface Rating extends Elo {
  agent: string;
  class: (typeof RATING_CLASSES)[number];
  provisional: boolean;
}

export interface Race {
  run: string;
  taskClass: TaskClass;
  rated: boolean;
  /** An agent that had an outage is left out: that is no loss. */
  entries: RaceEntry[];
}

/** An agent's overall rating after a race that it ran in. */
export interface RatingPoint {
  run: string;
  at: number;
  agent: string;
  rating: number;
}

/** An agent seated twice counts once, by its best. A lone entry is logged, and moves no rating. */
export function recordRace(db: Database, { run, taskClass, rated, entries }: Race): void {
  const best = [...Map.groupBy(entries, ({ agent }) => agent).values()]
    .map((own) => own.reduce((a, b) => (outcome(a, b) === 0 ? b : a)))
    .map(({ agent, passed, score, preferred }) => ({ agent, passed, score, preferred }))
    .sort((a, b) => (a.agent < b.agent ? -1 : 1));
  appendRace(db, { run, at: Date.now(), class: taskClass, entries: best }, rated && best.length > 1);
}

/** Sets where an agent starts in a class, before every race in the log. */
export function seedRating(db: Database, seed: RatingSeed & { class: TaskClass }): void {
  saveSeed(db, seed);
}

function startOf(seeds: RatingSeed[], name: Rating["class"]): EloTable {
  const counted = seeds.filter((seed) => name === "overall" || seed.class === name);
  return new Map([...Map.groupBy(counted, ({ agent }) => agent)].map(([agent, own]) => [agent, pooled(own)]));
}

/** Overall and then class by class, the best first. */
export function ratings(db: Database): Rating[] {
  const [seeds, races] = [listSeeds(db), ratedRaces(db)];
  return RATING_CLASSES.flatMap((name) => {
    const table = startOf(seeds, name);
    for (const race of races) if (name === "overall" || race.class === name) playRace(table, race.entries);
    return [...table]
      .map(([agent, { rating, games }]) => ({
        agent,
        class: name,
        rating,
        games,
        provisional: games < PROVISIONAL_GAMES,
      }))
      .sort((a, b) => b.rating - a.rating || (a.agent < b.agent ? -1 : 1));
  });
}

/** Oldest first. */
export function ratingHistory(db: Database): RatingPoint[] {
  const table = startOf(listSeeds(db), "overall");
  return ratedRaces(db).flatMap(({ run, at, entries }) => {
    playRace(table, entries);
    return entries.map(({ agent }) => ({ run, at, agent, rating: (table.get(agent) ?? NEWCOMER).rating }));
  });
}
