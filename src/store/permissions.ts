import type { Database } from "bun:sqlite";

export interface PermissionRow {
  at: number;
  agent: string;
  /** Null outside a run. */
  run: string | null;
  request: string;
  allowed: boolean;
  reason: string;
}

export function recordPermission(db: Database, row: PermissionRow): void {
  db.query(
    `INSERT INTO permissions (at, agent, run, request, allowed, reason)
     VALUES ($at, $agent, $run, $request, $allowed, $reason)`,
  ).run({ ...row });
}

/** Newest first. */
export function listPermissions(db: Database, allowed: boolean, limit: number, since = 0): PermissionRow[] {
  return db
    .query<PermissionRow, [boolean, number, number]>(
      "SELECT * FROM permissions WHERE allowed = ? AND at >= ? ORDER BY at DESC, rowid DESC LIMIT ?",
    )
    .all(allowed, since, limit)
    .map((row) => ({ ...row, allowed }));
}

export function repeatedApprovals(db: Database, limit: number): { request: string; count: number }[] {
  return db
    .query<{ request: string; count: number }, [number]>(
      `SELECT request, count(*) AS count FROM permissions WHERE allowed
       GROUP BY request HAVING count > 1 ORDER BY count DESC, request LIMIT ?`,
    )
    .all(limit);
}
