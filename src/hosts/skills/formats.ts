import type { Skill } from "./catalog.ts";
import missing from "./templates/missing.md" with { type: "text" };

/** How a host's shell tool is made to sit through one `runs wait`. */
export interface Patience {
  seconds: number;
  advice: string;
}

/** Contents by path, below the host's folder. */
export type Files = Record<string, string>;

/** It holds no placeholder for arguments: each host then appends the user's words as prose, outside any shell. */
export function bodyOf({ template }: Skill, { seconds, advice }: Patience): string {
  return `${template.replace("{{seconds}}", String(seconds)).replace("{{waiting}}", advice)}\n${missing}`;
}

function markdown(fields: Record<string, string | boolean>, body: string): string {
  const lines = Object.entries(fields)
    .filter(([, value]) => value)
    .map(
      ([key, value]) =>
        `${key}: ${key === "name" && /^[a-z].*[a-z]$/.test(`${value}`) ? value : JSON.stringify(value)}`,
    );
  return `---\n${lines.join("\n")}\n---\n\n${body}`;
}

function skillFile({ name, description }: Skill, body: string, more: Record<string, string | boolean> = {}): Files {
  return { [`skills/${name}/SKILL.md`]: markdown({ name, description, ...more }, body) };
}

function slashFields({ argumentHint, listed }: Skill): Record<string, string | boolean> {
  return { "argument-hint": argumentHint, "disable-model-invocation": !listed };
}

export function claudeFiles(skill: Skill, body: string): Files {
  const approved = skill.approved.map((command) => `Bash(godmode ${command} *)`).join(", ");
  return skillFile(skill, body, { ...slashFields(skill), "allowed-tools": approved });
}

export function agyFiles(skill: Skill, body: string): Files {
  return skillFile(skill, body, { "disable-model-invocation": !skill.listed });
}

/** A typed skill makes Qwen Code leave a file in the project, which would join the change. A command of that name wins, and does not. */
export function qwenFiles(skill: Skill, body: string): Files {
  const command = markdown({ description: skill.description, ...slashFields(skill) }, body);
  return { ...(skill.listed && skillFile(skill, body)), [`commands/${skill.name}.md`]: command };
}

export function codexFiles(skill: Skill, body: string): Files {
  const unlisted = { [`skills/${skill.name}/agents/openai.yaml`]: "policy:\n  allow_implicit_invocation: false\n" };
  return { ...skillFile(skill, body), ...(!skill.listed && unlisted) };
}

/** Gemini CLI lists every skill to the model, and no command. */
export function geminiFiles(skill: Skill, body: string): Files {
  if (skill.listed) return skillFile(skill, body);
  const toml = `description = ${JSON.stringify(skill.description)}\nprompt = '''\n${body}'''\n`;
  return { [`commands/${skill.name}.toml`]: toml };
}

/** So does OpenCode. */
export function opencodeFiles(skill: Skill, body: string): Files {
  if (skill.listed) return skillFile(skill, body);
  return { [`commands/${skill.name}.md`]: markdown({ description: skill.description }, body) };
}
