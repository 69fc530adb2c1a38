import { existsSync, lstatSync, mkdirSync, readdirSync, renameSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { isInstalled, listAgents } from "../agents/roster.ts";
import type { Config } from "../config/schema.ts";
import { messageOf } from "../system/errors.ts";
import type { Machine } from "../system/machine.ts";
import { isInside } from "../system/paths.ts";
import { HOSTS } from "./hosts.ts";
import { type Plan, planSkills } from "./plan.ts";
import { type SkillTarget, skillTargetOf } from "./skill-target.ts";
import { agentSkills, type Skill } from "./skills/catalog.ts";
import { mark } from "./skills/marker.ts";

/** Nearest first. */
function foldersAbove(path: string): string[] {
  const parent = dirname(path);
  return parent === path ? [] : [parent, ...foldersAbove(parent)];
}

function foldersMade({ written }: Plan): Set<string> {
  return new Set(written.flatMap(({ path, made }) => foldersAbove(path).slice(0, made)));
}

function applyPlan(plan: Plan): void {
  const { target, steps } = plan;
  const made = foldersMade(plan);
  for (const step of steps) {
    if (step.action === "remove") rmSync(step.path);
    if (step.action !== "create" && step.action !== "update") continue;
    const above = foldersAbove(step.path);
    for (const folder of above) if (!existsSync(folder)) made.add(folder);
    mkdirSync(dirname(step.path), { recursive: true });
    const depth = above.findIndex((folder) => !made.has(folder));
    // A write that is cut short must not look like the user's edit.
    const draft = `${step.path}.${process.pid}.part`;
    writeFileSync(draft, mark({ ...step, host: target.host.name, made: depth }), { flag: "wx" });
    renameSync(draft, step.path);
  }
  removeEmpty(target, made);
}

function removeEmpty(target: SkillTarget, made: Set<string>): void {
  for (const folder of [...made].sort().reverse()) {
    const isEmpty = lstatSync(folder, { throwIfNoEntry: false })?.isDirectory() && readdirSync(folder).length === 0;
    if (isEmpty && !isInside(folder, target.base)) rmdirSync(folder);
  }
}

/** One host's unwritable folder does not stop the others. */
function syncSkills(target: SkillTarget, skills: Skill[], dryRun: boolean): Plan {
  try {
    const plan = planSkills(target, skills);
    if (!dryRun) applyPlan(plan);
    return plan;
  } catch (error) {
    return { target, written: [], steps: [], clashes: [], failure: `${messageOf(error)}.` };
  }
}

export function install(machine: Machine, config: Config, targets: SkillTarget[], dryRun: boolean): Plan[] {
  const agents = listAgents(machine, config).filter((agent) => !agent.disabled && isInstalled(machine, agent));
  const forAgents = agents.flatMap(({ name }) => agentSkills(name));
  return targets.map((target) => syncSkills(target, [...target.host.skills, ...forAgents], dryRun));
}

export function uninstall(targets: SkillTarget[], dryRun: boolean): Plan[] {
  const plans = targets.map((target) => syncSkills(target, [], dryRun));
  // Antigravity's folder lies in Gemini's, which is empty only once both are done.
  if (!dryRun) for (const plan of plans) removeEmpty(plan.target, foldersMade(plan));
  return plans;
}

/** The targets that have skills, and that installing again would change. */
export function staleTargets(machine: Machine, config: Config, project: string): SkillTarget[] {
  const scopes = project !== machine.paths.home ? [null, project] : [null];
  const targets = scopes.flatMap((scope) => HOSTS.map((host) => skillTargetOf(machine, host, scope)));
  return install(machine, config, targets, true)
    .filter(({ target, written }) => written.some(({ host }) => host === target.host.name))
    .filter(({ steps }) => steps.some(({ action }) => ["create", "update", "remove"].includes(action)))
    .map(({ target }) => target);
}
