import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import type { FileChange } from "../../repo/change.ts";
import { shellWords } from "../../system/shell-words.ts";
import { sum } from "../../system/sum.ts";
import { textIn } from "../../workspace/folder-state.ts";
import { runTests, type TestFolder } from "../../workspace/tests.ts";
import { LINTERS, type Linter, type LintFinding } from "./linters.ts";
import { linesGained, NOT_CODE, scoredFiles } from "./measure.ts";

export interface AddedLint {
  added: number;
  /** Those that gave a report. */
  linters: string[];
  /** Those that crashed or ran out of time. */
  broken: string[];
}

/** One linter, on the files that one of its configs governs. */
interface Job {
  linter: Linter;
  /** Absolute, or from the top of a copy. */
  program: string;
  folder: string;
  files: FileChange[];
}

const SUPPRESSION =
  /(\/\/|\/\*|#|<!--)\s*(eslint-disable|biome-ignore|@ts-(ignore|nocheck|expect-error)|((ruff|flake8):\s*)?noqa|(type|pyright):\s*ignore|pylint:\s*disable|shellcheck\s+disable|nolint|rubocop:disable)|#!?\[allow\(|@SuppressWarnings/i;
const PROGRAM_FOLDERS = ["node_modules/.bin", ".venv/bin", "venv/bin"];

const isFile = (path: string): boolean => existsSync(path) && statSync(path).isFile();

/** The folders that hold `path`, the nearest first and `.` last. */
function foldersAbove(path: string): string[] {
  const folder = dirname(path);
  return folder === "." ? [folder] : [folder, ...foldersAbove(folder)];
}

function isSetUp({ configs, mentions }: Linter, dir: string, folder: string): boolean {
  return (
    configs.some((name) => isFile(join(dir, folder, name))) ||
    Object.entries(mentions).some(([name, rule]) => rule.test(textIn(dir, join(folder, name))))
  );
}

/** The base says which linters run, so that a patch cannot remove one. */
function jobsOf(linter: Linter, { repo, dir: baseDir }: TestFolder, files: FileChange[]): Job[] {
  const read = files.filter(({ path, newOid, mode }) => newOid && mode.startsWith("100") && linter.reads.test(path));
  const folders = new Set(read.flatMap(({ path }) => foldersAbove(path)));
  const setUp = new Set([...folders].filter((folder) => isSetUp(linter, baseDir, folder)));
  const groups = Map.groupBy(read, ({ path }) => foldersAbove(path).find((folder) => setUp.has(folder)));
  return [...groups].flatMap(([folder, files]) => {
    if (folder === undefined) return [];
    const own = foldersAbove(join(folder, linter.name)).flatMap((up) =>
      PROGRAM_FOLDERS.map((programs) => join(up, programs, linter.name)),
    );
    const program =
      own.find((path) => isFile(join(baseDir, path))) ?? Bun.which(linter.name, { PATH: repo.machine.env.PATH ?? "" });
    return program ? [{ linter, program, folder, files }] : [];
  });
}

/** Paths are from the top of the copy. A linter loads the project's code, so it is confined. Throws if it gives no report. */
async function lint(job: Job, copy: TestFolder, paths: string[]): Promise<LintFinding[]> {
  if (paths.length === 0) return [];
  const root = copy.seenAt;
  const cwd = join(root, job.folder);
  const argv = [
    resolve(root, job.program),
    ...job.linter.args,
    ...paths.map((path) => `./${relative(job.folder, path)}`),
  ];
  const there = { ...copy, setup: { ...copy.setup, subfolder: job.folder } };
  const { code, output } = await runTests(there, `${shellWords(argv)} 2>/dev/null`);
  const findings = job.linter.parse(output);
  if (code > 1 || (code === 1 && findings.length === 0)) throw new Error(`${job.linter.name} exited with ${code}`);
  return findings.map(({ path, rule }) => ({ path: relative(root, resolve(cwd, path)), rule }));
}

/** Compared by file and rule, since a patch moves lines and messages quote them. */
async function countAdded(job: Job, base: TestFolder, patched: TestFolder): Promise<number> {
  const formerPaths = new Map(job.files.map(({ path, oldPath, oldOid }) => [path, oldOid && (oldPath ?? path)]));
  const after = await lint(job, patched, [...formerPaths.keys()]);
  const flagged = new Set(after.flatMap(({ path }) => formerPaths.get(path) ?? []));
  const before = Map.groupBy(await lint(job, base, [...flagged]), ({ path, rule }) => `${rule} ${path}`);
  return after.filter(({ path, rule }) => !before.get(`${rule} ${formerPaths.get(path) ?? path}`)?.pop()).length;
}

/** Silencing a linter costs what a finding does: for each such comment, and each of its configs that was changed. */
function countSilenced(files: FileChange[], jobs: Job[]): number {
  const configs = new Set(jobs.flatMap(({ linter }) => linter.configs));
  const comments = sum(
    files.filter(({ path }) => !NOT_CODE.test(path)).map((file) => linesGained(file, (line) => SUPPRESSION.test(line))),
  );
  return comments + files.filter(({ path }) => configs.has(basename(path))).length;
}

/** What a patch adds, by the linters that the project has both set up and installed. Nothing is ever downloaded. */
export async function addedLint(base: TestFolder, patched: TestFolder, files: FileChange[]): Promise<AddedLint> {
  const scored = scoredFiles(files);
  const jobs = LINTERS.flatMap((linter) => jobsOf(linter, base, scored));
  const counts = await Promise.allSettled(jobs.map((job) => countAdded(job, base, patched)));
  base.repo.machine.signal.throwIfAborted();
  const named = (status: string): string[] => [
    ...new Set(jobs.filter((_, at) => counts[at]?.status === status).map(({ linter }) => linter.name)),
  ];
  const found = sum(counts.map((count) => (count.status === "fulfilled" ? count.value : 0)));
  return { added: found + countSilenced(scored, jobs), linters: named("fulfilled"), broken: named("rejected") };
}
