import * as v from "valibot";
import type { ChangeUnderReview } from "./change.ts";
import type { Dismissal, KnownIssue } from "./issues/issue.ts";
import { issueId } from "./issues/settle.ts";

/** A file that reviewers were not shown in full. An edit that git would not commit is in no state. */
export const Unreviewed = v.object({
  path: v.string(),
  state: v.optional(v.picklist(["condensed", "waived", "unseen"])),
  reason: v.string(),
});
export type Unreviewed = v.InferOutput<typeof Unreviewed>;

/** What `work dismiss PATH` dismisses: that no reviewer can be shown this content at this path. */
export function unseenIssue({
  path,
  newOid,
  reason,
}: {
  path: string;
  newOid: string | null;
  reason?: string;
}): KnownIssue {
  const claim = `No reviewer can be shown ${path} (${reason}).`;
  return {
    id: issueId(path, newOid),
    severity: "high",
    category: "other",
    claim,
    suggestion: "",
    file_path: path,
    line_number: null,
    quote: null,
    removed: false,
    verified: true,
    statements: [{ claim, quote: null }],
    raised_by: ["godmode"],
    holders: [],
    raised_in: "",
    fingerprint: newOid ?? "",
  };
}

/** Every file of the change that is not simply shown. A dismissal waives an unseen one, and only with that content. */
export function unreviewedIn(
  { view, change }: Pick<ChangeUnderReview, "view" | "change">,
  dismissals: Dismissal[],
): Unreviewed[] {
  const files = view.files.flatMap(({ path, state, reason, newOid }): Unreviewed[] => {
    if (state === "shown") return [];
    const isDismissed =
      state === "unseen" &&
      dismissals.some(({ file_path, fingerprint }) => file_path === path && fingerprint === newOid);
    return [isDismissed ? { path, state: "waived", reason: "dismissed" } : { path, state, reason }];
  });
  return [...files, ...(change.leftOut ?? []).map((path) => ({ path, reason: "not_in_snapshot" }))];
}

/** While there is any, there is no yes. */
export function unseenPaths(unreviewed: Unreviewed[]): string[] {
  return unreviewed.filter(({ state }) => state === "unseen").map(({ path }) => path);
}
