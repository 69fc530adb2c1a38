// Writes the Claude Code marketplace from the skill sources: scripts/bun scripts/plugin.ts
import { rmSync } from "node:fs";
import { join } from "node:path";
import { description, license, name, version } from "../package.json";
import { CLAUDE } from "../src/hosts/hosts.ts";
import { bodyOf, type Files } from "../src/hosts/skills/formats.ts";

const FOLDER = "plugin";

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

/** Contents by path, below the repository's root. */
export function marketplaceFiles(): Files {
  const maker = { name };
  const plugins = [{ name, source: `./${FOLDER}`, description }];
  const skills = CLAUDE.skills.flatMap((skill) => Object.entries(CLAUDE.files(skill, bodyOf(skill, CLAUDE.patience))));
  return {
    ".claude-plugin/marketplace.json": json({ name, owner: maker, description, plugins }),
    [`${FOLDER}/.claude-plugin/plugin.json`]: json({ name, version, description, author: maker, license }),
    ...Object.fromEntries(skills.map(([path, content]) => [`${FOLDER}/${path}`, content])),
  };
}

if (import.meta.main) {
  const root = join(import.meta.dir, "..");
  rmSync(join(root, FOLDER), { recursive: true, force: true });
  for (const [path, content] of Object.entries(marketplaceFiles())) await Bun.write(join(root, path), content);
}
