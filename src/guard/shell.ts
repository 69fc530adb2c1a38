import { resolve } from "node:path";
import {
  type AndOr,
  type Command,
  type For,
  type ParsedScript,
  type Pipeline,
  type PipelineNode,
  parse,
  type Redirection,
  type Statement,
  type Word,
} from "unbash";
import { type Arg, fixed, type Listing, quoted, refuse } from "./call.ts";
import { judgeProgram, type Setting } from "./programs/rules.ts";
import { requireHarmlessSetting } from "./programs/wrappers.ts";
import { expandWord } from "./words.ts";

const MAX_DEPTH = 12;
const MAX_FOLDERS = 16;

interface Context extends Pick<Setting, "reach" | "allowed" | "onAllowed" | "cwd" | "input"> {
  variables: ReadonlyMap<string, string>;
  depth: number;
}

/** Where the shell may be after a command: a `cd` can fail, or be skipped. */
interface After {
  onSuccess: string[];
  inAnyCase: string[];
  output?: Listing;
}

const either = (folders: string[]): After => ({ onSuccess: folders, inAnyCase: folders });

function union(...lists: string[][]): string[] {
  const folders = [...new Set(lists.flat())];
  return folders.length > MAX_FOLDERS ? refuse("The command changes folder too often to follow.") : folders;
}

function deeper(context: Context): Context {
  if (context.depth >= MAX_DEPTH) refuse("The command is nested too deeply to check.");
  return { ...context, depth: context.depth + 1, input: undefined };
}

export function judgeScript(source: string, context: Context): void {
  // After a blank, a continued line joins nothing together.
  if (/(?<![ \t])\\\n/.test(source)) refuse("A line is continued in the middle of a word.");
  judgeParsed(parse(source), context);
}

function judgeParsed(script: ParsedScript | undefined, context: Context): Listing | undefined {
  if (!script || script.errors?.length) refuse(`The command cannot be parsed: ${script?.errors?.[0]?.message}.`);
  if (script.commands.length === 0) refuse("There is no command.");
  return judgeList(script.commands, [context.cwd], context).output;
}

function judgeList(statements: readonly Statement[], folders: string[], context: Context): After {
  const inner = deeper(context);
  let after = either(folders);
  for (const { command, background } of statements) {
    if (background) refuse("A background job would outlive the command.");
    after = judgeFrom(after.inAnyCase, command, inner);
  }
  return statements.length === 1 ? after : { ...after, output: undefined };
}

function judgeFrom(folders: string[], node: PipelineNode | AndOr, context: Context): After {
  const results = folders.map((cwd) => judgeNode(node, { ...context, cwd }));
  return {
    onSuccess: union(...results.map(({ onSuccess }) => onSuccess)),
    inAnyCase: union(...results.map(({ inAnyCase }) => inAnyCase)),
    output: results.length === 1 ? results[0]?.output : undefined,
  };
}

function judgeNode(node: PipelineNode | AndOr, context: Context): After {
  const here = [context.cwd];
  context.reach.spend(10);
  switch (node.type) {
    case "Command":
      return judgeSimple(node, context);
    case "Pipeline":
      return judgePipeline(node, context);
    case "AndOr":
      return judgeChain(node, context);
    case "For":
      return judgeLoop(node, context);
    case "Subshell":
      judgeList(node.body.commands, here, context);
      return either(here);
    case "BraceGroup":
      return either(judgeList(node.body.commands, here, context).inAnyCase);
    case "Redirected":
      for (const redirect of node.redirects) judgeRedirect(redirect, node.end, context);
      return either(judgeNode(node.command, context).inAnyCase);
    case "If": {
      const lists = [node, ...node.elif].flatMap(({ clause, then }) => [clause, then]).concat(node.else ?? []);
      return either(lists.reduce((from, list) => union(from, judgeList(list.commands, from, context).inAnyCase), here));
    }
    default:
      return refuse(`Shell syntax of the kind "${node.type}" cannot be checked.`);
  }
}

function judgeChain({ commands, operators }: AndOr, context: Context): After {
  let after = either([context.cwd]);
  for (const [at, command] of commands.entries()) {
    const isFallback = operators[at - 1] === "||";
    const next = judgeFrom(isFallback ? after.inAnyCase : after.onSuccess, command, context);
    after = {
      onSuccess: isFallback ? union(after.onSuccess, next.onSuccess) : next.onSuccess,
      inAnyCase: union(after.inAnyCase, next.inAnyCase),
    };
  }
  return after;
}

