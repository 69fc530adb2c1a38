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

const SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json";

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
    properties: { severity, verified, raised_by, tags: issueTags(issue) },
  };
}

/** SARIF 2.1.0. Closed issues are left out, dismissed ones too: code scanning ignores a suppression. */
export function sarif({ outcome, headline, subject, issues, notes, wording }: Report): string {
  const listed = issues.filter(isLive);
  const rules = [...new Set(listed.map(({ category }) => category))].map((id) => {
    const description = { text: wording?.category(id) ?? `Review finding: ${id}` };
    return { id, shortDescription: description, fullDescription: description, help: description };
  });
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
  return JSON.stringify({ $schema: SCHEMA, version: "2.1.0", runs: [run] }, null, 2);
}
