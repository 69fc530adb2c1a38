import { type Arg, type Call, type Listing, locateAll, type Rule, readAll, valuesOf } from "../call.ts";
import { type Options, parseOptions, splitScript } from "../options.ts";
import type { Entry } from "../reach.ts";
import { type Descent, wildcard } from "../reach.ts";

const SHARED = `-ABCem= --regexp= --after-context= --before-context= --max-count= --line-number --ignore-case --count
  --word-regexp --line-regexp --invert-match --fixed-strings --files-with-matches --files-without-match --quiet
  --only-matching --with-filename --no-filename --text --null --no-messages --line-buffered`;

const GREP = `${SHARED} -# -abcEFGhHiIlLnoPqrRsvwxzZ --recursive --extended-regexp --perl-regexp --color? --colour?
  --context? --include= --exclude= --exclude-dir= --binary-files=`;

const RG = `${SHARED} -0abcFHiIlLnNopPqsSuUvwx. -gtTMrdj= --glob= --iglob= --type= --type-not= --context= --color=
  --files --hidden --no-ignore --no-ignore-vcs --follow --smart-case --case-sensitive --multiline --multiline-dotall
  --pcre2 --heading --no-heading --no-line-number --column --vimgrep --json --stats --count-matches --trim --sort=
  --max-columns= --max-depth= --max-filesize= --replace= --type-list`;

/** Options under which the output is a choice of the input's lines, or a list of names. */
const SELECTING = ["-v", "-E", "-F", "-i", "-e", "-w", "-x"];
const NAMING = ["-l", "--files-with-matches", "--files"];
const WITH_NAMING = [
  ...SELECTING,
  ...NAMING,
  "-r",
  "-R",
  "-n",
  "-0",
  "-Z",
  "--null",
  "--include",
  "-g",
  "--glob",
  "-t",
];

/** With no operand left, a recursive search reads its own folder. */
function startsOf(files: Arg[]): string[] {
  const mayBeNone = files.every(({ choices }) => choices?.includes(""));
  return [...files.flatMap(valuesOf), ...(mayBeNone ? ["."] : [])];
}

/** Skips the files that none of `patterns` names. */
function outside(patterns: string[]): (entry: Entry) => boolean {
  if (patterns.length === 0 || patterns.some((pattern) => /[/!]|\{.*\{/.test(pattern))) return () => false;
  const spelled = patterns.flatMap((pattern) => {
    const [braces, choices] = /\{([\w,]*)\}/.exec(pattern) ?? [];
    return braces && choices ? choices.split(",").map((choice) => pattern.replace(braces, choice)) : pattern;
  });
  const tests = spelled.map((pattern) => wildcard(pattern.replace(/\{.*\}/s, "*")));
  return ({ name, kind }) => kind === "file" && !tests.some((matches) => matches(name));
}

function outputOf(call: Call, options: Options, files: Arg[], descent: Descent): Listing | undefined {
  const only = (names: string[]): boolean => options.given.every((name) => names.includes(name));
  if (files.length === 0 && only(SELECTING)) return call.name === "rg" ? undefined : call.input;
  if (!options.has(...NAMING) || !only(WITH_NAMING)) return undefined;
  return () =>
    startsOf(files).flatMap((start) => {
      const below = [...call.reach.below(call.cwd, start, descent)].filter(({ kind }) => kind !== "folder");
      // A search that was given no folder prints no `./`.
      return [start, ...below.map(({ path }) => (files.length > 0 ? path : path.slice(2)))];
    });
}

function grep(call: Call): Listing | undefined {
  const options = parseOptions(call, GREP);
  const { files } = splitScript(options, options.values("-e", "--regexp"));
  // An `--exclude` before `--include` brings the other files back in.
  const isLeftOut = outside(options.has("--exclude") ? [] : options.values("--include"));
  const folders = options.values("--exclude-dir");
  const names = options.values("--exclude");
  const descent: Descent = {
    followsLinks: options.has("-R"),
    skips: (entry) =>
      entry.kind === "folder"
        ? folders.includes(entry.name)
        : isLeftOut(entry) || (!options.has("--include") && names.includes(entry.name)),
  };
  if (!options.has("-r", "-R", "--recursive")) readAll(call, files);
  else for (const start of startsOf(files)) call.reach.readTree(call.cwd, start, descent);
  return outputOf(call, options, files, descent);
}

function rg(call: Call): Listing | undefined {
  const options = parseOptions(call, RG);
  const listsOnly = options.has("--files");
  const files = listsOnly ? options.operands : splitScript(options, options.values("-e", "--regexp")).files;
  const globs = options.values("-g", "--glob", "--iglob").filter((glob) => !glob.startsWith("!"));
  // A glob, and the shell type, match hidden files too.
  const seesHidden =
    options.has("-.", "-u", "--hidden") ||
    globs.length > 0 ||
    options.values("-t", "--type").some((type) => /sh$|^all$/.test(type));
  const isLeftOut = outside(globs);
  const descent: Descent = {
    followsLinks: options.has("-L", "--follow"),
    skips: (entry) => (!seesHidden && entry.name.startsWith(".")) || isLeftOut(entry),
  };
  if (listsOnly && !descent.followsLinks) locateAll(call, files);
  else for (const start of startsOf(files)) call.reach.readTree(call.cwd, start, descent);
  return outputOf(call, options, files, descent);
}

export const SEARCH_RULES: Record<string, Rule> = { grep, egrep: grep, fgrep: grep, rg };
