import { basename, dirname, join, relative } from "node:path";
import { isTestFile } from "../../workspace/test-files.ts";
import { scriptsOf } from "./manifest.ts";
import { recipesOf, type Step, stepsOf } from "./steps.ts";

/** The untouched code. `read` gives "" for what is missing or is no text. */
export interface Files {
  paths: Set<string>;
  read(path: string): string;
}

/** What commands lead to, as paths from the top of the repository. A path need not exist. */
export interface Calls {
  /** Scripts, configuration and expected output: the side that judges. */
  checks: Set<string>;
  /** Those of the checks that are run as programs. */
  programs: Set<string>;
  /** Programs that a check runs in order to judge them. */
  underTest: Set<string>;
  /** Names of package scripts, perhaps with `*`. */
  scripts: Set<string>;
}

interface Place {
  cwd: string;
  /** Within a shell script, which is likelier than a command line to run the program under test. */
  inScript: boolean;
}

const WRAPPER = /^(env|exec|time|timeout|nice|command|npx|bunx|pnpx|cross-env|dotenv|xvfb-run|c8|nyc)$/;
const WRAPPER_PAIR = /^((uv|poetry|pipenv|pdm|hatch|coverage|deno|go) run|(bundle|npm|pnpm|yarn) exec)$/;
const SHELL = /^((ba|da|z|k)?sh|source|\.)$/;
const INTERPRETER = /^(node|bun|tsx|ts-node|python[\d.]*|pypy3?|ruby|perl|php|lua|Rscript|elixir)$/;
const SCRIPT_RUNNER = /^(npm|pnpm|yarn|bun|turbo|nx|lerna|npm-run-all|run-[sp]|concurrently)$/;
const MANY_PACKAGES =
  /^(-w|-ws|-r|-F|-C|--(workspaces?|recursive|filter|prefix|cwd|dir)(=.*)?|workspaces?|turbo|nx|lerna)$/;
const TAKES_VALUE = /^(-r|--require|--import|--loader|--preload|--env-file|-W|-X|-I|-o|-[a-z]+o)$/;
const CONFIG_FLAG =
  /^--(config(-file|uration)?|rcfile|project|require|import|loader|preload|setup|env-file|test-reporter)$/;
