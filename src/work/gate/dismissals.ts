import type { ChangeUnderReview } from "../../review/change.ts";
import { isBlocker } from "../../review/finding.ts";
import { covers } from "../../review/issues/dismissal.ts";
import type { TrackedIssue } from "../../review/issues/follow.ts";
import type { Dismissal } from "../../review/issues/issue.ts";
import { followIn, type Ledger } from "../../review/issues/ledger.ts";
import { liveIssues } from "../../store/issues.ts";
import type { ReviewResult } from "../converge.ts";
import { PROJECT_CONFIG, type Receipt } from "./receipt.ts";

export interface DismissalsInChange {
  dismissals: Receipt["dismissals"];
  /** The lineages whose blockers they set aside. */
  overruled: string[];
}

/** The dismissals that this change rests on, and where each was made. One about code that has since merged is not. */
export function dismissalsInChange(
  { view, projectDismissals }: ChangeUnderReview,
  ledger: Ledger,
  inForce: Dismissal[],
  review: ReviewResult | null,
): DismissalsInChange {
  const rows = liveIssues<TrackedIssue>(ledger.db, ledger.repo, ledger.scope, ledger.work.task);
  const rowOf = new Map(rows.filter(({ status }) => status === "dismissed").map((row) => [row.id, row]));
  const restedOn = Object.values(review?.per_agent ?? {}).flatMap(({ earlier_pass }) => earlier_pass?.dismissals ?? []);
  const applies = ({ id, file_path, fingerprint }: Dismissal): boolean => {
    if ([...(review?.issues ?? []), ...restedOn].some((issue) => issue.id === id)) return true;
    const file = view.files.find(({ path }) => path === file_path);
    if (fingerprint)
      return file?.newOid === fingerprint || view.credentials.some((one) => one.fingerprint === fingerprint);
    const row = rowOf.get(id);
    return row ? followIn(ledger, row) !== null : file !== undefined;
  };
  const placeOf = (dismissal: Dismissal): string | null => {
    if (projectDismissals.some((shared) => covers(shared, dismissal))) return PROJECT_CONFIG;
    const row = rowOf.get(dismissal.id);
    return row ? (row.dismissed_in ?? null) : "user config";
  };

  const applied = inForce.filter(applies).filter(({ id }, at, all) => all.findIndex((one) => one.id === id) === at);
  const holders = applied.filter(isBlocker).flatMap(({ id }) => {
    const row = rowOf.get(id);
    return row?.scope === ledger.scope ? row.issue.holders : [];
  });
  return {
    dismissals: applied.map((dismissal) => {
      const { id, severity, file_path, statements, reason } = dismissal;
      return { id, severity, file_path, claim: statements[0]?.claim ?? "", reason, dismissed_in: placeOf(dismissal) };
    }),
    overruled: holders.map(({ seat }) => seat),
  };
}
