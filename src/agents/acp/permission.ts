import { lstatSync, realpathSync } from "node:fs";
import { dirname, isAbsolute, join, relative } from "node:path";
import type { RequestPermissionRequest, RequestPermissionResponse, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as v from "valibot";
import { judgeCommand, judgeRead, type Scope } from "../../guard/guard.ts";
import { isInside } from "../../system/paths.ts";
import { shellWords } from "../../system/shell-words.ts";
import type { Turn } from "../driver.ts";

type Grant = Pick<Turn, "cwd" | "access" | "allowCommands" | "isShown">;

const folder = v.nullish(v.string());
/** Strict: a field that is not known here, such as an environment, could change what runs. */
const ShellInput = v.strictObject({
  command: v.union([v.string(), v.array(v.string())]),
  cwd: folder,
  workdir: folder,
  directory: folder,
  dir_path: folder,
  description: v.optional(v.unknown()),
  timeout: v.optional(v.unknown()),
  timeout_ms: v.optional(v.unknown()),
  is_background: v.optional(v.literal(false)),
  run_in_background: v.optional(v.literal(false)),
});

/** Only files in the agent's own folder and commands that the guard allows, and only when the call says which. */
export function isAllowed({ kind, locations, rawInput }: ToolCallUpdate, grant: Grant): boolean {
  const scope = { root: grant.cwd, allow: grant.allowCommands ?? [], isShown: grant.isShown };
  if (kind === "execute") return mayExecute(rawInput, scope);
  const paths = locations?.map(({ path }) => path) ?? [];
  if (paths.length === 0) return false;
  if (kind === "read" || kind === "search") return paths.every((path) => judgeRead(path, scope).allowed);
  const changes = kind === "edit" || kind === "delete" || kind === "move";
  return changes && grant.access === "write" && mayChange(paths, grant.cwd);
}

function mayExecute(rawInput: unknown, scope: Scope): boolean {
  const input = v.safeParse(ShellInput, rawInput);
  if (!input.success) return false;
  const { command, cwd, workdir, directory, dir_path } = input.output;
  const folders = [cwd, workdir, directory, dir_path].flatMap((path) => path || []);
  if (folders.length > 1 || folders.some((path) => !judgeRead(path, scope).allowed)) return false;
  const line = typeof command === "string" ? command : shellWords(command);
  return judgeCommand(line, { ...scope, cwd: folders[0] }).allowed;
}

function mayChange(paths: string[], cwd: string): boolean {
  const root = realpathSync(cwd);
  return paths.every((path) => {
    const target = destination(root, path);
    if (!target || !isInside(root, target)) return false;
    // git runs the commands that its own files name.
    return !/(^|\/)\.git(\/|$)/i.test(relative(root, target));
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
