import type { RaceEntry } from "../store/races.ts";
import { sum } from "../system/sum.ts";

export interface Elo {
  rating: number;
  /** One for each rival in each race. */
  games: number;
}

/** Each agent's rating in one class. */
export type EloTable = Map<string, Elo>;

export const NEWCOMER: Elo = { rating: 1200, games: 0 };
export const PROVISIONAL_GAMES = 10;
const K = 32;

/** 1 if `own` won, 0 if it lost, and a half for equal scores or two failures. */
export function outcome(own: RaceEntry, rival: RaceEntry): number {
  if (own.passed !== rival.passed) return own.passed ? 1 : 0;
  if (own.preferred !== rival.preferred) return own.preferred ? 1 : 0;
  return own.passed ? (1 + Math.sign(own.score - rival.score)) / 2 : 0.5;
}

/** Every pair plays once, from the ratings before the race, so the order of its entries does not matter. */
export function playRace(table: EloTable, entries: RaceEntry[]): void {
  const players = entries.map((entry) => ({ entry, before: table.get(entry.agent) ?? NEWCOMER }));
  for (const own of players) {
    let surprise = 0;
    for (const rival of players) {
      if (rival === own) continue;
      const expected = 1 / (1 + 10 ** ((rival.before.rating - own.before.rating) / 400));
      surprise += outcome(own.entry, rival.entry) - expected;
    }
    const { rating, games } = own.before;
    table.set(own.entry.agent, { rating: rating + K * surprise, games: games + players.length - 1 });
  }
}

/** Several ratings as one: their mean, weighted by games. */
export function pooled(ratings: Elo[]): Elo {
  const games = sum(ratings.map((elo) => elo.games));
  const points = sum(ratings.map((elo) => elo.rating * elo.games));
  return games === 0 ? NEWCOMER : { rating: points / games, games };
}
