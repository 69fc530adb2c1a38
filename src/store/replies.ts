import type { Database } from "bun:sqlite";

export interface StoredReply {
  texts: string[];
  lineage: string | null;
  model: string | null;
  /** The open issues that it was asked about. */
  shown: string[];
  /** What was written in turns that failed before this one. */
  unfinished: string[];
  /** The code that its verdict had to carry. */
  check: string | null;
  /** In place of a reply: the part was too large, and was split into parts of this many bytes. */
  splitAt?: number;
}

/** `key` is a digest of every input of the turn. */
export function findReply(db: Database, key: string): StoredReply | null {
  const row = db.query<{ reply: string }, [string]>("SELECT reply FROM replies WHERE key = ?").get(key);
  return row && JSON.parse(row.reply);
}

export function saveReply(db: Database, key: string, run: string, reply: StoredReply): void {
  db.run("INSERT OR REPLACE INTO replies VALUES (?, ?, ?)", [key, run, JSON.stringify(reply)]);
}

export function forgetReply(db: Database, key: string): void {
  db.run("DELETE FROM replies WHERE key = ?", [key]);
}
