import { lstatSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk";
import { isInside } from "../../system/paths.ts";
import type { Turn } from "../driver.ts";

type Grant = Pick<Turn, "cwd" | "access">;

/** Only files in the agent's own folder, and only when the call says which. */
export function isAllowed({ kind, locations }: ToolCallUpdate, { cwd, access }: Grant): boolean {
  const changes = kind === "edit" || kind === "delete" || kind === "move";
  const kindAllowed = changes ? access === "write" : kind === "read" || kind === "search";
  if (!kindAllowed || !locations?.length) return false;
  const root = realpathSync(cwd);
  return locations.every(({ path }) => {
    const target = destination(root, path);
    if (!target || !isInside(root, target)) return false;
    // git runs the commands that its own files name.
    return !changes || !/(^|\/)\.git(\/|$)/i.test(relative(root, target));
  });
}

/** Where a path leads once links are followed. Undefined if that is not certain. */
function destination(root: string, path: string): string | undefined {
  // Agents differ on `..` after a link, and may expand `~`, unescape, trim or read a URL.
  if (/(^|\/)\.\.(\/|$)|^~|^file:|\\|^\s|\s$/.test(path)) return undefined;
  const absolute = isAbsolute(path) ? path : join(root, path);
  try {
    let existing = absolute;
    while (!lstatSync(existing, { throwIfNoEntry: false })) existing = dirname(existing);
    return join(realpathSync(existing), relative(existing, absolute));
  } catch {
    // A dangling link, a loop, or no path at all.
    return undefined;
  }
}

/** Never an "always" option, which the CLI would save in the user's settings. */
export function answerWith(allowed: boolean, { options }: RequestPermissionRequest): RequestPermissionResponse {
  const option = options.find(({ kind }) => kind === (allowed ? "allow_once" : "reject_once"));
  return { outcome: option ? { outcome: "selected", optionId: option.optionId } : { outcome: "cancelled" } };
}
