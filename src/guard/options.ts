import { type Arg, type Call, fixed, refuseOption } from "./call.ts";

export interface Options {
  operands: Arg[];
  /** The names of the options given, in order. */
  given: string[];
  has(...names: string[]): boolean;
  values(...names: string[]): string[];
}

/** "" takes no value, "=" needs one, and "?" may have one attached. */
function arities(allowed: string): Map<string, string> {
  const entries = allowed.split(/\s+/).flatMap((token) => {
    const [, name = "", arity = ""] = /^(.*?)([=?]?)$/.exec(token) ?? [];
    const names = name.startsWith("--") ? [name] : [...name.slice(1)].map((letter) => `-${letter}`);
    return names.map((each) => [each, arity] as const);
  });
  return new Map(entries);
}

/**
 * Splits arguments as getopt does, and refuses any option that `allowed` does not spell out in full.
 * In `allowed`, `-abc --long` are switches, `-n= --lines=` need a value, `--color?` may have one attached,
 * and `-#` admits a count such as `-20`. With `wraps`, the first operand ends the options.
 */
export function parseOptions(call: Call, allowed: string, { wraps = false } = {}): Options {
  const known = arities(allowed);
  const rest = call.args.toReversed();
  const operands: Arg[] = [];
  const found: [name: string, value: string][] = [];

  const take = (name: string, attached: string | undefined): void => {
    const arity = known.get(name) ?? refuseOption(call, name);
    if (arity === "" && attached !== undefined) refuseOption(call, `${name}=`);
    const isSeparate = arity === "=" && attached === undefined;
    const value = isSeparate ? fixed(rest.pop() ?? refuseOption(call, name)) : (attached ?? "");
    // BSD programs take everything after the first operand for a file.
    if (isSeparate && operands.length > 0) call.reach.read(call.cwd, value);
    found.push([name, value]);
  };

  const takeCluster = (text: string): void => {
    for (let at = 1; at < text.length; at++) {
      const name = `-${text[at]}`;
      const takesValue = Boolean(known.get(name));
      take(name, (takesValue && text.slice(at + 1)) || undefined);
      if (takesValue) return;
    }
  };

  for (let arg = rest.pop(); arg; arg = rest.pop()) {
    const { text } = arg;
    const [, long, attached] = /^(--[^=]+)(?:=(.*))?$/s.exec(text) ?? [];
    if (arg.choices || !/^-./s.test(text)) {
      operands.push(arg);
      if (wraps) break;
    } else if (text === "--") break;
    else if (long) take(long, attached);
    else if (/^-\d+$/.test(text) && known.has("-#")) found.push(["-#", text]);
    else takeCluster(text);
  }

  const values = (...names: string[]): string[] =>
    found.flatMap(([name, value]) => (names.includes(name) ? value : []));
  return {
    operands: [...operands, ...rest.reverse()],
    given: found.map(([name]) => name),
    has: (...names) => values(...names).length > 0,
    values,
  };
}

/** For `grep`, `sed` and their like: the first operand is the script, unless options gave it. */
export function splitScript({ operands }: Options, fromOptions: string[]): { scripts: string[]; files: Arg[] } {
  if (fromOptions.length > 0) return { scripts: fromOptions, files: operands };
  return { scripts: operands.slice(0, 1).map(fixed), files: operands.slice(1) };
}
