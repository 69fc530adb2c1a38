/** Entry n takes the database from version n to n + 1. A released entry is never edited. */
export const MIGRATIONS = [
  `
  CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    repo TEXT,
    title TEXT NOT NULL,
    status TEXT NOT NULL,
    pid INTEGER NOT NULL,
    process_mark TEXT NOT NULL,
    started_at INTEGER NOT NULL,
    finished_at INTEGER,
    exit INTEGER
  );
  CREATE INDEX runs_by_start ON runs (started_at);
  CREATE INDEX runs_running ON runs (status) WHERE status = 'running';

  CREATE TABLE calls (
    run TEXT NOT NULL,
    agent TEXT NOT NULL,
    lineage TEXT,
    model TEXT,
    role TEXT NOT NULL,
    failure TEXT,
    started_at INTEGER NOT NULL,
    milliseconds INTEGER NOT NULL,
    input_tokens INTEGER,
    output_tokens INTEGER,
    cost_usd REAL
  );
  CREATE INDEX calls_by_run ON calls (run);

  CREATE TABLE agent_state (
    name TEXT PRIMARY KEY,
    last_used INTEGER NOT NULL DEFAULT 0,
    exhausted_at INTEGER NOT NULL DEFAULT 0
  );

  CREATE TABLE agent_rests (
    name TEXT NOT NULL,
    quota TEXT NOT NULL,
    until INTEGER NOT NULL,
    PRIMARY KEY (name, quota)
  );
  `,
];
