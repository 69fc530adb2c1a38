import { type Command, parse, type SyntaxNode } from "unbash";

/** One simple command of a shell script. */
export interface Step {
  words: string[];
  /** Something reads what it prints or expects it to fail, as a check does with the program under test. */
  observed: boolean;
  /** The file on its standard input. */
  input: string | undefined;
}

const PASSES_ON = /^(tee|tail|head|cat|less|tap-\w+)$/;
/** unbash works these out on demand, so `Object.values` may not see them. */
const LAZY_FIELDS = ["parts", "script", "value"];
const OWN_FOLDER = /\$\(dirname [^)]*\)|\$\{(?:0|BASH_SOURCE(?:\[0\])?)%\/\*\}/g;

const isNode = (value: unknown): value is SyntaxNode => typeof value === "object" && value !== null && "type" in value;
const showsOnly = (node: SyntaxNode): boolean => node.type === "Command" && PASSES_ON.test(node.name?.value ?? "");

/** Every command that a script may run, in order. `ownFolder` stands in for `$(dirname "$0")`. */
export function stepsOf(script: string, ownFolder: string): Step[] {
  const steps: Step[] = [];
  const variables = new Map([["PWD", "."]]);
  const expand = (text: string): string =>
    text
      .replace(OWN_FOLDER, () => ownFolder)
      .replace(/\$\(cd (?:-- )?"?([^"$]+?)"? *(?:&&|;) *pwd[^)]*\)/, "$1")
      .replace("$(git rev-parse --show-toplevel)", "/")
      .replace(/\$\{(\w+)\}|\$(\w+)/g, (whole, braced, bare) => variables.get(braced ?? bare) ?? whole);

  const stepOf = ({ name, args, redirects }: Command, observed: boolean): Step => {
    const files = redirects.filter((redirect) => redirect.type === "Redirect");
    const isSaved = files.some(
      ({ operator, target }) => operator === ">" && !/^\/dev\/|\.log$/.test(target?.value ?? ""),
    );
    const input = files.find(({ operator }) => operator === "<")?.target?.value;
    return {
      words: [name, ...args].flatMap((word) => (word?.type === "Word" ? [expand(word.value)] : [])),
      observed: observed || isSaved,
      input: input && expand(input),
    };
  };

  const visit = (node: unknown, observed: boolean): void => {
    if (Array.isArray(node)) for (const child of node) visit(child, observed);
    if (!isNode(node)) return;
    if (node.type === "Pipeline") {
      const isNegated = node.prefixes.some(({ type }) => type === "Negation");
      for (const [at, command] of node.commands.entries()) {
        visit(command, observed || isNegated || !node.commands.slice(at + 1).every(showsOnly));
      }
      return;
    }
    if (node.type === "Assignment" && node.value.type === "Word") variables.set(node.name, expand(node.value.value));
    const isCaptured = node.type === "CommandExpansion" || node.type === "ProcessSubstitution";
    for (const field of new Set([...Object.keys(node), ...LAZY_FIELDS])) {
      visit(Reflect.get(node, field), observed || isCaptured);
    }
    if (node.type === "Command" && node.name) steps.push(stepOf(node, observed));
  };
  visit(parse(script.replaceAll("\r\n", "\n")), false);
  return steps;
}

/** The shell lines of these targets of a Makefile or justfile, and of those that they need. No target means the first. */
export function recipesOf(text: string, targets: string[]): string[] {
  const joined = text.replace(/\\\r?\n/g, " ").replaceAll("\r\n", "\n");
  const settings = joined.matchAll(/^(?:export +)?(\w+) *[:?]?= *["']?(.*?)["']?$/gm);
  const variables = new Map([...settings].map(([, name = "", value = ""]) => [name, value]));
  variables.set("MAKE", "make").set("CURDIR", ".");
  const expand = (line: string): string =>
    line.replace(/\$[({](\w+)[)}]|\{\{ *(\w+) *\}\}/g, (whole, make, just) => variables.get(make ?? just) ?? whole);
  const rules = [...joined.matchAll(/^@?([\w$/][^:\n]*)::?(?!=)([^;\n]*);?(.*(?:\n(?:[\t #].*)?$)*)/gm)].map(
    ([, names = "", needs = "", body = ""]) => ({ names: expand(names).split(/\s+/), needs: expand(needs), body }),
  );
  const wanted = new Set(targets.length > 0 ? targets : rules[0]?.names);
  const lines: string[] = [];
  for (const target of wanted) {
    for (const { needs, body } of rules.filter(({ names }) => names.includes(target))) {
      for (const need of needs.match(/\S+/g) ?? []) wanted.add(need);
      lines.push(...body.split("\n").map((line) => expand(line.replace(/^[\s@+-]+/, "")).replaceAll("$$", "$")));
    }
  }
  return lines.filter(Boolean);
}
