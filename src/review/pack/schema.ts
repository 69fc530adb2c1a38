import compare from "../prompts/compare.md" with { type: "text" };
import groundRules from "../prompts/ground-rules.md" with { type: "text" };
import material from "../prompts/material.md" with { type: "text" };
import replyFormat from "../prompts/reply-format.md" with { type: "text" };
import verdict from "../prompts/verdict.md" with { type: "text" };
import verdictMeaning from "../prompts/verdict-meaning.md" with { type: "text" };
import { instruction } from "./xml.ts";

/** How to write findings, followed by the elements of `conclusion`. */
export function schemaEndingIn(conclusion: string): string {
  return replyFormat.replace("{{conclusion}}", () => conclusion.trim());
}

const VERDICT_SCHEMA = `${schemaEndingIn(verdict)}\n${verdictMeaning}`;

/** Opens any pack. Both texts are ours, and must be well-formed XML. */
export function packInstructions(ask: string, schema: string, ownRules = ""): string[] {
  return [instruction("ask", `${ask}\nHow to work:\n\n${material}${ownRules}`), instruction("response-schema", schema)];
}

/** Opens a pack that asks for findings. `{{compare}}` in `ask` becomes the question about before and after. */
export function reviewInstructions(ask: string, schema = VERDICT_SCHEMA): string[] {
  return packInstructions(
    ask.replace("{{compare}}", () => compare.trim()),
    schema,
    groundRules,
  );
}
