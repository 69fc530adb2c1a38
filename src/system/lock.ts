import { Database } from "bun:sqlite";
import { codeOf } from "./errors.ts";

export interface Lock {
  release(): void;
}

/**
 * Takes an exclusive lock on a file, or returns null if someone holds it.
 * SQLite is Bun's portable way to a kernel lock, which ends with its process even after `kill -9`.
 */
export function tryLock(path: string): Lock | null {
  const holder = new Database(path, { create: true });
  try {
    holder.run("PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE");
    return { release: () => holder.close() };
  } catch (error) {
    holder.close();
    if (codeOf(error) === "SQLITE_BUSY") return null;
    throw error;
  }
}

export async function waitForLock(path: string, signal: AbortSignal): Promise<Lock> {
  for (;;) {
    signal.throwIfAborted();
    const lock = tryLock(path);
    if (lock) return lock;
    await Bun.sleep(25);
  }
}
