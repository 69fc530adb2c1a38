import type { Database } from "bun:sqlite";
import type { Repo } from "../repo/open.ts";
import type { ChangeMap } from "../review/issues/change-map.ts";
import type { Ledger } from "../review/issues/ledger.ts";
import { memoized } from "../system/memoized.ts";
import type { ReviewRecord } from "./record.ts";

export function workLedger(
  db: Database,
  repo: Repo,
  stage: ReviewRecord["stage"],
  task: string,
  map: () => ChangeMap,
): Ledger {
  return { db, repo: repo.id, scope: `work:${stage}`, work: { task, branch: repo.branch }, map: memoized(map) };
}
