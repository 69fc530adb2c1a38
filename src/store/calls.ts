import type { Database } from "bun:sqlite";

/** One turn of one agent. */
export interface Call {
  run: string;
  agent: string;
  lineage: string | null;
  model: string | null;
  role: string;
  failure: string | null;
  started_at: number;
  milliseconds: number;
  input_tokens: number | null;
  output_tokens: number | null;
  cost_usd: number | null;
}

export function recordCall(db: Database, call: Call): void {
  db.query(
    `INSERT INTO calls VALUES ($run, $agent, $lineage, $model, $role, $failure, $started_at, $milliseconds,
       $input_tokens, $output_tokens, $cost_usd)`,
  ).run({ ...call });
}
