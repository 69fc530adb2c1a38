import type { Target } from "../repo/change.ts";
import type { Repo } from "../repo/open.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { type ChangeUnderReview, loadChangeIn } from "./change.ts";

/** Null where the repository has no such change, as when it has no base branch. For commands that can do without. */
export async function loadChangeIfAny(repo: Repo, target: Target): Promise<ChangeUnderReview | null> {
  return loadChangeIn(repo, target).catch((error: unknown) => {
    if (error instanceof GodmodeError && error.code.startsWith("repo.") && error.exit === Exit.usage) return null;
    throw error;
  });
}
