import { existsSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { listTree, withEntries } from "../../repo/entries.ts";
import { shellWords } from "../../system/shell-words.ts";
import { isLockfile } from "../../workspace/lockfile.ts";
import { missingModules, type TestRun } from "../../workspace/test-outcome.ts";
import type { Copy } from "../../workspace/tests.ts";
import type { RaceConfig } from "../race-config.ts";
import type { Files } from "./command-files.ts";
import { matcher } from "./protect.ts";

/** A package that a patch needs, and the copy lacks. */
export interface MissingDependency {
  /** The patch lists it in a manifest, so that it is no slip of the builder's. */
  declared: boolean;
  /** For `--setup`. */
  install: string;
}

/** A manifest, the lockfile beside it that names the installer, and the command. The first that fits is taken. */
const INSTALLERS: [RegExp, string, string][] = [
  [/^package\.json$/, "pnpm-lock.yaml", "pnpm install --no-frozen-lockfile"],
  [/^package\.json$/, "yarn.lock", "yarn install"],
  [/^package\.json$/, "bun.lock", "bun install"],
  [/^package\.json$/, "", "npm install"],
  [/^pyproject\.toml$/, "uv.lock", "uv sync"],
  [/^pyproject\.toml$/, "poetry.lock", "poetry lock && poetry install"],
  [/^requirements.*\.txt$/, "", "PYTHON -m pip install -r FILE"],
  [/^(pyproject\.toml|setup\.(cfg|py))$/, "", "PYTHON -m pip install -e ."],
  [/^Pipfile$/, "", "pipenv install --dev"],
  [/^go\.mod$/, "", "go mod tidy"],
  [/^Cargo\.toml$/, "", "cargo fetch"],
  [/^Gemfile$/, "", "bundle install"],
  [/^composer\.json$/, "", "composer update"],
];
/** How tools that fetch for themselves say that they could not. */
const NOT_FETCHED =
  /no matching package named|failed to (get|download) `|no required module provides|missing go\.sum entry|go: downloading |Could not find gem/;

const listsDependencies = (path: string): boolean => INSTALLERS.some(([name]) => name.test(basename(path)));

function installCommand(
  manifests: string[],
  { repo, subfolder, dependencies }: RaceConfig,
  { paths }: Files,
): string | undefined {
  const venv = dependencies.find((folder) => existsSync(join(repo.root, folder, "pyvenv.cfg")));
  for (const path of manifests) {
    const [name, folder] = [basename(path), dirname(path)];
    const [, , command] =
      INSTALLERS.find(
        ([manifest, lock]) => manifest.test(name) && (!lock || paths.has(join(folder, lock)) || paths.has(lock)),
      ) ?? [];
    const there = relative(`/${subfolder}`, join("/", folder));
    if (!command) continue;
    const python = venv ? join(relative(join("/", folder), `/${venv}`), "bin/python") : "python3";
    const filled = command.replace(/FILE|PYTHON/g, (word) => shellWords([word === "FILE" ? name : python]));
    return (there && `cd ${shellWords([`./${there}`])} && `) + filled;
  }
  return undefined;
}

/** Whether this names a package, and not a module of the project's own. */
function isPackage(module: string, { paths }: Files): boolean {
  const [top = ""] = module.split(/[./]/);
  return top !== "" && ![...paths].some((path) => path.replace(/\.py$/, "").split("/").includes(top));
}

/** Whether the run of a patch that edits `edited` failed for want of a package. */
export function missingDependency(
  run: TestRun,
  before: TestRun,
  edited: string[],
  config: RaceConfig,
  files: Files,
): MissingDependency | null {
  const modules = new Set(missingModules(run.output)).difference(new Set(missingModules(before.output)));
  if (![...modules].some((name) => isPackage(name, files)) && !NOT_FETCHED.test(run.output)) return null;
  const own = installCommand(edited, config, files);
  return { declared: own !== undefined, install: own ?? "COMMAND THAT INSTALLS IT" };
}

/** A package that the untouched code could not import, though a manifest lists it. */
export function uninstalledPackage({ output }: TestRun, files: Files): string | undefined {
  const manifests = [...files.paths].filter(listsDependencies);
  return missingModules(output).find((module) => {
    if (/^[^@].*[./]|^@.*\/.*\//.test(module) || !isPackage(module, files)) return false;
    const name = module.split(/[-_]/).map(RegExp.escape).join("[-_]");
    const ownName = new RegExp(`name"? *[=:] *["']?${name}["']?,?\\s`, "i");
    const inJson = new RegExp(`ependencies"\\s*:\\s*\\{[^}]*"${name}"\\s*:`);
    const inList = new RegExp(`(^\\s*|["'])${name}(\\s*[<>=~!;[]|["']|\\s*$)`, "im");
    return manifests.some(
      (path) => (path.endsWith(".json") ? inJson : inList).test(files.read(path)) && !ownName.test(files.read(path)),
    );
  });
}

/** `tree` with its lockfiles as the installer left them in `copy`, where it passed. A stale one may not install. */
export async function withLockfiles(
  { repo, protect, setup }: RaceConfig,
  copy: Copy,
  tree: string,
  edited: string[],
): Promise<string> {
  // `go mod tidy` needs no more than a new import.
  if (!edited.some((path) => listsDependencies(path) || (setup && path.endsWith(".go")))) return tree;
  const [given, left] = await Promise.all([listTree(repo.own, tree), listTree(repo.own, await copy.capture())]);
  const paths = new Set(given.map(({ path }) => path));
  const isProtected = matcher(protect);
  // A project that keeps no lockfile is given none, but Go cannot build without its own.
  const isKept = (path: string): boolean => paths.has(path.replace(/(?<=^|\/)go\.sum$/, "go.mod"));
  const lockfiles = left.filter(
    ({ path, mode }) =>
      mode === "100644" && (isLockfile(path) || basename(path) === "go.mod") && isKept(path) && !isProtected(path),
  );
  return withEntries(repo, tree, lockfiles);
}
