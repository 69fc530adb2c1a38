import { join } from "node:path";
import { askOne } from "../panel/ask.ts";
import type { Answer } from "../panel/question.ts";
import type { Run } from "../panel/run.ts";
import { writersPlace } from "../review/place.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import { withAgentCopy } from "../workspace/tests.ts";
import type { Builder } from "./builders.ts";
import { type Edited, type Trees, takeEdits } from "./edits.ts";
import type { RaceConfig } from "./race-config.ts";

export interface Built extends Edited {
  answer: Answer;
}

/**
 * One writing turn, in a new copy. A later turn never reuses one: the agent may have put settings there
 * that its CLI would run.
 */
export function build(
  run: Run,
  config: RaceConfig,
  builder: Builder,
  from: Trees,
  role: string,
  prompt: string,
): Promise<Built> {
  return withAgentCopy(config.repo, from.visible, config.copies, async (copy) => {
    // What set-up writes is not the agent's work.
    const start = config.setup ? await copy.capture() : from.visible;
    const answer = await askOne(run, builder, {
      role,
      access: "write",
      prompt: () => prompt,
      place: writersPlace(copy.dir),
    });
    const edited = await takeEdits(config.repo, from, start, await copy.capture());
    if (answer.texts[0]) writePrivateFile(join(run.dir, `${fileNameFor(builder.name)}-${role}.md`), answer.texts[0]);
    return { ...edited, answer };
  });
}
