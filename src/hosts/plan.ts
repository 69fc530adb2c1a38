import { dirname, join } from "node:path";
import {
  conflictFor,
  isLink,
  isPresent,
  obstacleAt,
  type SkillTarget,
  type Written,
  writtenFiles,
} from "./skill-target.ts";
import type { Skill } from "./skills/catalog.ts";
import { bodyOf } from "./skills/formats.ts";

export type Step = { skill: string; path: string } & (
  | { action: "create" | "update"; content: string }
  | { action: "unchanged" | "remove" }
  /** Left alone: the user changed it, or it is another host's in a folder that the two share. */
  | { action: "edited" | "shared" }
);

/** A skill that cannot have its own name. */
export interface Clash {
  skill: string;
  /** What has the name; null for a built-in command or another of godmode's skills. */
  path: string | null;
  installedAs: string | null;
}

export interface Plan {
  target: SkillTarget;
  written: Written[];
  steps: Step[];
  clashes: Clash[];
  /** Why nothing, or not everything, was done. */
  failure?: string;
}

const PREFIX = "godmode-";

function stepFor(target: SkillTarget, old: Written, content: string | null): Step {
  const { skill, path } = old;
  if (old.host !== target.host.name) return { skill, path, action: "shared" };
  if (old.edited) return { skill, path, action: "edited" };
  if (content === null) return { skill, path, action: "remove" };
  return old.content === content ? { skill, path, action: "unchanged" } : { skill, path, action: "update", content };
}

/** What it takes to leave exactly `skills` in the target. Writes nothing. */
export function planSkills(target: SkillTarget, skills: Skill[]): Plan {
  const obstacle = obstacleAt(target);
  if (obstacle) {
    const failure = `${obstacle} is not a folder${target.inProject ? " inside the project" : ""}.`;
    return { target, written: [], steps: [], clashes: [], failure: skills.length > 0 ? failure : undefined };
  }
  const { host, folder } = target;
  const written = writtenFiles(target);
  const used = new Set(host.builtIn);
  const steps: Step[] = [];
  const clashes: Clash[] = [];
  for (const skill of skills) {
    const name = [skill.name, PREFIX + skill.name].find(
      (name) => !used.has(name) && !conflictFor(target, name, written),
    );
    if (name !== skill.name) {
      clashes.push({
        skill: skill.name,
        path: conflictFor(target, skill.name, written) ?? null,
        installedAs: name ?? null,
      });
    }
    if (!name) continue;
    used.add(name);
    for (const [file, content] of Object.entries(host.files({ ...skill, name }, bodyOf(skill, host.patience)))) {
      const path = join(folder, file);
      const old = written.find((other) => other.path === path);
      const isTaken = isPresent(path) || (file.startsWith("skills/") && isLink(dirname(path)));
      if (old) steps.push(stepFor(target, old, content));
      else if (isTaken) steps.push({ skill: name, path, action: "edited" });
      else steps.push({ skill: name, path, action: "create", content });
    }
  }
  const unwanted = written.filter((old) => !steps.some(({ path }) => path === old.path));
  return { target, written, clashes, steps: [...steps, ...unwanted.map((old) => stepFor(target, old, null))] };
}
