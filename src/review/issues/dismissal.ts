import { squeeze } from "../evidence/readings.ts";
import { isSameClaim } from "../merge/wording.ts";
import { type Dismissal, gravity, type KnownIssue, type Statement } from "./issue.ts";

function sameCode(a: Statement, b: Statement): boolean {
  if (a.quote === null || b.quote === null) return a.quote === b.quote;
  const [one, other] = [squeeze(a.quote), squeeze(b.quote)];
  return one.includes(other) || other.includes(one);
}

/** A dismissal covers that claim on that code at that severity, so that a new bug cannot hide in it. */
export function covers(dismissal: Dismissal, issue: Omit<Dismissal, "id" | "reason">): boolean {
  if (dismissal.file_path !== issue.file_path) return false;
  if (dismissal.fingerprint || issue.fingerprint) return dismissal.fingerprint === issue.fingerprint;
  if (gravity(issue.severity) < gravity(dismissal.severity)) return false;
  return issue.statements.every((said) =>
    dismissal.statements.some(
      (dismissed) =>
        sameCode(dismissed, said) && (dismissed.claim === said.claim || isSameClaim(dismissed.claim, said.claim)),
    ),
  );
}

export function dismissalOf(issue: KnownIssue, reason: string): Dismissal {
  const { id, severity, file_path, fingerprint } = issue;
  const statements = issue.statements.map(({ claim, quote }) => ({ claim, quote }));
  return { id, severity, file_path, statements, fingerprint, reason };
}
