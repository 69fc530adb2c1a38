import type { Database } from "bun:sqlite";
import { atomically } from "./database.ts";

export interface Remark {
  /** An agent's name; null for the user. */
  speaker: string | null;
  text: string;
}

export interface Thread {
  project: string;
  kind: "ask" | "campfire";
  /** The user's name for it, or the id of the run that began it. */
  name: string;
  /** Who spoke last, and its CLI's id for the conversation. */
  agent: string | null;
  conversation: string | null;
  remarks: Remark[];
}

/** The named thread, or else the latest one (with `agent`, if that is given). */
export function findThread(
  db: Database,
  project: string,
  kind: Thread["kind"],
  by: { name?: string; agent?: string },
): Thread | null {
  const row = db
    .query<Omit<Thread, "remarks"> & { remarks: string }, [string, string, string | null, string | null]>(
      `SELECT project, kind, name, agent, conversation, remarks FROM threads
       WHERE project = ?1 AND kind = ?2 AND iif(?3 IS NULL, ?4 IS NULL OR agent = ?4, name = ?3) ORDER BY updated_at DESC LIMIT 1`,
    )
    .get(project, kind, by.name ?? null, by.agent ?? null);
  return row && { ...row, remarks: JSON.parse(row.remarks) };
}

/** Adds to what is stored now, so that two turns at once both stay in the transcript. */
export function extendThread(db: Database, thread: Omit<Thread, "remarks">, added: Remark[]): void {
  atomically(db, () => {
    const remarks = [...(findThread(db, thread.project, thread.kind, { name: thread.name })?.remarks ?? []), ...added];
    db.query(
      "INSERT OR REPLACE INTO threads VALUES ($project, $kind, $name, $agent, $conversation, $remarks, $now)",
    ).run({
      ...thread,
      remarks: JSON.stringify(remarks),
      now: Date.now(),
    });
  });
}
