import { join } from "node:path";
import { askOne } from "../panel/ask.ts";
import type { Answer } from "../panel/question.ts";
import type { Run } from "../panel/run.ts";
import { writersPlace } from "../review/place.ts";
import { fileNameFor } from "../store/runs.ts";
import { writePrivateFile } from "../system/files.ts";
import { removeWorktree } from "../workspace/worktree.ts";
import { type Arena, openSite } from "./arena.ts";
import type { Contestant } from "./contestant.ts";
import { type Edited, type Trees, takeEdits } from "./edits.ts";

export interface Built extends Edited {
  answer: Answer;
}

/**
 * One writing turn, in a new worktree. A later turn never reuses one: the agent may have put settings there
 * that its CLI would run.
 */
export async function build(
  run: Run,
  arena: Arena,
  contestant: Contestant,
  from: Trees,
  role: string,
  prompt: string,
): Promise<Built> {
  const site = await openSite(arena, from.visible);
  // What set-up writes is not the agent's work.
  const start = arena.setup ? await site.capture() : from.visible;
  const answer = await askOne(run, contestant, {
    role,
    access: "write",
    prompt: () => prompt,
    place: writersPlace(site.dir),
  });
  const edited = await takeEdits(arena.repo, from, start, await site.capture());
  if (answer.texts[0]) writePrivateFile(join(run.dir, `${fileNameFor(contestant.name)}-${role}.md`), answer.texts[0]);
  removeWorktree(site.dir);
  return { ...edited, answer };
}
