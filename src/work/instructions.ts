import { reviewInstructions } from "../review/pack/schema.ts";
import diagnosis from "./prompts/diagnosis.md" with { type: "text" };
import fix from "./prompts/fix.md" with { type: "text" };
import implement from "./prompts/implement.md" with { type: "text" };
import plan from "./prompts/plan.md" with { type: "text" };
import type { Mode, ReviewRecord } from "./record.ts";

export const LAST_WORD =
  'That is all of the material. Now answer what "ask" asks at the top, in the format of "response-schema".';

export function instructions(mode: Mode, stage: ReviewRecord["stage"]): string[] {
  const questions = mode === "major-bug" ? { plan: diagnosis, code: fix } : { plan, code: implement };
  return reviewInstructions(questions[stage]);
}
