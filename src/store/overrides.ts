import type { Database } from "bun:sqlite";

interface Snapshot {
  tree: string;
  baseTree: string;
}

export function saveOverride(db: Database, repo: string, { tree, baseTree }: Snapshot, reason: string): void {
  db.run("INSERT OR REPLACE INTO overrides VALUES (?, ?, ?, ?, ?)", [repo, tree, baseTree, reason, Date.now()]);
}

/** The reason, if exactly this change was overridden. */
export function findOverride(db: Database, repo: string, { tree, baseTree }: Snapshot): string | null {
  const row = db
    .query<{ reason: string }, [string, string, string]>(
      "SELECT reason FROM overrides WHERE repo = ? AND tree = ? AND base_tree = ?",
    )
    .get(repo, tree, baseTree);
  return row?.reason ?? null;
}
