import { existsSync, lstatSync, readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { listTree } from "../../repo/entries.ts";
import { records } from "../../repo/git.ts";
import { readBlobs } from "../../repo/objects.ts";
import type { Repo } from "../../repo/open.ts";
import { readInputBytes } from "../../system/files.ts";
import type { Paths } from "../../system/paths.ts";
import { isFolder } from "../../workspace/folder-state.ts";
import type { Judge } from "../judge.ts";
import { badJudge, checkSize, parseJudge } from "./parse.ts";

const PROJECT_FOLDER = ".godmode/judges";

interface JudgeFile {
  /** The path, as messages show it. */
  source: string;
  bytes: Uint8Array;
}

/** The judges beside the user's config. Links are followed, since dotfile managers make them. */
export async function userJudges(paths: Pick<Paths, "config">): Promise<Judge[]> {
  const folder = join(paths.config, "judges");
  if (!existsSync(folder) || !statSync(folder).isDirectory()) return [];
  return readFolder(folder, readdirSync(folder), folder);
}

/** The project's judges in the working copy. A repository's links could point anywhere, so none is followed. */
export async function workingJudges(root: string): Promise<Judge[]> {
  const folder = join(root, PROJECT_FOLDER);
  if (!isFolder(join(root, ".godmode")) || !isFolder(folder)) return [];
  const names = readdirSync(folder).filter((name) => lstatSync(join(folder, name)).isFile());
  return readFolder(folder, names, PROJECT_FOLDER);
}

/** The project's judges as of a commit. */
export async function committedJudges(repo: Repo, commit: string | null): Promise<Judge[]> {
  // The commit is listed already, so a project with no judges is spared a call to git.
  if (commit === null || !(await listTree(repo.own, commit)).some(({ path }) => path.startsWith(PROJECT_FOLDER)))
    return [];
  const entries = records(await repo.own(["ls-tree", "-z", "--long", commit, `${PROJECT_FOLDER}/`])).flatMap((row) => {
    const [, oid, size, source] = /^100\d+ blob (\w+) +(\w+)\t(.*)$/s.exec(row) ?? [];
    if (!oid || !source || !isJudgeFile(source.slice(PROJECT_FOLDER.length + 1))) return [];
    checkSize(source, Number(size));
    return [{ oid, source }];
  });
  const blobs = await readBlobs(
    repo,
    entries.map(({ oid }) => oid),
  );
  return toJudges(
    entries.map(({ source }, index) => {
      const bytes = blobs[index];
      if (bytes) return { source, bytes };
      throw badJudge(source, "this clone lacks its content", `Fetch it with: git show ${commit}:${source}`);
    }),
  );
}

/** Editors and macOS leave hidden files beside the real ones. */
function isJudgeFile(name: string): boolean {
  return /^[^.].*\.md$/is.test(name) && name.toLowerCase() !== "readme.md";
}

async function readFolder(folder: string, names: string[], shownAs: string): Promise<Judge[]> {
  const files: JudgeFile[] = [];
  for (const name of names.filter(isJudgeFile).sort()) {
    const [path, source] = [join(folder, name), join(shownAs, name)];
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) throw badJudge(source, "it is a link to a file that does not exist", "Mend the link, or remove it.");
    if (!stats.isFile()) continue;
    checkSize(source, stats.size);
    files.push({ source, bytes: await readInputBytes(path, "the judge") });
  }
  return toJudges(files);
}

async function toJudges(files: JudgeFile[]): Promise<Judge[]> {
  const judges = new Map<string, Judge>();
  for (const { source, bytes } of files) {
    // A Blob honours a byte-order mark, UTF-16's included.
    const judge = parseJudge(source, await new Blob([bytes]).text());
    const twin = judges.get(judge.type)?.custom?.source;
    if (twin) throw badJudge(source, `its type, ${judge.type}, is also that of ${twin}`, "Give one another `type`.");
    judges.set(judge.type, judge);
  }
  return [...judges.values()];
}