function judgePipeline({ commands, operators }: Pipeline, context: Context): After {
  let after = either([context.cwd]);
  for (const [at, command] of commands.entries()) {
    after = judgeNode(command, { ...context, input: operators[at - 1] === "|" ? after.output : undefined });
  }
  // zsh runs the last command in the shell itself.
  return { ...either(union([context.cwd], after.inAnyCase)), output: after.output };
}

function judgeLoop({ name, wordlist, body }: For, context: Context): After {
  // The shell and programs act on upper-case and compound names, and zsh on `path`.
  if (!/^[a-z][a-z\d]*$/.test(name.text) || /path$/.test(name.text) || context.variables.has(name.text) || !wordlist) {
    refuse(`A loop over ${quoted(name.text)} can change what a command does.`);
  }
  for (const arg of wordlist.flatMap((word) => expand(word, context))) {
    const values = Array.isArray(arg.choices) ? arg.choices.filter(Boolean) : [fixed(arg)];
    for (const value of values) {
      const variables = new Map(context.variables).set(name.text, value);
      const { inAnyCase } = judgeList(body.commands, [context.cwd], { ...context, variables });
      if (inAnyCase.some((folder) => folder !== context.cwd)) refuse("A `cd` in a loop cannot be followed.");
    }
    if (values.length === 0) refuse(`What ${quoted(arg.text)} expands to cannot be checked.`);
  }
  if (wordlist.length === 0) refuse("The loop has nothing to go over.");
  return either([context.cwd]);
}

function expand(word: Word, context: Context): Arg[] {
  return expandWord(word, { ...context, substitute: (script) => judgeParsed(script, context) });
}

function judgeRedirect(redirect: Redirection, commandEnd: number, context: Context): void {
  if (redirect.type === "HereDoc") refuse("A here-document cannot be checked.");
  const { operator, descriptor, target } = redirect;
  const isStandard = !descriptor || (descriptor.type === "FileDescriptor" && descriptor.value <= 2);
  if (!target || !isStandard) refuse(`The redirect ${quoted(operator)} cannot be checked.`);
  const targets = expand(target, context);
  if (operator === "<<<") return;
  if (operator === "<") {
    for (const path of targets.map(fixed)) context.reach.read(context.cwd, path);
    return;
  }
  // To dash, what follows `&>/dev/null` is a new command.
  const discards =
    target.text === "/dev/null" && (/^>>?$/.test(operator) || (operator === "&>" && redirect.end === commandEnd));
  if (!discards && !(operator === ">&" && /^[12]$/.test(target.text))) {
    refuse(`The redirect ${quoted(`${operator} ${target.text}`)} can write to a file.`);
  }
}

function changeFolder(args: Arg[], { reach, cwd }: Context): After {
  const [path, ...rest] = args.map(fixed);
  if (!path || /^[-+]/.test(path) || rest.length > 0) refuse("`cd` must name one folder in the checkout.");
  const folder = reach.locate(cwd, path);
  // The shell and the kernel would then disagree about `..`.
  if (folder !== resolve(cwd, path) && (!path.startsWith("/") || folder !== reach.root)) {
    refuse(`${quoted(`cd ${path}`)} goes through a link.`);
  }
  return { onSuccess: [folder], inAnyCase: union([cwd, folder]) };
}

function judgeSimple(command: Command, context: Context): After {
  for (const item of command.prefix) if (item.type === "Assignment") requireHarmlessSetting(item.text);
  for (const redirect of command.redirects) judgeRedirect(redirect, command.end, context);
  if (!command.name) refuse("An assignment or a redirect has no command.");
  const source = [command.name, ...command.args];
  const words = source.flatMap((word) =>
    word.type === "Word"
      ? expand(word, context)
      : refuse(`Setting ${quoted(word.text)} can change what a command does.`),
  );
  if (command.name.text === "cd") return changeFolder(words.slice(1), context);

  // A redirect can mix other text into a list of names, and a substitution can eat a part of it.
  const keepsNames = command.redirects.every(
    (each) => each.operator === ">" && each.descriptor?.type === "FileDescriptor",
  );
  const hasSubstitution = source.some(({ text }) => /[$<]\(|`/.test(text));
  const output = judgeProgram(words, {
    ...context,
    input: keepsNames && !hasSubstitution ? context.input : undefined,
    runScript: (script) => judgeScript(script, { ...context, variables: new Map() }),
  });
  return { ...either([context.cwd]), output: keepsNames ? output : undefined };
}
