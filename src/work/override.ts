import type { Database } from "bun:sqlite";
import type { Change } from "../repo/change.ts";
import { openRepo } from "../repo/open.ts";
import { rememberBase, resolveTask } from "../review/task.ts";
import { saveOverride } from "../store/overrides.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";

export function requireChange({ tree, baseTree, label }: Change): void {
  if (tree !== baseTree) return;
  const hint = "Work on a branch, or leave the change uncommitted.";
  throw new GodmodeError("gate.empty", `There is nothing to merge in ${label}.`, hint, Exit.noVerdict);
}

/** Stands in for the reviewers' agreement on the code as it is now, and on no other. */
export async function override(machine: Machine, db: Database, reason: string, base?: string): Promise<Change> {
  const repo = await openRepo(machine);
  const { change, task } = await resolveTask(repo, { kind: "since-base", base }, { db });
  requireChange(change);
  rememberBase(db, { repo, task });
  saveOverride(db, repo.id, change, reason);
  return change;
}
