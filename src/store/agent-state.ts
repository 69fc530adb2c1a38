import type { Database } from "bun:sqlite";

/** Times are epoch milliseconds, 0 for never. */
export interface AgentState {
  lastUsed: number;
  /** When it last ran out of quota; cleared by an answer. */
  exhaustedAt: number;
  /** The latest known reset among its quotas. */
  restUntil: number;
}

export type Quota = "short" | "weekly";

export function agentStates(db: Database): Map<string, AgentState> {
  const rows = db
    .query<AgentState & { name: string }, []>(
      `SELECT name, last_used AS lastUsed, exhausted_at AS exhaustedAt,
         coalesce((SELECT max(until) FROM agent_rests WHERE agent_rests.name = agent_state.name), 0) AS restUntil
       FROM agent_state`,
    )
    .all();
  return new Map(rows.map(({ name, ...state }) => [name, state]));
}

export function isResting(state: AgentState | undefined, now = Date.now()): boolean {
  return (state?.restUntil ?? 0) > now;
}

export function markUsed(db: Database, name: string, exhausted: boolean): void {
  const now = Date.now();
  db.run("INSERT OR REPLACE INTO agent_state VALUES (?, ?, ?)", [name, now, exhausted ? now : 0]);
}

export function restAgent(db: Database, name: string, until: number, quota: Quota = "short"): void {
  db.run("INSERT OR IGNORE INTO agent_state (name) VALUES (?)", [name]);
  db.run("INSERT OR REPLACE INTO agent_rests VALUES (?, ?, ?)", [name, quota, until]);
}

/** Clears one quota's reset time, or both. */
export function wakeAgent(db: Database, name: string, quota?: Quota): void {
  db.run("DELETE FROM agent_rests WHERE name = ?1 AND quota = coalesce(?2, quota)", [name, quota ?? null]);
  db.run("UPDATE agent_state SET exhausted_at = 0 WHERE name = ?", [name]);
}
