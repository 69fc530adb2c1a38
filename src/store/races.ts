import type { Database } from "bun:sqlite";

export interface RaceEntry {
  agent: string;
  passed: boolean;
  score: number;
  /** Review or a judge made it the winner, whatever the scores. */
  preferred?: boolean;
}

export interface RaceRow {
  run: string;
  at: number;
  class: string;
  entries: RaceEntry[];
}

export interface RatingSeed {
  agent: string;
  class: string;
  rating: number;
  games: number;
}

/** One statement, so that races which end together lose nothing. A race is logged once, as it was last judged. */
export function appendRace(db: Database, race: RaceRow, rated: boolean): void {
  const values = [race.run, race.at, race.class, rated, JSON.stringify(race.entries)];
  const sql = `INSERT INTO races (run, at, class, rated, entries) VALUES (?, ?, ?, ?, ?)
    ON CONFLICT (run) DO UPDATE SET class = excluded.class, rated = excluded.rated, entries = excluded.entries`;
  db.run(sql, values);
}

/** Oldest first. */
export function ratedRaces(db: Database): RaceRow[] {
  return db
    .query<Omit<RaceRow, "entries"> & { entries: string }, []>(
      "SELECT run, at, class, entries FROM races WHERE rated ORDER BY id",
    )
    .all()
    .map((row) => ({ run: row.run, at: row.at, class: row.class, entries: JSON.parse(row.entries) }));
}

/** Of every race in the log, rated or not. */
export function countEntries(db: Database, agent: string, taskClass: string): { tried: number; passed: number } {
  const sql = `SELECT count(*) AS tried, total(value ->> 'passed') AS passed FROM races, json_each(entries)
    WHERE class = ? AND value ->> 'agent' = ?`;
  const counts = db.query<{ tried: number; passed: number }, [string, string]>(sql).get(taskClass, agent);
  return counts ?? { tried: 0, passed: 0 };
}

export function saveSeed(db: Database, seed: RatingSeed): void {
  db.run("INSERT OR REPLACE INTO rating_seeds VALUES (?, ?, ?, ?)", [seed.agent, seed.class, seed.rating, seed.games]);
}

export function listSeeds(db: Database): RatingSeed[] {
  return db.query<RatingSeed, []>("SELECT agent, class, rating, games FROM rating_seeds ORDER BY agent, class").all();
}
