import type { Database } from "bun:sqlite";

/** By name, apart from the task's row: a base outlasts the gate that ends the task, and a vote opens none. */
export function saveBase(db: Database, repo: string, tasks: string[], base: string): void {
  for (const task of new Set(tasks)) db.run("INSERT OR REPLACE INTO task_bases VALUES (?, ?, ?)", [repo, task, base]);
}

export function rememberedBase(db: Database, repo: string, task: string): string | null {
  const query = db.query<{ base: string }, [string, string]>("SELECT base FROM task_bases WHERE repo = ? AND task = ?");
  return query.get(repo, task)?.base ?? null;
}
