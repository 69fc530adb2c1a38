import type { Database } from "bun:sqlite";
import type { Repo } from "../repo/open.ts";
import type { Document } from "../review/documents.ts";
import { type Ledger, ledgerOf } from "../review/issues/ledger.ts";
import type { ShownFile } from "../workspace/view.ts";
import type { ReviewRecord } from "./record.ts";

export function workLedger(
  db: Database,
  repo: Repo,
  stage: ReviewRecord["stage"],
  task: string,
  files: ShownFile[],
  documents?: Document[],
): Ledger {
  return ledgerOf({ db, repo: repo.id, scope: `work:${stage}`, work: { task, branch: repo.branch } }, files, documents);
}
