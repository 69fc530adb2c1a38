import type { ArgsDef, ParsedArgs } from "citty";
import type { SkillHost } from "../hosts/hosts.ts";
import { type SkillTarget, skillTargetOf } from "../hosts/skill-target.ts";
import { workTreeRoot } from "../repo/open.ts";
import { GodmodeError } from "../system/errors.ts";
import type { App } from "./command.ts";

export const SCOPE_FLAGS = {
  global: { type: "boolean", description: "In your own folders, for every project; the default" },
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
