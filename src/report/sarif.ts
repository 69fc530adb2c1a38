import { version } from "../../package.json";
import { isLive } from "../review/issues/issue.ts";
import { isolated } from "./direction.ts";
import { issueTags } from "./issues.ts";
import {
  issueParagraphs,
  levelOf,
  locationOf,
  REVIEW_WORDING,
  type Report,
  type ReportedIssue,
  type Wording,
} from "./report.ts";
import { plain } from "./text.ts";

/** In a SARIF message `{0}` is a placeholder and `[text](target)` a link. */
function message(text: string): { text: string } {
  return { text: isolated(plain(text)).replace(/[{}]/g, "$&$&").replaceAll("](", "] (") };
}

function resultOf(issue: ReportedIssue, words: Wording): object {
  // Code scanning refuses a result without a location, so the repository's root stands in.
  const { path = ".", line } = locationOf(issue);
  const uri = path.toWellFormed().split("/").map(encodeURIComponent).join("/");
  const { id, severity, category, verified, raised_by } = issue;
  return {
    ruleId: category,
    level: levelOf(issue),
    message: message(issueParagraphs(issue, words).join("\n\n") || category),
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: line && { startLine: line } } }],
    partialFingerprints: { "godmodeIssue/v1": id },
    suppressions: issue.status === "dismissed" ? [{ kind: "external", justification: plain(issue.reason ?? "") }] : [],
    properties: { severity, verified, raised_by, tags: issueTags(issue) },
  };
}

/** SARIF 2.1.0. Fixed and withdrawn issues are left out, which is how a reader learns that they are closed. */
export function sarif({ outcome, headline, subject, issues, notes, wording }: Report): string {
  const listed = issues.filter((issue) => isLive(issue) || issue.status === "dismissed");
  const rules = [...new Set(listed.map(({ category }) => category))].map((id) => ({
    id,
    shortDescription: { text: wording?.category(id) ?? `Review finding: ${id}` },
  }));
  const decided = outcome !== "no verdict";
  const invocation = {
    executionSuccessful: decided,
    toolExecutionNotifications: [
      { level: decided ? "note" : "error", message: message(headline) },
      ...notes.map((note) => ({ level: "note", message: message(note) })),
    ],
  };
  const run = {
    tool: { driver: { name: "godmode", version, rules } },
    invocations: [invocation],
    results: listed.map((issue) => resultOf(issue, wording ?? REVIEW_WORDING)),
    properties: { outcome, subject },
  };
  return JSON.stringify({ version: "2.1.0", runs: [run] }, null, 2);
}
