import { basename } from "node:path";
import { failureLine } from "./failure-lines.ts";
import type { ShellResult } from "./shell.ts";
import { readSummaries, sumCounts, type TestCounts } from "./test-report.ts";

/** Only `passed` is a yes, and only `failed` a no. */
export type TestOutcome = "passed" | "failed" | "timed out" | "no test ran" | "did not start";

/** What kept a test command from starting. */
export interface StartFailure {
  kind: "task" | "runner" | "script" | "program" | "not executable";
  /** Of the runner, script or program. For a task, the task runner's own words. */
  name: string;
  /** As in "pytest is not installed". */
  cause: string;
}

/** What one run of a test command showed. */
export interface TestRun extends ShellResult {
  outcome: TestOutcome;
  /** Null unless the outcome is `did not start`. */
  startFailure: StartFailure | null;
  /** The output tells of a syntax, import or compile error. */
  failedToLoad: boolean;
  counts: TestCounts | null;
  /** The line that shows a failure which neither the exit code nor a count does. */
  hiddenFailure: string | null;
}

const SHOWN_LINES = 12;
const SHOWN_CHARACTERS = 2000;
export const ERROR_LENGTH = 200;

function anyOf(...patterns: RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join("|"), "gm");
}

const NO_TASK = anyOf(
  /Missing script:.*|ERR_PNPM_NO_SCRIPT.*|Could not read package\.json/,
  /Script not found "[^"\n]+"|Command "[^"\n]+" not found|Couldn't find a script named.*|Task not found: .*/,
  /could not determine executable to run|npx canceled due to missing packages/,
  /No rule to make target [`'][^'\n]+'\.|No targets specified and no makefile found/,
  /does not contain recipe.*|No justfile found|Task ["'][^"'\n]+["'] (?:does not exist|not found in)/,
  /Don't know how to build task '[^'\n]+'|The task "[^"\n]+" could not be found|Command "[^"\n]+" is not defined/,
  /could not find `Cargo\.toml`|no such command: `[^`\n]+`|no test target named `[^`\n]+`|go\.mod file not found/,
  /file or directory not found: .*|^Could not find '.*|error: unrecognized arguments: --cov.*/,
);
/** An interpreter's word for the file that it was told to run. The first group that matched is that file. */
const NO_SCRIPT = anyOf(
  /can't open file '([^'\n]+)'|sh: \d+: (?:cannot|Can't) open ([^:\n]+)/,
  /Cannot find module '([^'\n]+)'\n(?: +at .*\n)+ +code: 'MODULE_NOT_FOUND',\n +requireStack: \[\]/,
  /^error: Module not found "([^"\n]+)"|Could not open input file: (.+)|Can't open perl script "([^"\n]+)"/,
  /No such file or directory -- (.+) \(LoadError\)|^stat (\S+\.go): no such file/,
  /No rule to make target [`']([^'\n]+)', needed by|python[\d.]*: No module named ([\w.]+)$/,
);
const NO_MODULE = /(?:No module named|Cannot find (?:module|package)) ['"]?([^'"\s:]+)/g;
const RUNNER = /^(pytest|nose2?|tox|nox|coverage|mypy|ruff|jest|vitest|mocha|ava|tap|tsx|ts-node)$/;
const NO_PROGRAM =
  /^(?:\S*(?:sh|make(?:\[\d+\])?|env)|\S+: (?:line )?\d+): (?:(?:line )?\d+: )?(?:exec: )?['‘]?([^:\n]+?)['’]?: (?:(?:command )?not found|No such file or directory|Permission denied|cannot execute.*)$/gim;

const NOT_LOADED = anyOf(
  /\b(Syntax|Indentation|Tab|Import|ModuleNotFound|Load|Parse)Error\b|\b[Ss]yntax error\b|ERROR collecting/,
  /Cannot find (module|package)|ERR_(MODULE_NOT_FOUND|REQUIRE_ESM|UNKNOWN_FILE_EXTENSION)|Failed to (resolve import|load url)/,
  /(require|describe|it|test|expect|assert) is not defined|does not provide an export|Export named .* not found|suite failed to run/,
  /error TS\d+|\[(build|setup) failed\]|could not compile|COMPILATION ERROR|Compilation failed|error CS\d+|cannot find symbol/,
);

/** How systems say that something is out of reach. */
export const OUT_OF_REACH =
  /No such file|ENOENT|Permission denied|EACCES|not permitted|EPERM|Read-only file|EROFS|Connection refused|ECONNREFUSED|unreachable|No module named|Cannot find module|KeyError|unbound variable/i;

/** Lines that say what went wrong, the most telling kind first. */
const ERRORS = [
  /^(?:E +|# )?[\w.]*(?:Error|Exception)\b(?: \[\w+\])?: .+|\berror(?:\[\w+\]| TS\d+)?: (?!\|)|\bundefined reference|^\S+\.go:\d+(?::\d+)?: |^panic: |^assertion\b.*failed|:FAIL:/,
  /^(?:not ok|FAIL(?:ED)?|--- FAIL|[✖✗×●]) |panicked at|\b(?:not found|No such file|Segmentation fault)\b/,
  /error|fail|expected/i,
];

/** The first line of the output that names a fault, or else its last. */
export function firstError(output: string): string {
  const lines = output
    .split("\n")
    .map((line) => line.slice(0, 10 * ERROR_LENGTH).trim())
    .filter((line) => /\p{L}/u.test(line));
  const error = ERRORS.values()
    .map((kind) => lines.find((line) => kind.test(line)))
    .find(Boolean);
  return (error ?? lines.at(-1) ?? "").replace(/^(E +|# )/, "").slice(0, ERROR_LENGTH);
}

/** A line without what differs from run to run: folders, addresses, times, counts and their plurals. */
export function steady(line: string): string {
  return line
    .replace(/(?<![^\s'"(=])[^\s'"(=]*\/|0x[\da-f]+|[\d.,]*\d ?[nµm]?s\b|\d+|s\b/g, "")
    .replace(/\W+/g, " ")
    .trim();
}

function namesIn(output: string, pattern: RegExp): string[] {
  return [...output.matchAll(pattern)].map((match) => match.slice(1).find(Boolean) ?? match[0]);
}

/** The modules and packages that an interpreter could not import. */
export function missingModules(output: string): string[] {
  return namesIn(output, NO_MODULE);
}

/** The programs that a shell or make could not start, in the order tried. */
function missingPrograms(output: string): string[] {
  return namesIn(output, NO_PROGRAM);
}

function missingRunner(missing: string[]): StartFailure | null {
  const name = missing.find((one) => RUNNER.test(one));
  return name ? { kind: "runner", name, cause: `${name} is not installed` } : null;
}

function startFailureOf({ code, output }: ShellResult): StartFailure | null {
  // A pipe or `|| true` inside a script can hide any of these behind exit 0.
  const runner = missingRunner([...missingModules(output), ...(code === 0 ? missingPrograms(output) : [])]);
  if (runner) return runner;
  const [task] = namesIn(output, NO_TASK);
  if (task) return { kind: "task", name: task, cause: task.replace(/\.$/, "") };
  const [script] = namesIn(output, NO_SCRIPT);
  if (script) return { kind: "script", name: script, cause: `${basename(script)} does not exist` };

  const program = missingPrograms(output).at(-1);
  const isCause = code === 0 ? program : code === 126 || code === 127 || /\bError 12[67]$/m.test(output);
  if (!isCause) return null;
  const name = program ?? "a program";
  return code === 126
    ? { kind: "not executable", name, cause: `${name} is not executable` }
    : { kind: "program", name, cause: `${name} was not found` };
}

export function readTestRun(result: ShellResult): TestRun {
  const summaries = readSummaries(result.output);
  const counts = summaries.length > 0 ? sumCounts(summaries) : null;
  const failedToLoad = result.output.search(NOT_LOADED) >= 0;
  const run = { ...result, counts, failedToLoad, startFailure: null, hiddenFailure: null };
  if (result.timedOut) return { ...run, outcome: "timed out" };
  // Before the exit code, because a pipe or `|| true` can hide a failure behind 0.
  if (counts && counts.failed > 0) return { ...run, outcome: "failed" };
  const startFailure = result.code === 0 && counts ? null : startFailureOf(result);
  if (startFailure) return { ...run, startFailure, outcome: "did not start" };
  if (result.code === 0) {
    const texts = summaries.map(({ text }) => text);
    const hiddenFailure = failureLine(result.output, texts)?.slice(0, ERROR_LENGTH);
    if (hiddenFailure) return { ...run, hiddenFailure, outcome: "failed" };
    return { ...run, outcome: counts?.passed === 0 ? "no test ran" : "passed" };
  }
  // Some runners, such as pytest, fail when they find no test.
  return { ...run, outcome: counts?.passed === 0 && !failedToLoad ? "no test ran" : "failed" };
}

/** As in "failed: 3 passed, 1 failed". */
export function describeRun(run: TestRun): string {
  return run.outcome === "passed" || run.outcome === "failed" ? `${run.outcome}: ${countsOf(run)}` : run.outcome;
}

export function countsOf({ counts, code, hiddenFailure }: TestRun): string {
  if (hiddenFailure) return `exit 0, but the output has "${hiddenFailure}"`;
  if (!counts) return `exit ${code}, with no count of tests`;
  return `${counts.passed} passed, ${counts.failed} failed${counts.skipped > 0 ? `, ${counts.skipped} skipped` : ""}`;
}

/** The end of a run's output, for a message. */
export function lastLines({ output }: ShellResult): string {
  return output.trimEnd().split("\n").slice(-SHOWN_LINES).join("\n").slice(-SHOWN_CHARACTERS);
}
