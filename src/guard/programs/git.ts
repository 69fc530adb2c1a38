import { dirname } from "node:path";
import { type Call, fixed, type Listing, quoted, refuse, refuseOption, valuesOf } from "../call.ts";
import { type Options, parseOptions, splitScript } from "../options.ts";
import { requireNoSecret } from "../reach.ts";
import { GIT_OPTIONS } from "./git-options.ts";

const PUBLIC_SETTING = /^(user\.(name|email)|core\.\w+|init\.defaultbranch|branch\..+|remote\.[^.]+\.url)$/i;
const NAMES_ONLY = /^(status|ls-files|ls-tree|check-ignore|clean)$/;
const LISTS_REFS = ["-l", "--list", "--contains", "--no-contains", "--merged", "--no-merged", "--points-at"];

/** Subcommands that change something in all but these forms. */
const READING_FORM: Record<string, (options: Options) => boolean> = {
  branch: ({ operands, has }) => operands.length === 0 || has(...LISTS_REFS),
  tag: ({ operands, has }) => operands.length === 0 || has(...LISTS_REFS),
  clean: ({ has }) => has("-n", "--dry-run"),
  remote: ({ operands }) => operands.length === 0,
  reflog: ({ operands }) => operands.every((arg) => fixed(arg) === "HEAD"),
  config: ({ operands }) => operands.length === 1 && operands.every((arg) => PUBLIC_SETTING.test(fixed(arg))),
};

/** A change can add a folder that git takes for a bare repository, whose config then names programs to run. */
function requireOwnRepository({ reach }: Call, cwd: string): void {
  for (let folder = cwd; folder !== reach.root; folder = dirname(folder)) {
    if (reach.list(folder, ".").some(({ name }) => name.toUpperCase() === "HEAD")) {
      refuse(`git may take ${quoted(folder)} for another repository, and run what its config names.`);
    }
  }
}

/** An operand may be a path, a revision, `REVISION:PATH` or a pathspec. */
function checkOperand({ reach, cwd }: Call, operand: string): void {
  reach.read(cwd, operand);
  if (/^:(!|\^|\(exclude\))/.test(operand)) return;
  for (const piece of operand.split(/[:)]/)) requireNoSecret(piece.replace(/[*?[\]\\]/g, ""));
}

export function git(outer: Call): Listing | undefined {
  const global = parseOptions(outer, "-P -C= --no-pager --no-optional-locks --version", { wraps: true });
  if (global.has("--version") && global.operands.length === 0) return undefined;
  const cwd = global.values("-C").reduce((from, to) => outer.reach.locate(from, to), outer.cwd);
  requireOwnRepository(outer, cwd);

  const [first, second] = global.operands;
  const single = first ? fixed(first) : "";
  const pair = `${single} ${second?.choices ? "" : second?.text}`;
  const isPair = Object.hasOwn(GIT_OPTIONS, pair);
  const subcommand = isPair ? pair : single;
  const allowed = Object.hasOwn(GIT_OPTIONS, subcommand) ? GIT_OPTIONS[subcommand] : undefined;
  if (allowed === undefined) refuseOption(outer, single);

  const call = { ...outer, name: `git ${subcommand}`, cwd, args: global.operands.slice(isPair ? 2 : 1) };
  const options = parseOptions(call, allowed);
  if (READING_FORM[subcommand]?.(options) === false) {
    refuseOption(call, call.args.map(({ text }) => text).join(" "));
  }
  if (options.values("--format", "--pretty", "--sort").some((format) => /%[-+ ]?G|signature/.test(format))) {
    refuse("Showing a signature makes git run another program.");
  }

  const operands = subcommand === "grep" ? splitScript(options, options.values("-e")).files : options.operands;
  const paths = operands.flatMap(valuesOf);
  for (const path of [...paths, ...options.values("-L")]) {
    if (NAMES_ONLY.test(subcommand)) call.reach.locate(cwd, path);
    else checkOperand(call, path);
    if (options.has("--no-index")) call.reach.readTree(cwd, path, {});
  }

  const printsNames = subcommand === "ls-files" && options.given.every((name) => name === "-z");
  return printsNames && paths.every((path) => !/^[:/]|\.\./.test(path)) ? () => tracked(call, paths) : undefined;
}

/** At least the files that `git ls-files` lists. */
function tracked({ reach, cwd }: Call, pathspecs: string[]): string[] {
  const endings = pathspecs.map((spec) => /\*(\.\w+)$/.exec(spec)?.[1] ?? "");
  const starts = pathspecs.map((spec) => /^(?:\.\/)?([\w-]*)/.exec(spec)?.[1] ?? "");
  const isNamed = (path: string): boolean =>
    pathspecs.length === 0 ||
    pathspecs.some((_, at) => path.startsWith(starts[at] ?? "") && path.endsWith(endings[at] ?? ""));
  return [...reach.below(cwd, ".", { skips: ({ name }) => name === ".git" })]
    .filter(({ kind }) => kind !== "folder")
    .map(({ path }) => path.slice(2))
    .filter(isNamed);
}
