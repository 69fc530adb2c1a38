import { VERDICT_SCHEMA } from "../review/pack/schema.ts";
import { leaf } from "../review/pack/xml.ts";
import groundRules from "../review/prompts/ground-rules.md" with { type: "text" };
import diagnosis from "./prompts/diagnosis.md" with { type: "text" };
import fix from "./prompts/fix.md" with { type: "text" };
import implement from "./prompts/implement.md" with { type: "text" };
import plan from "./prompts/plan.md" with { type: "text" };
import type { Mode, ReviewRecord } from "./record.ts";

export const LAST_WORD =
  'That is all of the material. Now answer what "ask" asks at the top, in the format of "response-schema".';

export function instructions(mode: Mode, stage: ReviewRecord["stage"]): string[] {
  const questions = mode === "major-bug" ? { plan: diagnosis, code: fix } : { plan, code: implement };
  return [leaf("ask", {}, `${questions[stage]}\n${groundRules}`), leaf("response-schema", {}, VERDICT_SCHEMA)];
}
