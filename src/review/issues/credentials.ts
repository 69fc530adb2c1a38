import type { AddedCredential } from "../../workspace/view.ts";
import type { KnownIssue } from "./issue.ts";
import { issueId } from "./settle.ts";

const SCANNER = "godmode";

/** An added credential blocks by itself, for as long as the change adds it. */
export function credentialIssue({ path, line, kind, quote, fingerprint }: AddedCredential): KnownIssue {
  const claim = `The change adds a credential (${kind}).`;
  return {
    id: issueId(path, fingerprint),
    severity: "critical",
    category: "security",
    claim,
    suggestion: "Take it out, also from any commit that holds it. Replace it if it was ever pushed.",
    file_path: path,
    line_number: line,
    quote: quote || null,
    removed: false,
    verified: true,
    outside_change: false,
    statements: [{ claim, quote: quote || null }],
    raised_by: [SCANNER],
    holders: [{ agent: SCANNER, seat: SCANNER }],
    raised_in: "",
    fingerprint,
  };
}
