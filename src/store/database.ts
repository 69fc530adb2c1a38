import { Database } from "bun:sqlite";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { codeOf, GodmodeError } from "../system/errors.ts";
import { makePrivateFolder } from "../system/files.ts";
import type { Paths } from "../system/paths.ts";
import { MIGRATIONS } from "./migrations.ts";

function versionOf(db: Database): number {
  return db.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
}

/** Racing first opens get SQLITE_BUSY here whatever the busy timeout. */
function enterWalMode(db: Database): void {
  for (let tries = 1; ; tries++) {
    try {
      db.run("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!codeOf(error)?.startsWith("SQLITE_BUSY") || tries === 200) throw error;
      Bun.sleepSync(10);
    }
  }
}

function prepare(db: Database, path: string): void {
  db.run("PRAGMA busy_timeout = 10000; PRAGMA synchronous = NORMAL");
  const version = versionOf(db);
  if (version > MIGRATIONS.length) {
    const message = `${path} was written by a newer godmode (format ${version}; this one reads ${MIGRATIONS.length}).`;
    throw new GodmodeError("state.newer", message, "Upgrade godmode. The database was left as it is.");
  }
  if (version === MIGRATIONS.length) return;
  chmodSync(path, 0o600);
  enterWalMode(db);
  atomically(db, () => {
    for (const migration of MIGRATIONS.slice(versionOf(db))) db.run(migration);
    db.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
  });
}

export function openDatabase(paths: Paths): Database {
  const path = join(makePrivateFolder(paths.state), "godmode.db");
  const db = new Database(path, { create: true, strict: true });
  try {
    prepare(db, path);
  } catch (error) {
    if (!/^SQLITE_(NOTADB|CORRUPT)/.test(codeOf(error) ?? "")) throw error;
    const hint = "Restore it from a backup, or move it aside to start with an empty history.";
    throw new GodmodeError("state.damaged", `${path} is damaged.`, hint);
  }
  return db;
}

/** Takes the write lock first: a deferred transaction that reads and then writes loses races. */
export function atomically<T>(db: Database, work: () => T): T {
  return db.transaction(work).immediate();
}
