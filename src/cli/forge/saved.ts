import { type FoundRace, findRace } from "../../forge/folder.ts";
import { openRepo, type Repo } from "../../repo/open.ts";
import { openDatabase } from "../../store/database.ts";
import { closeDeadRuns } from "../../store/runs.ts";
import type { App } from "../command.ts";

export const RACE_ARGUMENT = {
  run: { type: "positional", required: false, description: "The race; this worktree's latest by default" },
} as const;

export const AGENT_FLAG = {
  agent: { type: "string", valueHint: "NAME", description: "Whose patch; the winner's by default" },
} as const;

export async function openRace(app: App, typed: string | undefined): Promise<{ repo: Repo; race: FoundRace }> {
  const repo = await openRepo(app);
  const db = openDatabase(app.paths);
  closeDeadRuns(db, app.paths);
  return { repo, race: await findRace(db, repo, typed) };
}
