import type { Database } from "bun:sqlite";
import type { Target } from "../repo/change.ts";
import { gitText } from "../repo/git.ts";
import type { Repo } from "../repo/open.ts";
import { resolveChange } from "../repo/resolve.ts";
import { loadChangeIn } from "../review/change.ts";
import { credentialIssue } from "../review/issues/credentials.ts";
import { carriedIssues, workLedger } from "../review/issues/ledger.ts";
import { dismissalFor } from "../review/issues/settle.ts";
import { type AddedCredential, viewChange } from "../workspace/view.ts";

/** Credentials that one new commit adds and a later one takes out. No review sees them, and the push would publish them. */
export async function credentialsInHistory(
  db: Database,
  repo: Repo,
  target: Target,
  branch: string,
  pushed: Set<string>,
): Promise<(AddedCredential & { commit: string })[]> {
  if (pushed.size < 2) return [];
  const { change, view, task, config } = await loadChangeIn(repo, target, { db, taskId: branch });
  const { dismissals } = carriedIssues(workLedger(db, repo, "code", task, view.files), config.dismissals);
  const listing = await gitText(repo.user, [
    "rev-list",
    "--no-merges",
    change.baseCommit ? `${change.baseCommit}..${change.headCommit}` : change.headCommit,
    "--",
  ]);
  const found: (AddedCredential & { commit: string })[] = [];
  for (const commit of listing.split("\n").filter((one) => pushed.has(one) && one !== change.headCommit)) {
    const own = await resolveChange(repo, { kind: "commit", ref: commit });
    const { credentials } = await viewChange(repo, own, config.exclude);
    found.push(...credentials.map((credential) => ({ ...credential, commit })));
  }
  const reviewed = new Set(view.credentials.map(({ fingerprint }) => fingerprint));
  return found.filter((one) => !reviewed.has(one.fingerprint) && !dismissalFor(credentialIssue(one), dismissals));
}
