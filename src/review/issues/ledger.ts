import type { Database } from "bun:sqlite";
import type { Repo } from "../../repo/open.ts";
import { addIssueEvents } from "../../store/issue-events.ts";
import { type IssueRow, liveIssues, saveIssue, setDismissed } from "../../store/issues.ts";
import { memoized } from "../../system/memoized.ts";
import type { ShownFile } from "../../workspace/view.ts";
import type { Document } from "../documents.ts";
import type { Task } from "../task.ts";
import { type ChangeMap, mapChange } from "./change-map.ts";
import { dismissalOf } from "./dismissal.ts";
import { anchorOf, follow, followLookalike, followReturned, holdsFix, type TrackedIssue, type Work } from "./follow.ts";
import { type Dismissal, type Issue, type KnownIssue, stands } from "./issue.ts";
import { passagesOf } from "./lookalike.ts";

/** One repository's issues of one scope, as seen from one change. */
export interface Ledger {
  db: Database;
  repo: string;
  scope: string;
  work: Work;
  /** Worked out only if there is an issue to place. */
  map(): ChangeMap;
}

export function ledgerOf(place: Omit<Ledger, "map">, files: ShownFile[], documents: Document[] = []): Ledger {
  return { ...place, map: memoized(() => mapChange(files, documents)) };
}

export interface Carried {
  known: KnownIssue[];
  dismissals: Dismissal[];
}

const passagesIn = memoized(passagesOf);

/** A stored issue at its place in the change; null if its code is not there. */
export function followIn(
  { map, work }: Ledger,
  { status, standing, issue }: IssueRow<TrackedIssue>,
): TrackedIssue | null {
  if (status === "fixed") return followReturned({ ...issue, holders: issue.anchor.heldBy ?? [] }, map(), work);
  if (status === "open" && holdsFix(issue, map(), work)) return null;
  return follow(issue, map(), work) ?? (standing ? followLookalike(issue, () => passagesIn(map()), work) : null);
}

/** The open issues and dismissals whose code is in the change. */
export function carriedIssues(ledger: Ledger, shared: Dismissal[]): Carried {
  const { db, repo, scope, work } = ledger;
  const carried: Carried = { known: [], dismissals: [] };
  for (const row of liveIssues<TrackedIssue>(db, repo, scope, work.task)) {
    const followed = followIn(ledger, row);
    if (row.status === "dismissed") {
      // With a quote it is tied to that code for good, also under the file name that earlier rounds knew.
      // Without one, only to the change that it was about.
      const original = row.issue.verified && row.issue.file_path !== followed?.file_path ? row.issue : null;
      for (const issue of [followed, original])
        if (issue) carried.dismissals.push(dismissalOf(issue, row.reason ?? ""));
    } else if (followed && !followed.fingerprint) {
      const { anchor, ...known } = followed;
      carried.known.push(known);
    }
  }
  const own = new Set(carried.dismissals.map(({ id }) => id));
  return { ...carried, dismissals: [...carried.dismissals, ...shared.filter(({ id }) => !own.has(id))] };
}

export function recordIssues(ledger: Ledger, issues: Issue[]): void {
  const { db, repo, scope, work } = ledger;
  const earlier = new Map(liveIssues<TrackedIssue>(db, repo, scope, work.task).map(({ id, issue }) => [id, issue]));
  for (const { status, findings, reason, answers, ...issue } of issues) {
    if (status === "dismissed") continue;
    const fresh = anchorOf(issue, ledger.map(), work);
    // Unless it was quoted anew, its line may have been edited, and the old marks are what still finds it.
    const before = earlier.get(issue.id);
    const old = findings.length > 0 ? undefined : before?.anchor;
    const anchor = old
      ? { ...old, ...work, patches: fresh.patches, marks: fresh.span ? fresh.marks : old.marks }
      : fresh;
    const isTakenOut = status === "fixed" && before && !followReturned({ ...before, anchor }, ledger.map(), work);
    anchor.heldBy = isTakenOut && anchor.span ? before.holders : undefined;
    anchor.fixedBy = anchor.heldBy ? fresh.patches : before?.anchor.fixedBy;
    saveIssue<TrackedIssue>(db, {
      repo,
      scope,
      id: issue.id,
      task: work.task,
      reason: null,
      status: status === "new" ? "open" : status,
      standing: stands(issue) && !issue.fingerprint,
      issue: { ...issue, anchor },
    });
  }
}

/** The issues of `work review`. */
export function workLedger(
  db: Database,
  repo: Repo,
  stage: "plan" | "code",
  { name, branch }: Task,
  files: ShownFile[],
  documents?: Document[],
): Ledger {
  return ledgerOf({ db, repo: repo.id, scope: `work:${stage}`, work: { task: name, branch } }, files, documents);
}

/** A null reason takes a dismissal back. `place` says where it was done. */
export function recordDismissal(db: Database, repo: Repo, id: string, reason: string | null, place: string): void {
  setDismissed(db, repo.id, id, reason, place);
  const about = { repo: repo.id, issue: id, occasion: crypto.randomUUID(), run: null };
  addIssueEvents(db, about, [{ by: place, kind: reason === null ? "reopened" : "dismissed", text: reason ?? "" }]);
}
