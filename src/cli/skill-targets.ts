import type { ArgsDef, ParsedArgs } from "citty";
import type { EntryKind } from "../hosts/entries.ts";
import type { SkillHost } from "../hosts/hosts.ts";
import type { Place } from "../hosts/register.ts";
import { type SkillTarget, skillTargetOf } from "../hosts/skill-target.ts";
import { workTreeRoot } from "../repo/open.ts";
import { GodmodeError } from "../system/errors.ts";
import type { App } from "./command.ts";

export const SCOPE_FLAGS = {
  global: { type: "boolean", description: "In your own folders, for every project; the default, but for hooks" },
  project: { type: "boolean", description: "In this project's folders, to be committed" },
  "dry-run": { type: "boolean", description: "Say what would change, and change nothing" },
} as const satisfies ArgsDef;

export async function skillTargetsOf(
  app: App,
  hosts: SkillHost[],
  args: ParsedArgs<typeof SCOPE_FLAGS>,
): Promise<SkillTarget[]> {
  if (args.global && args.project) {
    throw new GodmodeError("usage.conflict", "--global and --project exclude each other.", "Give one of them.");
  }
  const project = args.project ? ((await workTreeRoot(app)) ?? app.cwd) : null;
  return hosts.map((host) => skillTargetOf(app, host, project));
}

/** Null also where the home folder is the repository, whose settings are those of every project. */
export async function projectRoot(app: App): Promise<string | null> {
  const root = await workTreeRoot(app).catch(() => null);
  return root === app.paths.home ? null : root;
}

/** A hook spends the user's quota unasked, so it is for one project unless they say otherwise. */
export async function placesOf(
  app: App,
  hosts: SkillHost[],
  kinds: readonly EntryKind[],
  scope: { global?: boolean; project?: boolean },
): Promise<Place[]> {
  const isLocal = (kind: EntryKind): boolean => scope.project || (kind === "hooks" && !scope.global);
  const root = kinds.some(isLocal) ? ((await projectRoot(app)) ?? (scope.project ? app.cwd : null)) : null;
  if (kinds.some(isLocal) && !root) {
    const hint = "Run it inside the project's repository, or add --global for all your projects.";
    throw new GodmodeError("repo.none", `A hook is for one project, and ${app.cwd} is in none.`, hint);
  }
  return kinds.flatMap((kind) => hosts.map((host) => ({ host, kind, project: isLocal(kind) ? root : null })));
}
