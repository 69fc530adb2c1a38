import type { Database } from "bun:sqlite";
import * as v from "valibot";
import { detectHost } from "../agents/host.ts";
import { editConfig, projectFile } from "../config/edit.ts";
import { openRepo, type Repo } from "../repo/open.ts";
import { isBlocker } from "../review/finding.ts";
import { dismissalOf } from "../review/issues/dismissal.ts";
import type { KnownIssue } from "../review/issues/issue.ts";
import { recordDismissal } from "../review/issues/ledger.ts";
import { findIssue } from "../store/issues.ts";
import { GodmodeError } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { revokeDismissed } from "./gate/revoke.ts";
import { requireIssue } from "./issues.ts";
import { recordUnseenFile } from "./unseen-file.ts";

const WithDismissals = v.object({ dismissals: v.array(v.looseObject({ id: v.unknown() })) });

async function share(repo: Repo, issue: KnownIssue, reason: string | null): Promise<void> {
  if (reason !== null && !issue.verified) {
    const message = `Issue ${issue.id} quotes no code, so a shared dismissal would cover that claim on any change.`;
    throw new GodmodeError("dismiss.unanchored", message, "Dismiss it without --share.");
  }
  await editConfig(repo.machine, projectFile(repo.root), (settings) => {
    const others = v.is(WithDismissals, settings) ? settings.dismissals.filter(({ id }) => id !== issue.id) : [];
    return { path: ["dismissals"], value: reason === null ? others : [...others, dismissalOf(issue, reason)] };
  });
}

/** A null reason takes an earlier dismissal back. */
export async function dismiss(
  machine: Machine,
  db: Database,
  idOrPath: string,
  reason: string | null,
  shared: boolean,
): Promise<KnownIssue> {
  const repo = await openRepo(machine);
  const ofFile = findIssue(db, repo.id, idOrPath) ? null : await recordUnseenFile(repo, db, idOrPath);
  const row = requireIssue(db, repo, ofFile ?? idOrPath);
  if (reason === null && !shared && row.status !== "dismissed") {
    throw new GodmodeError("dismiss.not_dismissed", `Issue ${row.id} is not dismissed.`, "There is nothing to undo.");
  }
  if (shared) await share(repo, row.issue, reason);
  const place = detectHost(machine.env)?.cli ?? "terminal";
  if (reason !== null || row.status === "dismissed") recordDismissal(db, repo, row.id, reason, place);
  if (reason === null && isBlocker(row.issue)) await revokeDismissed(repo, row.id);
  return row.issue;
}
