import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve } from "node:path";
import { listTree } from "../repo/entries.ts";
import type { Repo } from "../repo/open.ts";
import type { Env } from "../system/environment.ts";
import { inheritable } from "../system/environment.ts";
import { memoized } from "../system/memoized.ts";
import { isInside } from "../system/paths.ts";
import { runProcess } from "../system/process.ts";
import { findIgnored, hasFile } from "./dependencies.ts";
import { LINK_MODE } from "./reader-tree.ts";
import { movedPath } from "./relocate.ts";
import { outside } from "./sandbox/grants.ts";

// A copy that is not mounted at the project's path has these lead back to the user's own files.

/** What CMake, Meson, Ninja and configure write, and a later build obeys. */
const BUILD_CACHE = /^(CMakeCache\.txt|CTestTestfile\.cmake|build\.ninja|meson-info\.json|config\.status|Makefile)$/;

function filesIn(path: string): string[] {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  if (stats?.isDirectory()) return readdirSync(path).flatMap((name) => filesIn(join(path, name)));
  return stats?.isFile() ? [path] : [];
}

/** The build caches in these ignored paths that name the user's folder, from the top of the repository. */
export async function cachesNamingProject(repo: Repo, ignored: string[]): Promise<string[]> {
  const dependencies = await findIgnored(repo, "dependencies");
  const namesProject = (file: string): boolean =>
    (readFileSync(file, "utf8").match(/(?<=[\s="':])\/[^\n"';]*/g) ?? []).some(
      (text) => text.replaceAll(/[\\$] /g, " ").includes(repo.root) || leadsToProject(repo, text),
    );
  return ignored
    .filter((entry) => !dependencies.includes(entry))
    .flatMap(
      (entry) =>
        filesIn(join(repo.root, entry)).find((file) => BUILD_CACHE.test(basename(file)) && namesProject(file)) ?? [],
    )
    .map((file) => relative(repo.root, file));
}

function leadsToProject({ root }: Repo, path: string): boolean {
  return movedPath(path, [{ from: root, to: root }]) !== undefined;
}

/** The links of `tree`, checked out in `dir`, that lead from there into the user's folder. */
export async function linksToProject(repo: Repo, tree: string, dir: string): Promise<string[]> {
  const links = (await listTree(repo.own, tree)).filter(({ mode }) => mode === LINK_MODE).map(({ path }) => path);
  return links.filter((path) => {
    const link = join(dir, path);
    if (!lstatSync(link, { throwIfNoEntry: false })?.isSymbolicLink()) return false;
    const target = resolve(dirname(link), readlinkSync(link));
    return !isInside(dir, target) && leadsToProject(repo, target);
  });
}

/** setuptools may install a finder with a table of packages, in place of a folder on the search path. */
const LIST_PYTHON_PATH = `
import sys
for name, module in list(sys.modules.items()):
    if name.startswith("__editable__"):
        sys.path += [path.rpartition("/")[0] for path in getattr(module, "MAPPING", {}).values()]
print("\\n".join(sys.path))`;

const editableFolders = memoized(async (repo: Repo): Promise<string[]> => {
  const { env, signal } = repo.machine;
  const python = Bun.which("python3", { PATH: env.PATH ?? "" });
  if (!python || !(await hasFile(repo, "pyproject.toml", "setup.py"))) return [];
  const [dependencies, { stdout }] = await Promise.all([
    findIgnored(repo, "dependencies"),
    runProcess([python, "-B", "-E", "-c", LIST_PYTHON_PATH], { cwd: repo.root, env: inheritable(env), signal }),
  ]);
  const folders = stdout
    .toString()
    .split("\n")
    .filter((path) => isAbsolute(path) && leadsToProject(repo, path));
  return outside(
    folders,
    dependencies.map((entry) => join(repo.root, entry)),
  );
});

/** An environment outside the project imports the user's own code. On PYTHONPATH, that can be pointed at the copy. */
export async function withEditableInstalls(repo: Repo, env: Env): Promise<Env> {
  const folders = await editableFolders(repo);
  return folders.length === 0
    ? env
    : { ...env, PYTHONPATH: [...(env.PYTHONPATH ? [env.PYTHONPATH] : []), ...folders].join(":") };
}
