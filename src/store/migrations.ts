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

  CREATE TABLE replies (
    key TEXT PRIMARY KEY,
    run TEXT NOT NULL,
    reply TEXT NOT NULL
  );
  CREATE INDEX replies_by_run ON replies (run);

  CREATE TABLE tasks (
    id INTEGER PRIMARY KEY,
    repo TEXT NOT NULL,
    name TEXT NOT NULL,
    description TEXT NOT NULL DEFAULT '',
    touched_at INTEGER NOT NULL,
    ended_at INTEGER
  );
  CREATE UNIQUE INDEX open_tasks ON tasks (repo, name) WHERE ended_at IS NULL;

  CREATE TABLE rounds (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL,
    task INTEGER NOT NULL REFERENCES tasks,
    repo TEXT NOT NULL,
    branch TEXT,
    stage TEXT NOT NULL,
    number INTEGER NOT NULL,
    inputs TEXT NOT NULL,
    tree TEXT NOT NULL,
    outcome TEXT NOT NULL,
    details TEXT NOT NULL
  );
  CREATE INDEX rounds_by_task ON rounds (task, stage);
  CREATE INDEX rounds_by_repo ON rounds (repo, stage);

  CREATE TABLE overrides (
    repo TEXT NOT NULL,
    tree TEXT NOT NULL,
    base_tree TEXT NOT NULL,
    reason TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    PRIMARY KEY (repo, tree, base_tree)
  );

  CREATE TABLE juries (
    repo TEXT NOT NULL,
    branch TEXT NOT NULL,
    jury TEXT NOT NULL,
    PRIMARY KEY (repo, branch)
  );

  CREATE TABLE votes (
    repo TEXT NOT NULL,
    branch TEXT NOT NULL,
    attempt INTEGER NOT NULL,
    inputs TEXT NOT NULL,
    vote TEXT NOT NULL,
    PRIMARY KEY (repo, branch, attempt)
  );

  CREATE TABLE permissions (
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    run TEXT,
    request TEXT NOT NULL,
    allowed INTEGER NOT NULL,
    reason TEXT NOT NULL
  );

  CREATE TABLE races (
    id INTEGER PRIMARY KEY,
    run TEXT NOT NULL UNIQUE,
    at INTEGER NOT NULL,
    class TEXT NOT NULL,
    rated INTEGER NOT NULL,
    entries TEXT NOT NULL
  );

  CREATE TABLE rating_seeds (
    agent TEXT NOT NULL,
    class TEXT NOT NULL,
    rating REAL NOT NULL,
    games INTEGER NOT NULL,
    PRIMARY KEY (agent, class)
  );

  CREATE TABLE threads (
    project TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    agent TEXT,
    conversation TEXT,
    remarks TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    PRIMARY KEY (project, kind, name)
  );

  CREATE TABLE issues (
    repo TEXT NOT NULL,
    scope TEXT NOT NULL,
    id TEXT NOT NULL,
    status TEXT NOT NULL,
    standing INTEGER NOT NULL,
    task TEXT NOT NULL,
    updated_at INTEGER NOT NULL,
    reason TEXT,
    issue TEXT NOT NULL,
    PRIMARY KEY (repo, id, scope)
  );
  CREATE INDEX live_issues ON issues (repo, scope, status);

  CREATE TABLE reviews (
    run TEXT NOT NULL,
    round TEXT NOT NULL,
    question TEXT NOT NULL,
    agent TEXT NOT NULL,
    lineage TEXT,
    findings INTEGER NOT NULL,
    verified INTEGER NOT NULL
  );
  CREATE INDEX reviews_by_question ON reviews (question);

  CREATE TABLE raisings (
    repo TEXT NOT NULL,
    scope TEXT NOT NULL,
    issue TEXT NOT NULL,
    agent TEXT NOT NULL,
    lineage TEXT,
    run TEXT NOT NULL,
    found_in TEXT,
    blocker INTEGER NOT NULL,
    PRIMARY KEY (repo, scope, issue, agent)
  );
  `,
  `
  ALTER TABLE runs ADD COLUMN task TEXT;
  UPDATE runs SET task = substr(title, 1, length(rtrim(title, '0123456789')) - length(', round '))
    WHERE kind = 'work review';
  ALTER TABLE issues ADD COLUMN dismissed_in TEXT;
  CREATE TABLE task_bases (
    repo TEXT NOT NULL,
    task TEXT NOT NULL,
    base TEXT NOT NULL,
    PRIMARY KEY (repo, task)
  );
  CREATE TABLE issue_events (
    repo TEXT NOT NULL,
    issue TEXT NOT NULL,
    occasion TEXT NOT NULL,
    who TEXT NOT NULL,
    kind TEXT NOT NULL,
    text TEXT NOT NULL,
    run TEXT,
    at INTEGER NOT NULL,
    UNIQUE (repo, issue, occasion, who, kind)
  );
  INSERT OR IGNORE INTO issue_events
    SELECT raisings.repo, issue, coalesce(found_in, run), agent, 'raised', '', run, started_at
    FROM raisings JOIN runs ON runs.id = run ORDER BY started_at;
  ALTER TABLE raisings ADD COLUMN same_line TEXT;
  ALTER TABLE runs ADD COLUMN branch TEXT;
  UPDATE runs SET branch = rounds.branch FROM rounds WHERE rounds.run = runs.id;
  UPDATE runs SET branch = votes.branch FROM votes WHERE vote ->> 'run' = runs.id;
  UPDATE runs SET branch = title WHERE kind = 'work gate' AND title IN (SELECT branch FROM rounds);
  `,
];
