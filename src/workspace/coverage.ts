import type { FileChange } from "../repo/change.ts";
import { SUBMODULE_MODE } from "../repo/objects.ts";
import { isLockfile } from "./lockfile.ts";

/** How much of a changed file reviewers get, and why. */
export type Coverage =
  | { state: "shown"; reason?: undefined }
  | {
      state: "condensed";
      reason: "notebook" | "lockfile" | "deleted" | "renamed" | "mode" | "submodule" | "media";
    }
  | { state: "waived"; reason: "excluded" | "generated" | "dismissed" }
  | { state: "unseen"; reason: "secret" | "binary" | "lfs" };

/** What the base commit and the user's settings say of a path. */
export interface Policy {
  isExcluded(path: string): boolean;
  isGenerated(path: string): boolean;
  isSecret(path: string): boolean;
}

/** What a file turned out to be. `lfs` is a pointer, which is not its file's text. */
export type Form = "text" | "notebook" | "media" | "lfs" | "binary";

/** The state of a file that its name and its place in the change decide, before any of it is read. */
export function coverageByName(change: FileChange, policy: Policy): Coverage | null {
  const { path, oldPath = path, status, oldOid, newOid, mode, patch } = change;
  const names = [path, oldPath];
  // Both names: otherwise a rename could move code out of sight.
  if (names.every((name) => policy.isExcluded(name) || policy.isGenerated(name))) {
    return { state: "waived", reason: policy.isExcluded(path) ? "excluded" : "generated" };
  }
  if (status !== "deleted" && names.some(policy.isSecret)) return { state: "unseen", reason: "secret" };
  if (mode === SUBMODULE_MODE) return { state: "condensed", reason: "submodule" };
  if (status === "deleted") return { state: "condensed", reason: "deleted" };
  // A file that became a link keeps its bytes, but they now mean a path. git shows it as deleted and added.
  if (oldOid !== newOid || patch.includes("\nnew file mode ")) return null;
  return { state: "condensed", reason: status === "renamed" ? "renamed" : "mode" };
}

/** The one place where a changed file gets its state: the first row that fits. */
export function coverageOf(change: FileChange, policy: Policy, form: Form): Coverage {
  const byName = coverageByName(change, policy);
  if (byName) return byName;
  if (form === "notebook" || form === "media") return { state: "condensed", reason: form };
  if (form !== "text") return { state: "unseen", reason: form };
  return isLockfile(change.path) ? { state: "condensed", reason: "lockfile" } : { state: "shown" };
}

/** Whether reviewers get more than its name. */
export function isRead({ state }: Coverage): boolean {
  return state === "shown" || state === "condensed";
}
