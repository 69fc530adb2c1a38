// Writes docs/reference.md from the definitions of the commands and settings.
import { join } from "node:path";
import * as v from "valibot";
import { CATALOG } from "../src/cli/catalog.ts";
import { manualOf } from "../src/cli/help.ts";
import { effectiveConfig } from "../src/config/load.ts";
import { AgentSettings, ProjectConfig, UserConfig } from "../src/config/schema.ts";
import { describe, type Shape, shapeAt } from "../src/config/shape.ts";
import { markdownTable } from "../src/report/markdown.ts";

export const REFERENCE_PATH = join(import.meta.dir, "../docs/reference.md");

/** Flags with the same words in this many commands are listed once. */
const SHARED_FROM = 7;

const OPENING = `# Reference

<!-- Written by \`npm run reference\` from the definitions in src/. -->

Results go to stdout and progress to stderr. With \`--json\`, stdout is one object, or \`{"error": {"code", "message", "hint"}}\`. Commands, flags, exit codes, JSON fields and settings are only ever added to.

| Exit | Meaning |
| --- | --- |
| 0, 1, 2 | Yes, no, no verdict |
| 64, 70 | Bad usage, input or config; a fault of godmode's or of the disk |
| 75, 130 | Still running (\`runs wait --timeout\`); interrupted or cancelled |`;

const cell = (text: string): string => text.replaceAll("|", "\\|").replaceAll("<", "&lt;");
const flagRow = ({ flag, description }: { flag: string; description: string }): string[] => [
  `\`${flag}\``,
  cell(description),
];

async function commands(): Promise<string[]> {
  const manuals = await Promise.all(
    Object.entries(CATALOG).map(async ([name, { load }]) => manualOf(name, (await load()).default)),
  );
  const uses = Map.groupBy(
    manuals.flatMap(({ flags }) => flags),
    (flag) => JSON.stringify(flag),
  );
  const shared = [...uses.values()].filter(({ length }) => length >= SHARED_FROM).flatMap((same) => same.slice(0, 1));
  const pages = manuals.flatMap(({ name, summary, examples, flags }) => {
    const isShared = (flag: object): boolean => (uses.get(JSON.stringify(flag))?.length ?? 0) >= SHARED_FROM;
    const also = flags.filter(isShared).map(({ flag }) => `\`${flag.split(" ")[0]}\``);
    const own = markdownTable(["Argument", "Meaning"], flags.filter((flag) => !isShared(flag)).map(flagRow));
    return [
      `### ${name}`,
      `${summary}.`,
      ["```sh", ...examples, "```"].join("\n"),
      own,
      `Shared flags: ${also.join(", ")}.`,
    ];
  });
  return ["## Shared flags", markdownTable(["Flag", "Meaning"], shared.map(flagRow)), "## Commands", ...pages];
}

function settings(): string[] {
  const defaults: Record<string, unknown> = effectiveConfig({});
  const bare = (shape: Shape): Shape => shapeAt(shape, []) ?? shape;
  const kind = (shape: Shape): string => cell(describe(bare(shape)));
  const meaning = (shape: Shape): string => v.getDescription(bare(shape)) ?? "";
  const general = Object.entries(UserConfig.entries).map(([key, shape]) => [
    `\`${key}\``,
    kind(shape),
    key in defaults ? `\`${JSON.stringify(defaults[key])}\`` : "",
    key in ProjectConfig.entries ? "yes" : "no",
    meaning(shape),
  ]);
  const agent = Object.entries(AgentSettings.entries).map(([key, shape]) => [
    `\`${key}\``,
    kind(shape),
    meaning(shape),
  ]);
  return [
    "## Settings",
    markdownTable(["Key", "Value", "Default", "In a project", "Meaning"], general),
    "## Agent settings",
    markdownTable(["Key", "Value", "Meaning"], agent),
  ];
}

export async function reference(): Promise<string> {
  return `${[OPENING, ...(await commands()), ...settings()].filter(Boolean).join("\n\n")}\n`;
}

if (import.meta.main) await Bun.write(REFERENCE_PATH, await reference());
