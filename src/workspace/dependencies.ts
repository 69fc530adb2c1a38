import { constants, copyFileSync, existsSync, lstatSync, mkdirSync, realpathSync, statSync, utimesSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { records } from "../repo/git.ts";
import { SUBMODULE_MODE } from "../repo/objects.ts";
import type { Repo } from "../repo/open.ts";
import { inheritable } from "../system/environment.ts";
import { GodmodeError } from "../system/errors.ts";
import { memoized } from "../system/memoized.ts";
import { runProcess } from "../system/process.ts";
import { remove } from "../system/remove.ts";
import { isSecretFile } from "../system/secret-files.ts";
import { isFolder } from "./folder-state.ts";
import { copyLink, isWithin, type Move, relocateCopy } from "./relocate.ts";
import { outside, without } from "./sandbox/grants.ts";
import { isTestFile } from "./test-files.ts";

const DEPENDENCY_FOLDER =
  /(^|\/)(node_modules|bower_components|jspm_packages|\.?venv|__pypackages__|vendor(\/bundle)?|Pods|deps|\.yarn(\/(cache|unplugged))?)$/;
/** Yarn's Plug'n'Play has these in place of `node_modules`. */
const DEPENDENCY_FILE = /(^|\/)\.pnp\.(c?js|loader\.mjs|data\.json)$/;

/** godmode's own folders may lie in the project, and are no part of it. */
const ignoredIn = memoized(async (repo: Repo) => {
  const { state, cache } = repo.machine.paths;
  const own = [state, cache].filter(existsSync).map((folder) => realpathSync(folder));
  const paths = (await listIgnored(repo, "")).map((entry) => join(repo.root, entry));
  const inProject = own.filter((folder) => isWithin(folder, repo.root));
  return outside(without(paths, inProject), inProject).map((path) => relative(repo.root, path));
});

/** What git ignores in the user's tree, as paths from its top. `all` includes secrets, so it is never for an agent. */
export async function findIgnored(repo: Repo, which: "dependencies" | "all"): Promise<string[]> {
  const entries = await ignoredIn(repo);
  const wanted = new Set(entries.filter((entry) => which === "all" || isDependency(repo, entry)));
  const isCovered = (entry: string): boolean =>
    entry.includes("/") && (wanted.has(dirname(entry)) || isCovered(dirname(entry)));
  return [...wanted].filter((entry) => !isCovered(entry));
}

/** Secret files that are in a snapshot only because nothing ignores them yet. A new test's fixture is no secret. */
export const untrackedSecrets = memoized(async (repo: Repo): Promise<string[]> => {
  const untracked = records(await repo.user(["ls-files", "-z", "--others", "--exclude-standard"]));
  return untracked.filter((path) => isSecretFile(path) && !isTestFile(path));
});

/** Whether the user's tree has a file with one of these names, in any folder. */
export async function hasFile(repo: Repo, ...names: string[]): Promise<boolean> {
  const patterns = names.map((name) => `:(glob)**/${name}`);
  return (await repo.user(["ls-files", "--cached", "--others", "--exclude-standard", "--", ...patterns])).length > 0;
}

/** git does not look into submodules, so each is asked in turn. `prefix` is empty or ends in a slash. */
async function listIgnored(repo: Repo, prefix: string): Promise<string[]> {
  const list = (...flags: string[]): Promise<Buffer> =>
    repo.user(["ls-files", "-z", ...flags], { cwd: join(repo.root, prefix) });
  const [ignored, index] = await Promise.all([
    list("--others", "--ignored", "--exclude-standard", "--directory"),
    list("--stage"),
  ]);
  const submodules = records(index)
    .filter((record) => record.startsWith(SUBMODULE_MODE))
    .map((record) => `${prefix}${record.slice(record.indexOf("\t") + 1)}/`)
    .filter((folder) => existsSync(join(repo.root, folder, ".git")));
  const nested = await Promise.all(submodules.map((folder) => listIgnored(repo, folder)));
  return [...records(ignored).map((entry) => prefix + entry.replace(/\/$/, "")), ...nested.flat()];
}

function isDependency(repo: Repo, entry: string): boolean {
  const path = join(repo.root, entry);
  if (!existsSync(path)) return false;
  if (!statSync(path).isDirectory()) return DEPENDENCY_FILE.test(entry);
  return DEPENDENCY_FOLDER.test(entry) || existsSync(join(path, "pyvenv.cfg"));
}

/** Copies entries of the user's tree into a worktree, and points what led back there at it. Commands see it at `seenAt`. */
export async function copyIgnored(repo: Repo, entries: string[], dir: string, seenAt = dir): Promise<void> {
  const home: Move[] = [{ from: repo.root, to: dir }];
  // A linked worktree often borrows the main one's dependencies, whose links lead to the main one's code.
  if (repo.mainRoot !== repo.root) home.push({ from: repo.mainRoot, to: dir });
  if (entries.length === 0 || !isFolder(dir)) return;
  const ownFolder = realpathSync(dir);

  for (const entry of entries) {
    const [path, target] = [join(repo.root, entry), join(dir, entry)];
    if (!lstatSync(path, { throwIfNoEntry: false }) || !makeRoom(dir, entry)) continue;
    const source = isDependency(repo, entry) ? realpathSync(path) : path;
    if (isWithin(ownFolder, source)) continue;
    const moves = [{ from: source, to: target }, ...home];
    const stats = lstatSync(source);
    if (stats.isSymbolicLink()) copyLink(source, target, home);
    else if (stats.isFile()) {
      copyFileSync(source, target, constants.COPYFILE_FICLONE);
      utimesSync(target, stats.atime, stats.mtime);
    } else if (stats.isDirectory()) {
      await copyFolder(repo, source, target);
      const seen = moves.map(({ from, to }) => ({ from, to: seenAt + to.slice(dir.length) }));
      relocateCopy(source, target, moves, seen);
    }
  }
}

/** False where the worktree has something of that name, or a link on the way that could lead a write outside. */
function makeRoom(dir: string, entry: string): boolean {
  let path = dir;
  for (const name of entry.split("/")) {
    if (!lstatSync(path, { throwIfNoEntry: false })) mkdirSync(path);
    if (!isFolder(path)) return false;
    path = join(path, name);
  }
  return !lstatSync(path, { throwIfNoEntry: false });
}

/** Dates are kept, so that old build output never looks newer than the code just checked out. */
async function copyFolder({ machine, root }: Repo, source: string, target: string): Promise<void> {
  const clone = process.platform === "darwin" ? "-c" : "--reflink=auto";
  const options = { cwd: root, env: inheritable(machine.env), signal: machine.signal, tidy: true };
  if ((await runProcess(["/bin/cp", clone, "-RPp", source, target], options)).code === 0) return;
  // macOS does not fall back by itself between volumes.
  remove(target);
  const { code, stderr } = await runProcess(["/bin/cp", "-RPp", source, target], options);
  if (code === 0) return;
  const message = `Cannot copy ${source} for the tests: ${stderr.trim().split("\n")[0]}`;
  const hint = "Make it readable, free some disk space or move it out of the project, then run the command again.";
  throw new GodmodeError("workspace.copy_failed", message, hint);
}
