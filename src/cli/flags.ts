import { type ArgDef, type ArgsDef, type ParsedArgs, parseArgs } from "citty";
import { GodmodeError } from "../system/errors.ts";
import { didYouMean } from "../system/suggest.ts";
import type { Command } from "./command.ts";

export const COMMON_FLAGS = {
  json: { type: "boolean", description: "Print one JSON object" },
  help: { type: "boolean", alias: "h", description: "Show this help" },
} as const satisfies ArgsDef;

/** Free text may start with a dash ("- fix this", "-1"); a flag's name holds no space. */
function looksLikeFlag(word: string): boolean {
  return /^--?[A-Za-z][^\s=]*(=|$)/.test(word);
}

export function wantsFlag(argv: string[], ...spellings: string[]): boolean {
  const end = argv.indexOf("--");
  return (end < 0 ? argv : argv.slice(0, end)).some((word) => spellings.includes(word));
}

export function spellingsOf(name: string, flag: ArgDef): string[] {
  const aliases = "alias" in flag ? [flag.alias ?? []].flat() : [];
  const negated = flag.type === "boolean" && flag.default === true ? [`--no-${name}`] : [];
  return [`--${name}`, ...negated, ...aliases.map((alias) => (alias.length === 1 ? `-${alias}` : `--${alias}`))];
}

/** Help exits 0, so `--task "$TITLE"` must not turn into it, whatever the title. */
export function wantsHelp(command: Command, argv: string[]): boolean {
  const valued = Object.entries<ArgDef>(command.args ?? {})
    .filter(([, { type }]) => type === "string" || type === "enum")
    .flatMap(([key, flag]) => spellingsOf(key, flag));
  const unclaimed = argv.filter((_, index) => !valued.includes(argv[index - 1] ?? ""));
  return wantsFlag(unclaimed, "--help", "-h");
}

/** citty accepts unknown flags, missing values and stray words in silence, so it only gets what has been checked here. */
export function parseFlags(name: string, command: Command, argv: string[]): { args: ParsedArgs; words: string[] } {
  const refuse = (code: string, message: string, lead = ""): GodmodeError =>
    new GodmodeError(`usage.${code}`, message, `${lead}See: godmode ${name} --help`);
  const definitions = Object.entries<ArgDef>({ ...command.args, ...COMMON_FLAGS });
  const flags = new Map(
    definitions
      .filter(([, flag]) => flag.type !== "positional")
      .flatMap(([key, flag]) => spellingsOf(key, flag).map((spelling) => [spelling, { key, flag }] as const)),
  );

  const words: string[] = [];
  const given: Record<string, string | boolean | string[]> = {};
  const queue = [...argv];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === "--") words.push(...queue.splice(0));
    else if (!looksLikeFlag(word)) words.push(word);
    else {
      const [spelling = "", attached] = word.split(/=(.*)/s);
      const known = flags.get(spelling);
      if (!known) throw refuse("unknown_flag", `Unknown flag ${spelling}.`, didYouMean(spelling, [...flags.keys()]));
      const { key, flag } = known;
      if (flag.type === "boolean") {
        if (attached !== undefined) throw refuse("bad_value", `${spelling} takes no value.`);
        given[key] = spelling !== `--no-${key}`;
        continue;
      }
      const value = attached ?? (looksLikeFlag(queue[0] ?? "") ? undefined : queue.shift());
      if (!value) throw refuse("missing_value", `${spelling} needs a value.`);
      if (flag.type === "enum" && !flag.options?.includes(value.toLowerCase())) {
        const message = `${spelling} must be one of ${flag.options?.join(", ")}, not "${value}".`;
        throw refuse("bad_value", message, didYouMean(value, flag.options ?? []));
      }
      if ("multiple" in flag) given[key] = [...((given[key] as string[] | undefined) ?? []), value];
      else if (key in given) throw refuse("repeated_flag", `${spelling} is given twice.`);
      else given[key] = flag.type === "enum" ? value.toLowerCase() : value;
    }
  }

  if ([...words, ...Object.values(given).flat()].filter((value) => value === "-").length > 1) {
    throw refuse("stdin_twice", "Only one value can be - (stdin).", "Give the others as text or as files. ");
  }

  const positionals = definitions.filter(([, flag]) => flag.type === "positional");
  const absent = positionals.slice(words.length).find(([, flag]) => flag.required !== false);
  if (absent) throw refuse("missing_argument", `${absent[0].toUpperCase()} is missing.`);
  if (!command.variadic && words.length > positionals.length) {
    throw refuse("extra_argument", `Unexpected argument "${words[positionals.length]}".`);
  }
  return { args: Object.assign(parseArgs(["--", ...words], command.args), given), words };
}

export function numberFlag(
  flag: string,
  value: string | undefined,
  { min, max, whole = true }: { min: number; max: number; whole?: boolean },
): number | undefined {
  if (value === undefined) return undefined;
  const number = Number(value);
  if ((whole ? /^\d+$/ : /^\d*\.?\d+$/).test(value) && number >= min && number <= max) return number;
  const wanted = `a ${whole ? "whole " : ""}number from ${min} to ${max}`;
  throw new GodmodeError("usage.bad_value", `--${flag} cannot be "${value}".`, `Give ${wanted}.`);
}

export function secondsFlag(flag: string, value: string | undefined): number | undefined {
  return numberFlag(flag, value, { min: 0, max: 604_800, whole: false });
}

export function listFlag(value: string | undefined): string[] {
  return (value ?? "")
    .split(",")
    .map((item) => item.trim())
    .filter(Boolean);
}
