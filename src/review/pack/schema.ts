import replyFormat from "../prompts/reply-format.md" with { type: "text" };
import verdict from "../prompts/verdict.md" with { type: "text" };
import verdictMeaning from "../prompts/verdict-meaning.md" with { type: "text" };

/** How to write findings, followed by the elements of `conclusion`. */
export function schemaEndingIn(conclusion: string): string {
  return replyFormat.replace("{{conclusion}}", () => conclusion.trim());
}

export const VERDICT_SCHEMA = `${schemaEndingIn(verdict)}\n${verdictMeaning}`;
