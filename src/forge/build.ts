import { join } from "node:path";
import { type Answer, askSeat, type Panel } from "../panel/panel.ts";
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
  panel: Panel,
  arena: Arena,
  { agent, name }: Contestant,
  from: Trees,
  role: string,
  prompt: string,
): Promise<Built> {
  const site = await openSite(arena, from.visible);
  // What set-up writes is not the agent's work.
  const start = arena.setup ? await site.capture() : from.visible;
  const [answer] = (await askSeat(
    panel,
    { name, agents: [agent] },
    {
      role,
      access: "write",
      label: () => name,
      prompt: () => prompt,
      place: async () => ({ dir: site.dir, release: async () => [] }),
    },
  )) as [Answer];
  const edited = await takeEdits(arena.repo, from, start, await site.capture());
  if (answer.texts[0]) writePrivateFile(join(panel.run.dir, `${fileNameFor(name)}-${role}.md`), answer.texts[0]);
  removeWorktree(site.dir);
  return { ...edited, answer };
}
