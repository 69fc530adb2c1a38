import { basename } from "node:path";
import { type Command, parse } from "unbash";
import { knownClis } from "../../agents/roster.ts";
import type { CliName } from "../../config/schema.ts";
import { isRecord } from "../../config/shape.ts";

/** What a shell line that starts a CLI says about the agent. The line is only read. */
export interface Launch {
  cli?: CliName;
  program?: string;
  model?: string;
  effort?: string;
  env: Record<string, string>;
  /** The programs and flags that have no place in an agent's settings. */
  dropped: string[];
  /** The variables and flags whose values only a shell could work out. */
  computed: string[];
}

const SHELL_WORDS = ["env", "exec", "export", "cd"];
const CODEX_KEYS: Record<string, "model" | "effort"> = { model: "model", model_reasoning_effort: "effort" };

function commandsIn(node: unknown): Command[] {
  if (Array.isArray(node)) return node.flatMap(commandsIn);
  if (!isRecord(node)) return [];
  return node.type === "Command" ? [node as unknown as Command] : Object.values(node).flatMap(commandsIn);
}

function wordsOf({ prefix, name, args }: Command): string[] {
  return [...prefix, ...(name ? [name] : []), ...args].flatMap((part) => {
    if (part.type === "Word") return [part.value];
    return part.type === "Assignment" && part.value.type === "Word" ? [`${part.name}=${part.value.value}`] : [];
  });
}

/** The config expands the home folder at the start of a path, and nothing else. */
function needsShell(value: string): boolean {
  return /[$`]/.test(value.replace(/(^|:)(\$HOME|\$\{HOME\})(?=[/:]|$)/g, ""));
}

function readFlags(launch: Launch, words: string[]): void {
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [flag = "", attached] = word.split(/=(.*)/s);
    const set = (key: "model" | "effort", value = ""): void => {
      if (needsShell(value)) launch.computed.push(flag);
      else launch[key] = value || undefined;
    };
    if (flag === "-m" || flag === "--model") set("model", attached ?? words.shift());
    else if (flag === "--effort") set("effort", attached ?? words.shift());
    else if (launch.cli === "codex" && (flag === "-c" || flag === "--config")) {
      const [key = "", value = ""] = (attached ?? words.shift() ?? "").split(/\s*=\s*(.*)/s);
      const known = Object.entries(CODEX_KEYS).find(([name]) => name === key)?.[1];
      if (known) set(known, value.replace(/^(["'])(.*)\1$/, "$2"));
      else launch.dropped.push(`${flag} ${key}`);
    } else if (flag.startsWith("-")) launch.dropped.push(flag);
  }
}

/** Null if the line is not valid shell. `type` is the CLI that the agent is said to use. */
export function readLaunch(line: string, type: CliName | undefined): Launch | null {
  const script = parse(line);
  if (script.errors?.length) return null;
  const launch: Launch = { cli: type, env: {}, dropped: [], computed: [] };
  const cliOf = (word: string) => knownClis().find((cli) => cli === basename(word));
  for (const words of commandsIn(script.commands).map(wordsOf)) {
    if (words[0] === "cd") continue;
    const at = words.findIndex((word) => !/^\w+=/.test(word) && !SHELL_WORDS.includes(word));
    for (const word of at < 0 ? words : words.slice(0, at)) {
      const [name = "", value] = word.split(/=(.*)/s);
      if (value === undefined) continue;
      if (needsShell(value)) launch.computed.push(name);
      else launch.env[name] = value;
    }
    const [program, ...rest] = at < 0 ? [] : words.slice(at);
    if (program === undefined) continue;
    const cli = cliOf(program);
    if (cli) launch.cli = cli;
    if (!cli || needsShell(program)) launch.dropped.push(program);
    else if (program !== cli) launch.program = program;
    // A wrapper such as `npx codex` passes the CLI's flags on; the flags of other programs are their own.
    if (cli || (type && words.slice(at).some((word) => word.includes(type)))) readFlags(launch, rest);
    if (cli) break;
  }
  return launch;
}
