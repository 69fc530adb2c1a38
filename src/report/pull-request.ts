import type { InlineText } from "../github/post.ts";
import type { KnownIssue } from "../review/issues/issue.ts";
import { escaped, issueComment } from "./markdown.ts";
import { REVIEW_WORDING, type Report } from "./report.ts";

const MAX_UNSEEN_SHOWN = 10;

/** What to do next, for someone who has only the pull request: the local commands would work in nobody's clone. */
export function pullRequestSteps({ outcome, issues }: Report, unseen: KnownIssue[]): string[] {
  if (outcome === "pass") return [];
  const blocker = issues.find(({ blocking }) => blocking);
  const how = "someone with write access can comment this, and run the review again:";
  const ofBlockers = blocker
    ? [`Push a fix. If a blocker is wrong, ${how}`, `  /godmode dismiss ${blocker.id} REASON`]
    : [];
  const ofFiles = unseen
    .slice(0, MAX_UNSEEN_SHOWN)
    .flatMap(({ id, file_path }) => [`To pass ${file_path} unseen, ${how}`, `  /godmode dismiss ${id} REASON`]);
  const steps = [...ofBlockers, ...ofFiles];
  if (steps.length > 0) return steps;
  return [
    outcome === "fail" ? "Push a fix for the findings above." : "Mend what the notes name, and run the review again.",
  ];
}

export function inlineText({ wording = REVIEW_WORDING }: Report, head: string): InlineText {
  const commit = head.slice(0, 8);
  return {
    issue: (issue) => issueComment(issue, wording),
    state(state, issue) {
      if (state === "open") return "";
      if (state === "gone") return `**No longer raised** as of ${commit}.`;
      const word = wording.status(state).replace(/^./u, (first) => first.toUpperCase());
      return state === "dismissed" ? `**${word}**: ${escaped(issue?.reason ?? "")}` : `**${word}** (${commit})`;
    },
    review: (count) =>
      `godmode has ${count === 1 ? "a new finding" : `${count} new findings`} on ${commit}. The verdict is in its summary comment.`,
  };
}
