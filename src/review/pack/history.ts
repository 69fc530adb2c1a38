import { type Dismissal, type KnownIssue, stands } from "../issues/issue.ts";
import type { Carried } from "../issues/ledger.ts";
import { dismissalFor } from "../issues/settle.ts";
import dismissedNotice from "../prompts/dismissed.md" with { type: "text" };
import openIssuesRequest from "../prompts/open-issues.md" with { type: "text" };
import { branch, instruction, leaf } from "./xml.ts";

/** The issues that a reviewer must answer. */
export function openIssues({ known, dismissals }: Carried): KnownIssue[] {
  return known.filter((issue) => stands(issue) && !dismissalFor(issue, dismissals));
}

export function statementElements({ statements }: KnownIssue | Dismissal): string[] {
  return [
    ...new Set(
      statements.flatMap(({ claim, quote }) => [leaf("said", {}, claim), ...(quote ? [leaf("about", {}, quote)] : [])]),
    ),
  ];
}

/** What reviewers are told of earlier rounds. Who raised what is left out, so that nobody defers to a name. */
export function historyElements(issues: KnownIssue[], dismissals: Dismissal[], changedPaths: Set<string>): string[] {
  const open = issues.map((issue) =>
    branch("open-issue", { id: issue.id }, [
      leaf("place", { severity: issue.severity, path: issue.file_path, line: issue.line_number }),
      ...statementElements(issue),
    ]),
  );
  const dismissed = dismissals
    .filter(({ file_path, fingerprint }) => !fingerprint && (file_path === null || changedPaths.has(file_path)))
    .map((dismissal) =>
      branch("dismissed", { path: dismissal.file_path, severity: dismissal.severity }, [
        ...statementElements(dismissal),
        leaf("because", {}, dismissal.reason),
      ]),
    );
  return [
    branch("open-issues", {}, [open.length > 0 && instruction("ask", openIssuesRequest), ...open]),
    branch("dismissals", {}, [dismissed.length > 0 && instruction("ask", dismissedNotice), ...dismissed]),
  ];
}