const CONFIG_FILE = /\.(jsonc?|ya?ml|toml|ini|cfg|xml|conf)$|config|rc(\.\w+)?$/;
const READS_ONLY = /^([ef]?grep|rg|test|\[|jq|yq|cat|wc|cp|rm|mkdir|ls|echo|printf|head|tail|sed|awk)$/;
const MAKEFILES = { make: ["GNUmakefile", "makefile", "Makefile"], just: ["justfile", "Justfile", ".justfile"] };

const CHECK_NAME =
  /(^|[._-])(run)?(check|test|spec|verify|assert|lint|fitness|holdout|hidden|smoke|grade|ci)s?([._-]|$)/i;
const EXPECTED_NAME = /(^|[/._-])(expected|golden|wanted)([/._-]|$)/i;
const TOOL_FOLDER = /(^|\/)(scripts?|\.?ci|tools|hack|\.github)\//;
const SOURCE = /(^|\/)(src|lib|app|pkg|cmd|dist|build)\/|(^|\/)(app|main|cli|index|server)(\.\w+)?$/;

export const looksLikeCheck = (path: string): boolean => isTestFile(path) || CHECK_NAME.test(basename(path));

function isCheck(path: string, { observed }: Step, hasArguments: boolean, { cwd, inScript }: Place): boolean {
  if (looksLikeCheck(path)) return true;
  if (observed) return false;
  return TOOL_FOLDER.test(path) || !(SOURCE.test(relative(cwd, path)) || (inScript && hasArguments));
}

function unwrapped(words: string[]): string[] {
  const skip = WRAPPER_PAIR.test(words.slice(0, 2).join(" ")) ? 2 : Number(WRAPPER.test(basename(words[0] ?? "")));
  if (skip === 0) return words;
  const start = words.findIndex((word, at) => at >= skip && !/^(-|\w+=|[\d.]+[smh]?$)/.test(word));
  if (start < 0) return [];
  return /^[\w-]+\.\w+$/.test(words[start] ?? "") ? ["node", ...words.slice(start)] : unwrapped(words.slice(start));
}

export function matchesScript(pattern: string, name: string): boolean {
  const rule = pattern.split(/\*+/).map(RegExp.escape).join(".*");
  return new RegExp(`^(pre|post)?${rule}$`).test(name);
}

/** Follows command lines, run in `cwd`, through package scripts, make targets and shell scripts. */
export function followCommands(commands: string[], cwd: string, files: Files): Calls {
  const calls: Calls = { checks: new Set(), programs: new Set(), underTest: new Set(), scripts: new Set() };
  const seen = new Set<string>();

  /** A leading `//` marks a path from the top of the repository; any other absolute path is outside it. */
  const locate = (word: string, from: string): string => {
    const path = word.startsWith("//") ? join(".", word) : join(from, word);
    return /^\/[^/]|^~|[$\n]/.test(word) || path.startsWith("..") ? "" : path.replace(/\/$/, "");
  };
  const nearest = (names: string[], from: string): string | undefined =>
    names.map((name) => join(from, name)).find((path) => files.paths.has(path)) ??
    (from === "." ? undefined : nearest(names, dirname(from)));

  function followText(text: string, start: Place, ownFolder = start.cwd): void {
    const key = [start.cwd, ownFolder, text].join("\0");
    if (seen.has(key) || seen.size > 2000) return;
    seen.add(key);
    // A `cd` may be in a subshell or be undone, so each folder that was entered stays a candidate.
    const folders = [start.cwd];
    for (const step of stepsOf(text, `//${ownFolder}`)) {
      const [program, target = ""] = step.words;
      const entered =
        /^(cd|pushd)$/.test(program ?? "") && locate(target === "/" ? "//" : target, folders.at(-1) ?? ".");
      if (entered) folders.push(entered);
      else for (const folder of new Set(folders)) followStep(step, { ...start, cwd: folder });
    }
  }

  function followStep(step: Step, place: Place): void {
    const [program = "", ...args] = unwrapped(step.words);
    const name = basename(program);
    noteNamedFiles(name, step, place);
    if (SCRIPT_RUNNER.test(name) || args.includes("--run")) followScripts([name, ...args], place);
    if (/^(g?make|just)$/.test(name)) followTargets(name === "just" ? "just" : "make", args, place);
    else if (name === "tox") followTox(place);
    else if (SHELL.test(name) || INTERPRETER.test(name)) followInterpreter(name, args, step, place);
    else if (program.includes("/")) followProgram(program, args, step, place);
  }

  function noteNamedFiles(program: string, { words, input }: Step, { cwd }: Place): void {
    const parts = words.flatMap((word) => (word.startsWith("--") ? word.split("=") : [word]));
    const paths = parts.map((word) => locate(word, cwd));
    const isSoleOperand = /^(diff|cmp)$/.test(program) && paths.filter((path) => files.paths.has(path)).length === 1;
    for (const [at, path] of paths.entries()) {
      const flag = parts[at - 1] ?? "";
      const isShortFlag = /^-[cpf]$/.test(flag) && CONFIG_FILE.test(path) && !READS_ONLY.test(program);
      const isConfig = CONFIG_FLAG.test(flag) || isShortFlag || (flag === "-r" && /^(node|mocha)$/.test(program));
      if (!files.paths.has(path)) continue;
      // A program that we know nothing of may be the runner of a check that it is given.
      if (
        /\.(sh|bash|[cm]?js|py|rb)$/.test(path) &&
        CHECK_NAME.test(basename(path)) &&
        !SOURCE.test(relative(cwd, path))
      ) {
        if (!READS_ONLY.test(program)) calls.checks.add(path);
      }
      if (isConfig || EXPECTED_NAME.test(path) || (isSoleOperand && !SOURCE.test(path))) calls.checks.add(path);
    }
    const fed = locate(input ?? "", cwd);
    if (files.paths.has(fed) && !READS_ONLY.test(program) && !SOURCE.test(fed)) calls.checks.add(fed);
  }

  function followScripts(words: string[], place: Place): void {
    if (words[0] === "bun" && words[1] === "test") return;
    const names = words
      .slice(1)
      .map((word) => word.replace(/^npm:|^(npm|pnpm|yarn) (run )?/, "").replace(/^t$/, "test"));
    const manifests = words.some((word) => MANY_PACKAGES.test(word))
      ? [...files.paths].filter((path) => basename(path) === "package.json")
      : [nearest(["package.json"], place.cwd) ?? ""];
    for (const name of names) calls.scripts.add(name);
    for (const manifest of manifests) {
      for (const [name, text] of Object.entries(scriptsOf(files.read(manifest)))) {
        if (names.some((called) => matchesScript(called, name)))
          followText(text, { cwd: dirname(manifest), inScript: false });
      }
    }
  }

  function followTargets(tool: keyof typeof MAKEFILES, args: string[], place: Place): void {
    const optionOf = (flag: RegExp): string | undefined => args.find((_, at) => flag.test(args[at - 1] ?? ""));
    const [folder, named] = [optionOf(/^(-C|--directory)$/), optionOf(/^(-f|--(just)?file)$/)];
    const cwd = locate(folder ?? ".", place.cwd);
    const main = named ? locate(named, cwd) : nearest(MAKEFILES[tool], cwd);
    const parts = new Set(main ? [main] : []);
    for (const part of parts) {
      for (const [, list = ""] of files.read(part).matchAll(/^(?:[-s]?include|import\??) +(.*)/gm)) {
        for (const word of list.match(/[^\s"']+/g) ?? []) parts.add(locate(word, cwd));
      }
    }
    for (const path of [...parts, ...MAKEFILES[tool].map((name) => join(cwd, name))]) calls.checks.add(path);
    const targets = args.filter((word) => !/^-|=|^\d+$/.test(word) && word !== folder && word !== named);
    const home = tool === "just" && main ? dirname(main) : cwd;
    for (const line of recipesOf([...parts].map(files.read).join("\n"), targets)) {
      followText(line, { cwd: home, inScript: false });
    }
  }

  function followTox({ cwd }: Place): void {
    const file = nearest(["tox.ini"], cwd) ?? "";
    for (const [, lines = ""] of files.read(file).matchAll(/^commands\w* *=(.*(?:\r?\n[ \t].*)*)/gm)) {
      const text = lines.replace(/\{toxinidir\}/g, ".").replace(/\{envpython\}/g, "python");
      followText(text.replace(/\{.*?\}/g, ""), { cwd: dirname(file), inScript: false });
    }
  }

  function followInterpreter(name: string, args: string[], step: Step, place: Place): void {
    const at = args.findIndex((word, at) => !/^(-|run$)/.test(word) && !TAKES_VALUE.test(args[at - 1] ?? ""));
    const [flag = "", operand, rest] = [args[at - 1], args[at], args.slice(at + 1)];
    if (operand === undefined) return;
    if (SHELL.test(name) && /^-[a-z]*c$/.test(flag)) followText(operand, place);
    else if (flag === "-m") {
      const path = locate(`${operand.replaceAll(".", "/")}.py`, place.cwd);
      if (files.paths.has(path) && looksLikeCheck(path)) calls.checks.add(path);
      else followStep({ ...step, words: [operand, ...rest] }, place);
    } else if (!/^(-[cpnlm]|--(check|eval|print))$/.test(flag) && (flag !== "-e" || SHELL.test(name))) {
      const isSourced = /^(source|\.)$/.test(name) && !TOOL_FOLDER.test(locate(operand, place.cwd));
      // A test script sources the shell library that it tests.
      followProgram(operand, rest, { ...step, observed: step.observed || isSourced }, place, SHELL.test(name));
    }
  }

  function followProgram(word: string, args: string[], step: Step, place: Place, isShell = false): void {
    const exact = locate(word, place.cwd);
    if (!exact) return;
    const path = [exact, `${exact}.js`].find((candidate) => files.paths.has(candidate)) ?? exact;
    const isKnown = files.paths.has(path) || looksLikeCheck(path);
    const hasArguments = args.some((arg) => !arg.startsWith("$")) || step.input !== undefined;
    if (!isKnown || !isCheck(path, step, hasArguments, place)) {
      calls.underTest.add(path);
      return;
    }
    calls.checks.add(path);
    calls.programs.add(path);
    const text = files.read(path);
    if (isShell || /\.(sh|bash)$/.test(path) || /^#!.*\b(ba|da|z|k)?sh\b/.test(text)) {
      followText(text, { cwd: place.cwd, inScript: true }, dirname(path));
    }
  }

  for (const command of commands) followText(command, { cwd: cwd || ".", inScript: false });
  return calls;
}
