import { type Arg, type Call, fixed, type Listing, quoted, type Rule, refuse, valuesOf } from "../call.ts";
import { FILE_RULES } from "./files.ts";
import { find } from "./find.ts";
import { git } from "./git.ts";
import { PRINTER_RULES } from "./printers.ts";
import { SCRIPT_RULES } from "./scripts.ts";
import { SEARCH_RULES } from "./search.ts";
import { WRAPPER_RULES } from "./wrappers.ts";

const RULES = new Map<string, Rule>(
  Object.entries({ ...FILE_RULES, ...PRINTER_RULES, ...SCRIPT_RULES, ...SEARCH_RULES, ...WRAPPER_RULES, find, git }),
);

/** Left out: yarn, pnpm, cargo and go, which may run a version that the project names. */
const VERSION_QUERY = /^((node|npm|bun|python3?|ruby|gcc|make|rg|jq) --version|(node|npm) -v|python3? -V)$/;

export interface Setting extends Pick<Call, "cwd" | "reach" | "input" | "runScript"> {
  /** The user's allowed commands, each as words. */
  allowed: string[][];
  /** Told of each that is used. */
  onAllowed(prefix: string): void;
}

function startsWith(words: Arg[], prefix: string[]): boolean {
  return prefix.every((text, at) => words[at]?.text === text && !words[at].choices);
}

export function judgeProgram(words: Arg[], setting: Setting): Listing | undefined {
  const { cwd, reach } = setting;
  reach.spend(10 * words.length);
  const prefix = setting.allowed.find((each) => startsWith(words, each));
  if (prefix) {
    for (const word of words.slice(prefix.length).flatMap(valuesOf)) {
      // What the program makes of an argument is unknown, so any part that could be a path counts as one.
      for (const path of [word, word.replace(/^-\w|^[^=]*=/, "")]) reach.read(cwd, path);
    }
    setting.onAllowed(prefix.join(" "));
    return undefined;
  }

  const [program = { text: "" }, ...args] = words;
  if (VERSION_QUERY.test(words.map(({ text }) => text).join(" ")) && words.map(fixed).length === 2) return undefined;
  const name = fixed(program).replace(/^(\/usr)?\/bin\//, "");
  const rule = RULES.get(name) ?? refuse(`${quoted(program.text)} is not known to be read-only.`);
  const run = (inner: Arg[]): Listing | undefined => judgeProgram(inner, { ...setting, input: undefined });
  return rule({ ...setting, name, args, run }) ?? undefined;
}
