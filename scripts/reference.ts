// Writes docs/reference.md from the definitions of the commands and settings.
import { join } from "node:path";
import * as v from "valibot";
import { CATALOG } from "../src/cli/catalog.ts";
import { manualOf } from "../src/cli/help.ts";
import { effectiveConfig } from "../src/config/load.ts";
import { AgentSettings, ProjectConfig, UserConfig } from "../src/config/schema.ts";
import { describe, type Shape, shapeAt } from "../src/config/shape.ts";

export const REFERENCE_PATH = join(import.meta.dir, "../docs/reference.md");

const OPENING = `# Reference

<!-- Written by \`npm run reference\` from the definitions in src/. -->

Every command takes \`--help\`, which gives more examples, and \`--json\`. Results go to stdout and progress to stderr. With \`--json\`, stdout is one object, or \`{"error": {"code", "message", "hint"}}\`. Commands, flags, exit codes, JSON fields and settings are only ever added to.

| Exit | Meaning |
| --- | --- |
| 0, 1, 2 | Yes, no, no verdict |
| 64, 70 | Bad usage, input or config; a fault of godmode's or of the disk |
| 75, 130 | Still running (\`runs wait --timeout\`); interrupted or cancelled |`;

const ON_EVERY_COMMAND = ["--json", "--help"];

const item = (name: string, text: string): string => `- \`${name}\`: ${text.replaceAll("<", "&lt;")}`;

/** Each argument is explained under the first command that has it, and only named under the others. */
async function commands(): Promise<string[]> {
  const explainedIn = new Map<string, string>();
  const blocks = ["## Commands"];
  for (const [name, { load }] of Object.entries(CATALOG)) {
    const { summary, examples, flags } = manualOf(name, (await load()).default);
    const byCommand = Map.groupBy(
      flags.filter(({ flag }) => !ON_EVERY_COMMAND.includes(flag)),
      (flag) => explainedIn.getOrInsert(JSON.stringify(flag), name),
    );
    const own = (byCommand.get(name) ?? []).map(({ flag, description }) => item(flag, description));
    const borrowed = [...byCommand]
      .filter(([other]) => other !== name)
      .map(([other, same]) => {
        const names = same.map(({ flag }) => `\`${flag.split(" ")[0]}\``);
        return `- ${names.join(", ")}: as in [${other}](#${other.replaceAll(" ", "-")})`;
      });
    const example = examples.find((line) => line !== `godmode ${name}`);
    blocks.push(
      `### ${name}`,
      example ? `${summary}: \`${example}\`` : `${summary}.`,
      [...own, ...borrowed].join("\n"),
    );
  }
  return blocks;
}

function settings(): string[] {
  const defaults: Record<string, unknown> = effectiveConfig({});
  const list = (entries: [string, Shape][], defaults: Record<string, unknown> = {}): string =>
    entries
      .map(([key, wrapped]) => {
        const shape = shapeAt(wrapped, []) ?? wrapped;
        // Without the words that an error message adds on how to type a value.
        const kind = describe(shape).replace(/ (in double quotes|in braces|such as \[.*)$/, "");
        const usual = key in defaults ? `; default \`${JSON.stringify(defaults[key])}\`` : "";
        return item(key, `${v.getDescription(shape)} (${kind}${usual})`);
      })
      .join("\n");
  const general = Object.entries(UserConfig.entries);
  const inProject = general.filter(([key]) => key in ProjectConfig.entries);
  const ownOnly = general.filter(([key]) => !(key in ProjectConfig.entries));
  return [
    "## Settings",
    "In your own config or a project's:",
    list(inProject, defaults),
    "Only in your own:",
    list(ownOnly, defaults),
    "## Agent settings",
    list(Object.entries(AgentSettings.entries)),
  ];
}

export async function reference(): Promise<string> {
  return `${[OPENING, ...(await commands()), ...settings()].filter(Boolean).join("\n\n")}\n`;
}

if (import.meta.main) await Bun.write(REFERENCE_PATH, await reference());
