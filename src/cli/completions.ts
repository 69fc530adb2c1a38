import type { ArgDef } from "citty";
import { type CompletedCommand, type CompletedFlag, SCRIPTS } from "../report/completions.ts";
import { Exit, GodmodeError } from "../system/errors.ts";
import { didYouMean } from "../system/suggest.ts";
// biome-ignore lint/suspicious/noImportCycles: the catalog loads this file only on demand.
import { ALIASES, CATALOG, type Entry } from "./catalog.ts";
import { command } from "./command.ts";
import { COMMON_FLAGS, spellingsOf } from "./flags.ts";
import { TARGET_FLAGS, TARGET_WORDS } from "./target-flags.ts";

const SHELLS = Object.keys(SCRIPTS);
const PATH_HINTS: Record<string, "file" | "folder"> = { FILE: "file", PATHS: "file", DIR: "folder" };

/** An enum's options, or the list that ends a description, as in "One of a, b" and "The language: a, b". */
function choicesOf(flag: ArgDef): string[] {
  if (flag === TARGET_FLAGS.target) return TARGET_WORDS;
  if (flag.type === "enum") return flag.options ?? [];
  return /(?:: |^One of )((?:[a-z-]+, )+[a-z-]+)$/.exec(flag.description ?? "")?.[1]?.split(", ") ?? [];
}

function flagOf(name: string, flag: ArgDef): CompletedFlag {
  // The description of a flag that is on by default is that of turning it off.
  const spellings = spellingsOf(name, flag).filter((spelling) => flag.default !== true || spelling !== `--${name}`);
  const value = flag.type === "boolean" ? undefined : (PATH_HINTS[flag.valueHint ?? ""] ?? choicesOf(flag));
  return { spellings, description: flag.description ?? "", value };
}

async function commandOf(name: string, { summary, load }: Entry): Promise<CompletedCommand> {
  const definitions = Object.entries<ArgDef>({ ...(await load()).default.args, ...COMMON_FLAGS });
  const positionals = definitions.map(([, flag]) => flag).filter(({ type }) => type === "positional");
  const flags = definitions.filter(([, { type }]) => type !== "positional").map(([key, flag]) => flagOf(key, flag));
  // The target `file PATH` completes as a flag does.
  const pathWords = positionals.includes(TARGET_FLAGS.target) ? ["file"] : [];
  return { name, summary, flags, words: positionals.flatMap(choicesOf), pathWords };
}

async function allCommands(): Promise<CompletedCommand[]> {
  const commands = await Promise.all(Object.entries(CATALOG).map(([name, entry]) => commandOf(name, entry)));
  const aliases = Object.entries(ALIASES).flatMap(([alias, name]) =>
    commands.filter((known) => known.name === name).map((known) => ({ ...known, name: alias })),
  );
  const bare = {
    words: [],
    pathWords: [],
    flags: Object.entries<ArgDef>(COMMON_FLAGS).map(([key, flag]) => flagOf(key, flag)),
  };
  const groups = [...Map.groupBy(commands, ({ name }) => name.split(" ")[0] ?? "")]
    .filter(([name]) => !(name in CATALOG))
    .map(([name, members]) => ({
      ...bare,
      name,
      summary: members.map((member) => member.name.split(" ")[1]).join(", "),
    }));
  const version = flagOf("version", { type: "boolean", alias: "v", description: "Print the version" });
  return [{ ...bare, name: "", summary: "", flags: [...bare.flags, version] }, ...groups, ...commands, ...aliases];
}

export default command({
  examples: [
    "godmode completions bash > ~/.local/share/bash-completion/completions/godmode",
    "godmode completions zsh > ~/.zfunc/_godmode",
    "godmode completions fish > ~/.config/fish/completions/godmode.fish",
  ],
  args: { shell: { type: "positional", required: true, description: `One of ${SHELLS.join(", ")}` } },
  async run({ args }) {
    const [shell, render] = Object.entries(SCRIPTS).find(([name]) => name === args.shell.toLowerCase()) ?? [];
    if (!render) {
      const hint = `${didYouMean(args.shell, SHELLS)}The shells are ${SHELLS.join(", ")}.`;
      throw new GodmodeError("usage.bad_value", `There are no completions for "${args.shell}".`, hint);
    }
    const script = render(await allCommands());
    return { exit: Exit.yes, json: { shell, script }, text: script };
  },
});
