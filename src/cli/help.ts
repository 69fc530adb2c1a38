import type { ArgDef } from "citty";
import type { Style } from "../report/style.ts";
import { hang, sections, table, titled } from "../report/text.ts";
import { CATALOG } from "./catalog.ts";
import type { Command, Output } from "./command.ts";
import { definitionsOf } from "./flags.ts";

const PITCH = "Puts your code before several model families and turns their opinions into a decision.";
const EXITS = "Exit codes: 0 yes, 1 no, 2 no verdict, 64 bad input, 70 our fault, 75 still running, 130 interrupted.";

/** What people want to do, and the commands for it. A command goes where its name is, or else where its first word is. */
const PURPOSES: Record<string, string[]> = {
  "Every day": ["work review", "work gate", "work issues", "work dismiss", "vote", "forge", "ask"],
  "Set up": ["demo", "doctor", "install", "uninstall", "agents", "config", "completions"],
  "Think first": ["review", "campfire", "brainstorm", "tribunal"],
  "Do more with a review or a vote": [
    "work pack",
    "work verify",
    "work override",
    "work converge",
    "vote history",
    "vote judges",
  ],
  "Finish a race": ["forge diff", "forge apply", "forge judge", "forge discard"],
  "Follow runs, and look back": ["runs", "work status", "stats", "dashboard", "leaderboard"],
  "Watch agents in tmux": ["fleet", "work approve", "work babysit", "work permissions", "guard"],
  "For scripts and coding tools": ["hook", "mcp", "work"],
};

function examples(lines: string[], style: Style): string {
  return titled(lines.length > 1 ? "Examples" : "Example", lines.map((line) => `  ${line}`).join("\n"), style);
}

function commandsUnder(prefix: string): { name: string; summary: string }[] {
  const entries = Object.entries(CATALOG).filter(([name]) => name.startsWith(prefix));
  return entries.map(([name, { summary }]) => ({ name, summary }));
}

function commandTable(prefix: string, style: Style): string {
  const rows = commandsUnder(prefix).map(({ name, summary }) => [name, summary]);
  return titled("Commands", table(rows, style, "  "), style);
}

function commandsByPurpose(prefix: string, style: Style): string {
  const listed = Object.values(PURPOSES).flat();
  const placeOf = (name: string): string | undefined => (listed.includes(name) ? name : name.split(" ")[0]);
  const commands = commandsUnder(prefix);
  const width = Math.max(...commands.map(({ name }) => name.length));
  const blocks = Object.entries(PURPOSES).map(([purpose, places]) => {
    const own = places.flatMap((place) => commands.filter(({ name }) => placeOf(name) === place));
    return titled(
      purpose,
      table(
        own.map(({ name, summary }) => [name.padEnd(width), summary]),
        style,
        "  ",
      ),
      style,
    );
  });
  return sections(...blocks);
}

/** The help of a group such as `work`, or of the whole program when `group` is empty. */
export async function groupHelp(group: string, style: Style): Promise<Output> {
  const prefix = group && `${group} `;
  const commands = commandsUnder(prefix);
  const first = await CATALOG[commands[0]?.name ?? ""]?.load();
  const shown = group ? (first?.default.examples ?? []).slice(0, 1) : ["godmode demo", "godmode work review"];
  const text = sections(
    examples(shown, style),
    !group && hang("", PITCH, style),
    commandsByPurpose(prefix, style),
    hang("", `Add --help to a command for its flags. ${EXITS}`, style),
  );
  return { exit: 0, json: { commands }, text };
}

function spell(name: string, flag: ArgDef): string {
  if (flag.type === "positional") return name.toUpperCase();
  if (flag.type === "boolean") return flag.default === true ? `--no-${name}` : `--${name}`;
  return `--${name} ${flag.valueHint ?? name.toUpperCase()}`;
}

function describe(flag: ArgDef): string {
  const options = flag.type === "enum" ? `: ${flag.options?.join(", ")}` : "";
  return `${flag.description}${options}${typeof flag.default === "string" ? ` (default ${flag.default})` : ""}`;
}

interface Manual {
  name: string;
  summary: string;
  usage: string;
  examples: string[];
  flags: { flag: string; description: string }[];
}

export function manualOf(name: string, command: Command): Manual {
  const summary = CATALOG[name]?.summary ?? "";
  const definitions = definitionsOf(command);
  const positionals = definitions
    .filter(([, flag]) => flag.type === "positional")
    .map(([key, flag]) => (flag.required === false ? `[${spell(key, flag)}]` : spell(key, flag)));
  const usage = ["godmode", name, ...positionals, "[flags]"].join(" ");
  const flags = definitions.map(([key, flag]) => ({ flag: spell(key, flag), description: describe(flag) }));
  return { name, summary, usage, examples: command.examples, flags };
}

export function commandHelp(name: string, command: Command, style: Style): Output {
  const manual = manualOf(name, command);
  const { summary, usage, flags } = manual;
  const text = sections(
    examples(command.examples, style),
    hang("", `${summary}.`, style),
    titled(`Usage: ${usage}`, table(flags.map(Object.values), style, "  "), style),
    commandTable(`${name} `, style),
  );
  return { exit: 0, json: manual, text };
}
