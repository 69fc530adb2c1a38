import type { Database } from "bun:sqlite";
import { statSync } from "node:fs";
import { join } from "node:path";
import { ownRepositories, unusedObjects } from "../repo/prune.ts";
import { hasRunningRun, oldestKeptRun, staleScratch, treesInUse } from "../store/cleanup.ts";
import { writePrivateFile } from "../system/files.ts";
import type { Machine } from "../system/machine.ts";
import { remove } from "../system/remove.ts";
import { DAY_MS, HOUR_MS } from "../system/time.ts";

/** A snapshot is taken before its run is on record, so nothing yet shows that a young object is in use. */
const OBJECT_GRACE_MS = HOUR_MS;

/** Removes the snapshot objects from before `cutoff` that no run needs, those in `going` aside, and counts them. */
export async function pruneObjects(
  db: Database,
  machine: Machine,
  cutoff: number,
  { going = [], dryRun = false }: { going?: string[]; dryRun?: boolean } = {},
): Promise<number> {
  let count = 0;
  for (const repo of ownRepositories(machine)) {
    if (hasRunningRun(db, repo)) continue;
    const trees = treesInUse(db, machine.paths, repo, new Set(going));
    const unused = await unusedObjects(machine, repo, trees, Math.min(cutoff, Date.now() - OBJECT_GRACE_MS));
    if (!dryRun) for (const file of unused) remove(file);
    count += unused.length;
  }
  return count;
}

/** At most once a day, removes what crashes left and the objects that have outlived their runs' folders. */
export async function tidyDaily(db: Database, machine: Machine): Promise<void> {
  const marker = join(machine.paths.state, ".tidied");
  try {
    if (Date.now() - (statSync(marker, { throwIfNoEntry: false })?.mtimeMs ?? 0) < DAY_MS) return;
    writePrivateFile(marker, "");
    for (const path of staleScratch(db, machine.paths)) remove(path);
    // Only reviews put their trees on record. Other runs' objects are spared by their date.
    await pruneObjects(db, machine, (oldestKeptRun(db, machine.paths) ?? Date.now()) - OBJECT_GRACE_MS);
  } catch {
    // Tidying is never worth a result. `runs clean` reports what is in the way.
  }
}
