import { basename, dirname, join } from "node:path";
import { isTestFile } from "../../workspace/test-files.ts";
import { scriptsOf } from "./manifest.ts";

/** The untouched code. `read` gives "" for what is missing or is no text. */
export interface Files {
  paths: Set<string>;
  read(path: string): string;
}

/** What commands lead to, as paths from the top of the repository. */
export interface CommandFiles {
  /** Every word, as a path. Most name nothing. */
  named: Set<string>;
  /** Those that surely judge, and are not judged. An edit to any other is for the reviewer to weigh. */
  checks: Set<string>;
  /** Names of package scripts. */
  scripts: Set<string>;
}

const CHECK_NAME =
  /(^|[._-])(run)?(check|test|spec|verify|assert|lint|fitness|holdout|hidden|smoke|grade|ci)s?([._-]|$)/i;
const SCRIPT = /^[^.]+$|\.(sh|bash|[cm]?[jt]s|py|rb|pl|php|lua)$/;
const EXPECTED_OUTPUT = /(^|[/._-])(expected|golden|wanted)([/._-]|$)/i;
const SOURCE = /(^|\/)(src|lib|app|pkg|cmd|dist|build)\/|(^|\/)(app|main|cli|index|server)(\.\w+)?$/;
/** A command that is one script and nothing else. */
const SOLE_SCRIPT = /^\s*(?:(?:(?:ba)?sh|node|bun|python3?|ruby|perl|php) (?:-\w+ )*|(?=\S*\/))([\w./-]+)\s*$/;
/** For each program, the files that hold its tasks. */
const TASK_FILES: [RegExp, string[]][] = [
  [/^(npm|pnpm|yarn|bun|turbo|npm-run-all|run-[sp])$/, ["package.json"]],
  [/^(g?make|MAKE)$/, ["GNUmakefile", "makefile", "Makefile"]],
  [/^just$/, ["justfile", "Justfile", ".justfile"]],
];

export function looksLikeCheck(path: string): boolean {
  const name = basename(path);
  return isTestFile(path) || (CHECK_NAME.test(name) && SCRIPT.test(name) && !SOURCE.test(path));
}

/** A Makefile's targets and variables, each with its text. */
function entriesOf(makefile: string): [string, string][] {
  const entries = makefile.matchAll(/^([\w./-]+) *[:?+]?[:=](.*(?:\r?\n[\t ].*)*)/gm);
  return [...entries].map(([, name = "", text = ""]) => [name, text]);
}

/** Follows the words of command lines, run in `cwd`, through package scripts, make targets and shell scripts. */
export function commandFiles(commands: string[], cwd: string, files: Files): CommandFiles {
  const found: CommandFiles = { named: new Set(), checks: new Set(), scripts: new Set() };
  const seen = new Set<string>();

  function followTasks(file: string, words: string[]): void {
    const isPackage = basename(file) === "package.json";
    const tasks = isPackage ? Object.entries(scriptsOf(files.read(file))) : entriesOf(files.read(file));
    if (!isPackage) found.checks.add(file);
    const called = tasks.filter(([name]) =>
      words.some((word) => new Bun.Glob(word).match(name) || name === `pre${word}` || name === `post${word}`),
    );
    for (const [name, text] of called.length > 0 || isPackage ? called : tasks.slice(0, 1)) {
      if (isPackage) found.scripts.add(name);
      if (!isPackage && !seen.has(`${file}:${name}`)) {
        seen.add(`${file}:${name}`);
        const needed = wordsOf(text).filter((word) => tasks.some(([other]) => other === word));
        if (needed.length > 0) followTasks(file, needed);
      }
      follow(text, [dirname(file)], false);
    }
  }

  /** Whether the text leads to a check. */
  function follow(text: string, from: string[], inScript: boolean): boolean {
    const key = [...from, text].join("\0");
    if (seen.has(key)) return false;
    seen.add(key);
    const words = wordsOf(text);
    const entered = words.filter((_, at) => /^(cd|-C|--prefix|--cwd)$/.test(words[at - 1] ?? ""));
    const folders = [...new Set([...from, ...entered.map((word) => join(from[0] ?? ".", word))])];
    const locate = (word: string): string[] => folders.map((folder) => join(folder, word).replace(/\/$/, ""));
    for (const [program, names] of TASK_FILES) {
      if (!words.some((word) => program.test(word))) continue;
      for (const file of names.flatMap(locate)) followTasks(file, words);
    }

    const alone = inScript ? [] : text.split(/&&|[;\n]/).flatMap((step) => SOLE_SCRIPT.exec(step)?.[1] ?? []);
    let leadsToCheck = false;
    for (const word of words) {
      for (const path of locate(word)) {
        found.named.add(path);
        if (!files.paths.has(path)) continue;
        const script = files.read(path);
        const isShell = /\.(sh|bash)$/.test(path) || /^#!.*\b(ba|da|z)?sh\b/.test(script);
        const callsCheck = isShell && follow(script, [...new Set([...folders, dirname(path)])], true);
        const isCheck = !SOURCE.test(word) && (callsCheck || alone.includes(word));
        if (isCheck || isTestFile(path) || looksLikeCheck(word) || EXPECTED_OUTPUT.test(path)) found.checks.add(path);
        leadsToCheck ||= found.checks.has(path);
      }
    }
    return leadsToCheck;
  }

  for (const command of commands) follow(command, [cwd || "."], false);
  return found;
}

/** Without comments, and without a variable that stands for the folder. */
function wordsOf(text: string): string[] {
  const words = text.replace(/(^|\s)#.*/g, "").split(/[\s"'`=;&|()<>@]+|::/);
  return words.map((word) => word.replace(/^\$\{?\w+\}?\//, "")).filter(Boolean);
}
