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
  const valued = definitionsOf(command)
    .filter(([, { type }]) => type === "string" || type === "enum")
    .flatMap(([key, flag]) => spellingsOf(key, flag));
  const unclaimed = argv.filter((_, index) => !valued.includes(argv[index - 1] ?? ""));
  return wantsFlag(unclaimed, "--help", "-h");
}

/** A command's flags and arguments, with those that every command has. */
export function definitionsOf(command: Pick<Command, "args">): [string, ArgDef][] {
  return Object.entries<ArgDef>({ ...command.args, ...COMMON_FLAGS });
}

type Refuse = (code: string, message: string, lead?: string) => GodmodeError;

interface GivenFlag {
  key: string;
  flag: ArgDef;
  spelling: string;
  value?: string;
}

/** Parts the flags from the free words. citty takes an unknown flag or a missing value in silence, so they are refused here. */
function separate(command: Command, argv: string[], refuse: Refuse): { given: GivenFlag[]; words: string[] } {
  const flags = new Map(
    definitionsOf(command)
      .filter(([, flag]) => flag.type !== "positional")
      .flatMap(([key, flag]) => spellingsOf(key, flag).map((spelling) => [spelling, { key, flag, spelling }] as const)),
  );
  const words: string[] = [];
  const given: GivenFlag[] = [];
  const queue = [...argv];
  for (let word = queue.shift(); word !== undefined; word = queue.shift()) {
    if (word === "--") words.push(...queue.splice(0));
    else if (!looksLikeFlag(word)) words.push(word);
    else {
      const [spelling = "", attached] = word.split(/=(.*)/s);
      const known = flags.get(spelling);
      if (!known) throw refuse("unknown_flag", `Unknown flag ${spelling}.`, didYouMean(spelling, [...flags.keys()]));
      const takesNext = known.flag.type !== "boolean" && !looksLikeFlag(queue[0] ?? "");
      given.push({ ...known, value: attached ?? (takesNext ? queue.shift() : undefined) });
    }
  }
  return { given, words };
}

/** The flag as one word, which citty cannot misread whatever its value. */
function checked({ key, flag, spelling, value }: GivenFlag, earlier: GivenFlag[], refuse: Refuse): string {
  if (flag.type === "boolean") {
    if (value !== undefined) throw refuse("bad_value", `${spelling} takes no value.`);
    return `--${key}=${spelling !== `--no-${key}`}`;
  }
  if (!value) throw refuse("missing_value", `${spelling} needs a value.`);
  if (flag.type === "enum" && !flag.options?.includes(value.toLowerCase())) {
    const message = `${spelling} must be one of ${flag.options?.join(", ")}, not "${value}".`;
    throw refuse("bad_value", message, didYouMean(value, flag.options ?? []));
  }
  if (!("multiple" in flag) && earlier.some((other) => other.key === key)) {
    throw refuse("repeated_flag", `${spelling} is given twice.`);
  }
  return `--${key}=${flag.type === "enum" ? value.toLowerCase() : value}`;
}

export function parseFlags(name: string, command: Command, argv: string[]): { args: ParsedArgs; words: string[] } {
  const refuse: Refuse = (code, message, lead = "") =>
    new GodmodeError(`usage.${code}`, message, `${lead}See: godmode ${name} --help`);
  const { given, words } = separate(command, argv, refuse);
  const flags = given.map((flag, index) => checked(flag, given.slice(0, index), refuse));
  if ([...words, ...given.map(({ value }) => value)].filter((value) => value === "-").length > 1) {
    throw refuse("stdin_twice", "Only one value can be - (stdin).", "Give the others as text or as files. ");
  }
  const positionals = definitionsOf(command).filter(([, flag]) => flag.type === "positional");
  const absent = positionals.slice(words.length).find(([, flag]) => flag.required !== false);
  if (absent) throw refuse("missing_argument", `${absent[0].toUpperCase()} is missing.`);
  const extra = words[positionals.length];
  if (!command.variadic && extra !== undefined) throw refuse("extra_argument", `Unexpected argument "${extra}".`);

  const args = parseArgs([...flags, "--", ...words], Object.fromEntries(definitionsOf(command)));
  // Of a repeated flag, citty keeps only the last value.
  const lists = Map.groupBy(
    given.filter(({ flag }) => "multiple" in flag),
    ({ key }) => key,
  );
  for (const [key, values] of lists) Object.assign(args, { [key]: values.map(({ value }) => value) });
  return { args, words };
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
