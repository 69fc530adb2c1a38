import { Exit, GodmodeError } from "../system/errors.ts";
import { isRead } from "../workspace/coverage.ts";
import { type ShownFile, viewChange } from "../workspace/view.ts";
import type { ChangeUnderReview } from "./change.ts";

/** What changed in the files at `paths` since an earlier snapshot; null if git no longer has that snapshot. */
export async function changesSince(
  reviewed: ChangeUnderReview,
  earlierTree: string,
  paths: Set<string>,
): Promise<ShownFile[] | null> {
  const { repo, change, config, view } = reviewed;
  const step = { ...change, baseTree: earlierTree };
  const hidden = new Set(view.files.filter((file) => !isRead(file)).map(({ path }) => path));
  try {
    // After a rebase, the rest is other people's work.
    const { files } = await viewChange(repo, step, config.exclude);
    return files.filter((file) => paths.has(file.path) && isRead(file) && !hidden.has(file.path));
  } catch (error) {
    if (error instanceof GodmodeError && error.exit !== Exit.interrupted) return null;
    throw error;
  }
}
